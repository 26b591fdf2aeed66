package timely

import (
	"math"

	"github.com/gyre-dataflow/gyre/internal/record"
)

// Records are partitioned a round at a time. A buffer is emptied before it could lack room for a whole round.
const roundSize, bufferSize = 256, 2*roundSize + 8

// buffers has room for bufferSize records on their way to each worker. Worker w's next goes at next[w].
type buffers struct {
	records record.Rows
	next    []uint
	routes  [roundSize]uint64 // scratch
}

// A partitioner adds each record of a round to the buffer of its worker. It is all of an exchange that knows the type.
type partitioner func(b *buffers, round record.Rows)

func (b *buffers) allocate(allocator *record.Allocator, workers int) {
	b.records = allocator.Make(workers * bufferSize)
	for w := range uint(workers) {
		b.next = append(b.next, w*bufferSize)
	}
}

func (b *buffers) hasRoom(worker int) bool {
	return b.next[worker]-uint(worker)*bufferSize <= bufferSize-roundSize
}

// take empties a worker's buffer, and lends what it had.
func (b *buffers) take(worker int) record.Rows {
	start, end := worker*bufferSize, int(b.next[worker])
	b.next[worker] = uint(start)
	return b.records.Slice(start, end)
}

// routeAll makes four calls a turn, since nothing stays in a register across them.
func routeAll[T any](routes *[roundSize]uint64, data []T, route func(T) uint64) {
	i := 0
	for ; i+4 <= len(data); i += 4 {
		from, to := (*[4]T)(data[i:]), (*[4]uint64)(routes[i:])
		to[0] = route(from[0])
		to[1] = route(from[1])
		to[2] = route(from[2])
		to[3] = route(from[3])
	}
	for ; i < len(data); i++ {
		routes[i] = route(data[i])
	}
}

func fillBuffers[T any](buffers []T, next []uint, data []T, routes *[roundSize]uint64) {
	workers := uint64(len(next))
	mask := workers - 1 // A division would take longer than all the rest.
	if workers&mask != 0 {
		for i := range data {
			routes[i] %= workers
		}
		mask = math.MaxUint64
	}
	for i, to := range routes[:len(data)] {
		at := &next[to&mask]
		buffers[*at] = data[i]
		*at++
	}
}
