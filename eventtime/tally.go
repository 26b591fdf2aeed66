package eventtime

import (
	"maps"
	"reflect"
	"slices"

	"github.com/gyre-dataflow/gyre/internal/checkpoint/state"
	"github.com/gyre-dataflow/gyre/internal/record"
	"github.com/gyre-dataflow/gyre/internal/wire"
)

// A tally is what a job has taken from a partition, in all its runs. An acknowledgement can be lost in a crash just after the checkpoint
// that covers its record, so checkpoints have the tallies, and each run tells the producer again.
type tally[T any] struct {
	// count includes bad records.
	count int64
	// last is the last record that could be decoded. It is kept only if it has been acknowledged and logged.
	last    T
	hasLast bool
}

// savedTally has the last record as bytes, with its layout, so that a program may change the type and still keep its state.
type savedTally struct {
	Index  int
	Count  int64
	Layout string
	Last   []byte
}

func (s *polled[T]) tallyOf(index int) *tally[T] {
	if s.tallies[index] == nil {
		s.tallies[index] = new(tally[T])
	}
	return s.tallies[index]
}

func (s *polled[T]) keepTallies() {
	op := s.reader.operator
	state.List(op, func(t savedTally) uint64 { return uint64(t.Index) }, s.saveTallies, s.loadTally)
	state.MarkAdded(op)
}

func (s *polled[T]) saveTallies() (all []savedTally) {
	for index, t := range s.tallies {
		saved := savedTally{Index: index, Count: t.count}
		if t.hasLast {
			saved.Layout, saved.Last = record.Layout(reflect.TypeFor[T]()), state.Append(nil, t.last)
		}
		all = append(all, saved)
	}
	return all
}

func (s *polled[T]) loadTally(saved savedTally) {
	t := s.tallyOf(saved.Index)
	t.count = saved.Count
	if saved.Last != nil && saved.Layout == record.Layout(reflect.TypeFor[T]()) {
		t.last, t.hasLast = state.ReadOne[T](wire.NewReader(saved.Last)), true
	}
}

// repeatAcknowledgements repeats the last of each partition before the checkpoint. A replay repeats those after it.
func (s *polled[T]) repeatAcknowledgements() {
	for _, index := range slices.Sorted(maps.Keys(s.tallies)) {
		if t := s.tallies[index]; t.hasLast && s.Acknowledge != nil {
			s.Acknowledge(index, t.last)
		}
	}
}

// resume calls Resume for this worker's partitions that have not had the call. Their replay must be over, and nothing new read from them.
func (s *polled[T]) resume() {
	w := s.reader.scope.Worker()
	for ; s.Resume != nil && s.resumed < s.known; s.resumed++ {
		if s.resumed%w.Peers() == w.Index() {
			s.Resume(s.resumed, s.tallyOf(s.resumed).count)
		}
	}
}
