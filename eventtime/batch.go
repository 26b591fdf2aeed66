package eventtime

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/gyre-dataflow/gyre/internal/place"
	"github.com/gyre-dataflow/gyre/timely"
)

// This file sorts what a partition gives into events and bad records. A replay takes the same path as a poll.

// A batch is what one call of Read or Reread gave: some records, and perhaps one after them that could not be decoded.
type batch[T any] struct {
	records []T
	bad     *BadRecord
}

func (b batch[T]) len() int {
	if b.bad != nil {
		return len(b.records) + 1
	}
	return len(b.records)
}

// errSetAside is the reason of a record that the user has set aside.
var errSetAside = errors.New("it has been set aside")

// draw takes in the batch of one call of read. It reports whether that ended with a bad record.
func (s *polled[T]) draw(p *partition[T], read func([]T) (int, error), most int, note *reading) (bad bool, err error) {
	n, err := read(s.buffer[:most])
	if n < 0 || n > most {
		return false, fmt.Errorf("it claims %d records, with room for %d", n, most)
	}
	b := batch[T]{records: s.buffer[:n]}
	b.bad, bad = errors.AsType[*BadRecord](err)
	if bad {
		err = nil
	}
	s.take(p, b)
	s.include(note, p, b)
	clear(b.records)
	return bad, err
}

// take makes an event or a bad record of each in a batch.
func (s *polled[T]) take(p *partition[T], b batch[T]) {
	if b.len() == 0 {
		return
	}
	epoch, whole := s.intake.epoch.Epoch(), p.placeOf(0)
	whole.Last = p.placeOf(b.len() - 1).Last
	s.provenance.Note(s.reader.operator, epoch, whole)
	aside := s.asideWithin(whole)
	for i := 0; i < len(b.records); i++ {
		var reason error
		i, reason = s.takeWhileGood(p, b.records, i, aside)
		if reason != nil {
			s.reject(p.placeOf(i), BadRecord{Place: p.placeOf(i).String(), Reason: reason.Error(), Data: p.dataOf(b.records, i)})
		}
	}
	if b.bad != nil {
		s.reject(p.placeOf(len(b.records)), *b.bad)
	}
	p.count += int64(b.len())
	s.reader.valve.Sent(epoch, b.len())
	if n := len(b.records); n > 0 && s.acknowledger != nil {
		p.last, p.hasLast = b.records[n-1], !p.isReplayable()
		s.acknowledger.add(epoch, p.index, p.last)
	}
}

// takeWhileGood takes in the records of a batch from an index on. It returns the index of the first that is bad and why, or else their number.
func (s *polled[T]) takeWhileGood(p *partition[T], records []T, from int, aside []place.Range) (stop int, reason error) {
	mover := -1
	defer func() {
		if mover >= 0 {
			p.cause = fmt.Sprintf("%s in %v", s.intake.causeOf(&records[mover]), p.placeOf(mover))
		}
	}()
	defer s.intake.catch(&reason)
	in, end := s.intake, p.firstAmong(aside, from, len(records))
	for i := from; i < end; i++ {
		stop = i
		old := p.watermark
		in.take(&p.watermarkGenerator, &records[i], +1)
		if p.watermark > old {
			mover = i
		}
	}
	if end < len(records) {
		return end, errSetAside
	}
	return end, nil
}

// firstAmong returns the first index in [from, to) whose record is in one of some ranges, or else to.
func (p *partition[T]) firstAmong(ranges []place.Range, from, to int) int {
	for i := from; i < to && len(ranges) > 0; i++ {
		if slices.ContainsFunc(ranges, p.placeOf(i).Overlaps) {
			return i
		}
	}
	return to
}

// asideWithin returns the ranges that the user has set aside, of those that overlap one.
func (s *polled[T]) asideWithin(records place.Range) (aside []place.Range) {
	node := s.reader.operator.Node()
	if !node.Durable() {
		return nil
	}
	for _, r := range node.Aside {
		if r.Overlaps(records) {
			aside = append(aside, r)
		}
	}
	return aside
}

// reject hands a bad record to the program. If that takes none, it fails the run, unless the user has set the record aside.
func (s *polled[T]) reject(at place.Range, letter BadRecord) {
	node := s.reader.operator.Node()
	switch {
	case s.DeadLetters != nil:
		s.letters.add(letter)
	case s.asideWithin(at) != nil:
		node.Warn(fmt.Errorf("%w: %s", &letter, letter.Data))
	default: // The one record at fault is known, so the error need not list the epoch's.
		position := timely.Position{Epoch: s.intake.epoch.Epoch(), Place: at.String()}
		panic(&timely.Error{Operator: node.Name, Site: node.Site, Err: &letter, Positions: []timely.Position{position}})
	}
}

// placeOf returns the place of a record of the batch in hand.
func (p *partition[T]) placeOf(i int) place.Range {
	if located, ok := p.Partition.(Located); ok && p.isReplayable() {
		prefix, number, _ := located.Locate(i)
		return place.Of(prefix, number)
	}
	return place.Of(p.prefix, p.count+int64(i))
}

// dataOf returns a record of the batch in hand, as its origin had it.
func (p *partition[T]) dataOf(records []T, i int) string {
	if located, ok := p.Partition.(Located); ok && p.isReplayable() {
		_, _, data := located.Locate(i)
		return string(data)
	}
	return goSyntax(&records[i])
}

// goSyntax returns the whole of the record that a pointer refers to.
func goSyntax(record any) string { return fmt.Sprintf("%#v", reflect.ValueOf(record).Elem()) }
