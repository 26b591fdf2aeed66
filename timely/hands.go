package timely

import (
	"math"

	"github.com/gyre-dataflow/gyre/internal/record"
)

// Records are dealt a round at a time. A hand is emptied before it could lack room for a whole round.
const roundSize, handSize = 256, 2*roundSize + 8

// hands has room for handSize records on their way to each worker. Worker w's next goes at next[w].
type hands struct {
	records record.Rows
	next    []uint
	routes  [roundSize]uint64 // scratch
}

// A dealer adds each record of a round to the hand of its worker. It is all of an exchange that knows the type.
type dealer func(h *hands, round record.Rows)

func (h *hands) allocate(allocator *record.Allocator, workers int) {
	h.records = allocator.Make(workers * handSize)
	for w := range uint(workers) {
		h.next = append(h.next, w*handSize)
	}
}

func (h *hands) hasRoom(worker int) bool {
	return h.next[worker]-uint(worker)*handSize <= handSize-roundSize
}

// take empties a worker's hand, and lends what it had.
func (h *hands) take(worker int) record.Rows {
	start, end := worker*handSize, int(h.next[worker])
	h.next[worker] = uint(start)
	return h.records.Slice(start, end)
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

func fillHands[T any](hands []T, next []uint, data []T, routes *[roundSize]uint64) {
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
		hands[*at] = data[i]
		*at++
	}
}
