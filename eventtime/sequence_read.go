package eventtime

import (
	"errors"
	"io"

	"github.com/gyre-dataflow/gyre/internal/record"
)

// This file is how a sequence judges each record, and where it ends an epoch.

// read takes the records of one epoch, and returns how many there were.
func (q *Sequence[T]) read(most int) (n int) {
	from := q.greatest
	for ; n < most && q.pace.admits(); n++ {
		record, err := q.cursor.Head()
		switch {
		case err == nil:
			time := q.feed.Time(record)
			if q.isTooLate(time) {
				err = q.refuseTooLate(record, time)
			} else if q.fits(time, from) {
				q.accept(record, time)
			} else {
				return n
			}
		case errors.Is(err, ErrRefused):
			err = q.refuse(*record, func() string { return "was refused by its cursor" })
		}
		if err != nil {
			q.stopAt(err)
			return n
		}
		q.cursor.Take()
	}
	return n
}

func (q *Sequence[T]) isTooLate(time int64) bool {
	return time <= -mostTime || time < q.least || time < q.greatest && uint64(q.greatest-time) > uint64(q.feed.Lateness)
}

// fits reports whether a record may join an epoch that began at a time. On the way to a later one, the pace may stop time at an expiry.
func (q *Sequence[T]) fits(time, from int64) bool {
	if q.pace == nil || q.greatest == Beginning {
		return true
	}
	tick, now := q.scale.tick(time), q.scale.tick(q.greatest)
	if tick < now {
		return now == q.scale.tick(from)
	}
	for q.dropExpiries(); len(q.expiries) > 0 && q.expiries[0] < tick; q.dropExpiries() {
		q.reach(q.scale.firstTimeOf(q.expiries[0]))
		if !q.pace.admits() {
			return false
		}
	}
	return true
}

// dropExpiries forgets those that time has reached.
func (q *Sequence[T]) dropExpiries() {
	for len(q.expiries) > 0 && q.expiries[0] <= q.scale.tick(q.greatest) {
		q.expiries = q.expiries[1:]
	}
}

// reach moves time on, unless it is there or beyond.
func (q *Sequence[T]) reach(time int64) {
	if q.greatest == Beginning && time < 0 {
		q.least = max(before(time, q.feed.Lateness), 1-mostTime)
	} else if q.greatest == Beginning {
		q.least = 0
	}
	if q.pace != nil && time > q.greatest && q.scale.tick(time) > q.scale.tick(q.greatest) {
		q.pace.revisions.spent++
	}
	q.greatest, q.complete = max(q.greatest, time), false
}

func (q *Sequence[T]) accept(record *T, time int64) {
	record = q.own(record)
	q.reach(time)
	q.send(record, time)
	if q.journal != nil {
		q.note.events = append(q.note.events, *record)
	}
}

// own lends a record whose slices are not the cursor's.
func (q *Sequence[T]) own(lent *T) *T {
	if q.detacher == nil {
		return lent
	}
	q.detached[0] = *lent
	record.DetachLast(q.detacher, q.detached[:])
	return &q.detached[0]
}

func (q *Sequence[T]) send(record *T, time int64) {
	tick := q.scale.tick(time)
	if q.pace != nil && time < q.greatest && tick < q.scale.tick(q.greatest) {
		q.pace.isLate = true
	}
	q.events.add(change[T]{Event[T]{tick, *record}, +1})
}

func (q *Sequence[T]) refuseTooLate(record *T, time int64) (err error) {
	refused := *record
	if q.feed.TooLate != nil {
		refused, err = q.feed.TooLate(record, q.greatest)
	}
	if err != nil {
		return err
	}
	return q.refuse(refused, func() string {
		if time <= -mostTime || time < q.least {
			return "is before the first revision"
		}
		return tooLate(q.greatest, q.feed.Lateness, "an earlier record")
	})
}

func (q *Sequence[T]) refuse(record T, explain func() string) error {
	c := q.refusal(q.own(&record))
	if !q.refuser.claimed {
		return refusalError(describe(&c.Record, c.At), c.diff, explain())
	}
	q.refuser.divert(c)
	if q.journal != nil {
		q.note.refused = append(q.note.refused, c.Record)
	}
	return nil
}

func (q *Sequence[T]) refusal(record *T) change[T] {
	return change[T]{Event[T]{q.feed.Time(record), *record}, +1}
}

// stopAt deals with what the cursor has given instead of a record.
func (q *Sequence[T]) stopAt(err error) {
	switch end := errors.Is(err, io.EOF); {
	case errors.Is(err, ErrPending):
	case end || errors.Is(err, ErrComplete):
		if q.greatest == Beginning {
			q.reach(0)
		}
		if end && !q.atEnd && q.feed.AtEnd != nil {
			q.feed.AtEnd()
		}
		q.complete, q.atEnd = true, end
		q.ended = q.mayEnd()
	default:
		q.failure, q.failedAt = err, q.epoch.Epoch()
	}
}
