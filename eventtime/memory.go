package eventtime

import (
	"context"
	"encoding/binary"
	"errors"
	"io"

	"github.com/gyre-dataflow/gyre/internal/record"
)

// Slices returns an origin with a partition for each slice. They must be the same in every durable run; one that has lost what was
// read, or has grown after its end was read, fails the run with [ErrChanged].
func Slices[T any](partitions ...[]T) Origin[T] { return sliceOrigin[T](partitions) }

type sliceOrigin[T any] [][]T

func (o sliceOrigin[T]) Partitions(context.Context) (int, bool, error) { return len(o), false, nil }

func (o sliceOrigin[T]) Open(_ context.Context, i int, position []byte) (Partition[T], error) {
	s := &slicePartition[T]{records: o[i]}
	var err error
	s.next, err = s.indexOf(position)
	return s, err
}

type slicePartition[T any] struct {
	records []T
	next    int
}

func (s *slicePartition[T]) indexOf(position []byte) (int, error) {
	if i, _ := binary.Uvarint(position); i <= uint64(len(s.records)) {
		return int(i), nil
	}
	return 0, ErrChanged
}

func (s *slicePartition[T]) Read(dst []T) (int, error) { return s.readTo(dst, len(s.records)) }

func (s *slicePartition[T]) Reread(_ context.Context, dst []T, until []byte) (int, error) {
	end, err := s.indexOf(until)
	if err != nil {
		return 0, err
	}
	return s.readTo(dst, end)
}

func (s *slicePartition[T]) readTo(dst []T, end int) (int, error) {
	n := copy(dst, s.records[s.next:end])
	s.next += n
	if s.next == end {
		return n, io.EOF
	}
	return n, nil
}

func (s *slicePartition[T]) Position() []byte { return binary.AppendUvarint(nil, uint64(s.next)) }

func (*slicePartition[T]) Close() error { return nil }

// Funcs returns an origin with a partition for each function, which reads as [Partition] says, and may reuse the records' slices in its next call.
// A durable run logs the records. After a crash the function should go on where the source's Resume says.
func Funcs[T any](partitions ...func(dst []T) (n int, err error)) Origin[T] {
	return funcOrigin[T](partitions)
}

type funcOrigin[T any] []func([]T) (int, error)

func (o funcOrigin[T]) Partitions(context.Context) (int, bool, error) { return len(o), false, nil }

func (o funcOrigin[T]) Open(_ context.Context, i int, _ []byte) (Partition[T], error) {
	if o[i] == nil {
		return nil, errors.New("its function is nil")
	}
	return funcPartition[T]{o[i], detacherOf[T]()}, nil
}

type funcPartition[T any] struct {
	read     func([]T) (int, error)
	detacher *record.Detacher
}

func (f funcPartition[T]) Read(dst []T) (int, error) {
	n, err := f.read(dst)
	if f.detacher != nil && 0 < n && n <= len(dst) {
		f.detacher.Detach(record.RowsOf(dst[:n]))
	}
	return n, err
}

func (funcPartition[T]) Close() error { return nil }

// Channels returns an origin with a partition for each channel, which ends when that is closed. A large buffer makes for large epochs, and so for speed.
// A record survives a crash once its epoch is logged, which is before any result of it is given. The source's Acknowledge tells the producer when,
// and its Resume where to go on after a restart.
func Channels[T any](partitions ...chan T) Origin[T] {
	var all funcOrigin[T]
	for _, records := range partitions {
		all = append(all, func(dst []T) (int, error) { return receive(dst, records) })
	}
	return all
}

func receive[T any](dst []T, records <-chan T) (int, error) {
	if records == nil {
		return 0, errors.New("its channel is nil")
	}
	for n := range dst {
		select {
		case record, open := <-records:
			if !open {
				return n, io.EOF
			}
			dst[n] = record
		default:
			return n, nil
		}
	}
	return len(dst), nil
}
