package eventtime

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/internal/checkpoint/state"
	"github.com/gyre-dataflow/gyre/internal/coordinator"
	"github.com/gyre-dataflow/gyre/internal/fault"
	"github.com/gyre-dataflow/gyre/internal/record"
	"github.com/gyre-dataflow/gyre/timely"
)

// Feed says where the records of a [Sequence] come from, and how their times count. Open and Time are required.
type Feed[T any] struct {
	// Open is called once, on the first worker. Epoch 0 ends when it returns.
	Open Opener[T]
	// Time returns a record's event time, which must be after −2^62.
	Time func(*T) int64
	// Step is the distance between the times at which results are given; other times round up. 0 means 1.
	Step int64
	// Lateness is how far a record may be behind the greatest time before it.
	Lateness int64
	// TooLate, if not nil, is called for a record that is later than that, while it is still the cursor's head. It is told the greatest time so far, and
	// returns what is to go to the refusals. An error fails the run as one of the cursor's does, so the next run can find the record mended.
	TooLate func(record *T, greatest int64) (T, error)
	// AtEnd, if not nil, is called once, on the first worker, when the cursor has ended. It must not block. A durable run does not end by itself, so
	// its program waits for this, and then returns or suspends the run.
	AtEnd func()
	// Reached, if not nil, is called after a job's first Open. It may return a time that counts as read, as for a job that continues another.
	Reached func() (time int64, ok bool)
}

// Sequence is a source whose results depend only on the order of its records, and not on how they are cut into epochs. So every run over the same
// records gives the same [Revisions], however they arrive and wherever it is killed.
//
// Each record is judged by the greatest time before it. Its revision is the greatest time up to and including its own, rounded up to the step.
// Revisions start at time 0, and earlier times are too late. But if the first time is before 0, they start as far before that as the lateness allows.
//
// The first worker reads the records, and a durable run logs them. The input's end completes the last revision and no later time, so nothing expires
// because of it. In a durable run the source stays open after that, unless the run is detached.
type Sequence[T any] struct {
	feed  Feed[T]
	scale scale
	sequenceState
	// epoch is the next in which records can be sent.
	epoch timely.Time

	scope    *timely.Scope
	operator *timely.Operator
	valve    *timely.Valve
	events   sender[change[T]]
	refuser  *refuser[T]
	cutter   *timely.Outlet[cut]
	held     []*timely.CapabilitySet
	cuts     *timely.Stream[cut] // on every worker
	timeline *Timeline           // nil until it is needed
	// pace is nil unless revisions are wanted. Epochs are then cut only by size.
	pace *revisionPace

	// The positions have a journal of their own, since the last is needed before any records are.
	journal   *timely.Journal[sequenceNote[T]]
	positions *timely.Journal[[]byte]
	note      sequenceNote[T] // of the epoch in hand
	detacher  *record.Detacher
	detached  [1]T // scratch

	// The errand sets cursor. Failure is what it has given instead of a record, and waits for the epochs before failedAt.
	opening  *timely.Errand
	waker    *timely.Waker
	cursor   Cursor[T]
	failure  error
	failedAt uint64
	// atEnd says that the cursor has ended, and ended that the source has.
	atEnd, ended bool
}

// sequenceState is what a checkpoint has of a sequence.
type sequenceState struct {
	sequenceProgress
	position []byte
	// expiries has, in order, ticks that are still to come and at which something expires. It serves only the pace.
	expiries []int64
}

type sequenceProgress struct {
	// greatest is the greatest time that has been reached, and least the earliest that can be taken. Both are [Beginning] until there is one.
	greatest, least int64
	// complete says that the revision of the greatest time has been given, and nothing has been taken since.
	complete bool
}

// sequenceNote is how the log has an epoch.
type sequenceNote[T any] struct {
	events, refused []T
	after           sequenceProgress
}

// A cut describes an epoch of a sequence, in ticks.
//
// An epoch has late events only while its revision is the one that it began with. So the revision of whatever it changes is the time of that change,
// or else from, if that is later.
type cut struct {
	from, to int64
	// The revisions from start, and before until, are complete after it.
	start, until int64
}

// NewSequence returns a sequence in a top-level scope, and the records that it refuses.
func NewSequence[T any](s *timely.Scope, feed Feed[T]) (*Sequence[T], *Refusals[T]) {
	requireTopLevel(s)
	requireNotNegative("the step", feed.Step)
	requireNotNegative("the lateness", feed.Lateness)
	if feed.Open == nil || feed.Time == nil {
		fault.Raise(errors.New("the feed needs both Open and Time"))
	}
	op := timely.NewOperator(s, "Sequence")
	q := &Sequence[T]{feed: feed, scale: scale(cmp.Or(feed.Step, 1)), scope: s, operator: op, valve: op.NewValve(), cutter: timely.NewOutlet[cut](op)}
	q.greatest, q.least, q.epoch = Beginning, Beginning, timely.Time{s.Worker().Recovery().Saved}
	q.events, q.refuser = newSender[change[T]](op, &q.epoch), newRefuser[T](op, &q.epoch)
	q.held = []*timely.CapabilitySet{q.events.out.NewCapabilitySet(), q.refuser.out.NewCapabilitySet(), q.cutter.NewCapabilitySet()}
	q.cuts, q.journal = timely.Broadcast(q.cutter.Stream()), timely.NewJournal[sequenceNote[T]](op)
	q.positions, q.detacher = timely.NewJournal[[]byte](op), detacherOf[T]()
	state.Value(op, &q.sequenceState)
	state.AddSetting(op, fmt.Sprint("step ", q.scale, ", lateness ", feed.Lateness))
	q.ended = s.Worker().Index() > 0
	q.hold()
	op.OnRun(q.run)
	op.OnIdle(q.resumeWhenDue)
	refused := q.refuser.out.Stream()
	return q, &Refusals[T]{q.events.out.Stream().Concat(refused), refused, &q.refuser.claimed}
}

// Events returns the records that are not refused, each in the epoch in which it was read. It stores nothing.
func (q *Sequence[T]) Events() *differential.Collection[T] {
	var records []T
	return differential.FromStream(timely.Fuse(q.events.out.Stream(), "Events", func(_ timely.Stamp, events []change[T], emit func([]T)) {
		records = records[:0]
		for i := range events {
			records = append(records, events[i].Record)
		}
		emit(records)
	}))
}

func (q *Sequence[T]) run() {
	if q.ended {
		return
	}
	if q.opening == nil {
		q.open()
	}
	const mostRecords = 4096 // The valve learns what has been sent only when the step ends.
	room := mostRecords
	for room > 0 && q.mayBegin() {
		n, sent := q.nextEpoch(room)
		if !sent {
			break
		}
		room -= max(n, 1)
	}
	if room <= 0 {
		q.operator.Activate()
	}
	q.hold()
	if q.hasDrainedToFailure() {
		q.operator.Fail(q.failure)
	}
}

// open asks for a cursor at the end of the log. The logged epochs are repeated meanwhile.
func (q *Sequence[T]) open() {
	for q.positions.Next() < q.logged() {
		q.position = q.positions.Recall(q.positions.Next())[0]
	}
	op, position := q.operator, q.position
	op.OnRelease(func() {
		if q.cursor != nil {
			_ = q.cursor.Close() // It has only been read.
		}
	})
	q.opening, q.waker = op.NewErrand(), op.NewWaker()
	q.opening.Start(func(ctx context.Context) error {
		cursor, err := q.feed.Open(op.Context(), position, q.waker.Wake)
		if err == nil {
			q.cursor = cursor
		}
		return cmp.Or(err, context.Cause(ctx))
	})
}

func (q *Sequence[T]) logged() uint64 { return q.scope.Worker().Recovery().Logged }

func (q *Sequence[T]) isReplaying() bool { return q.journal.Next() < q.logged() }

func (q *Sequence[T]) mayBegin() bool {
	return !q.ended && q.pace.admits() && q.valve.Open() && q.scope.Dataflow().Admits(q.epoch.Epoch())
}

// nextEpoch repeats an epoch or reads one, with at most some records. It returns how many it had, and whether there was any epoch to send.
func (q *Sequence[T]) nextEpoch(most int) (n int, sent bool) {
	if q.isReplaying() {
		return q.repeat()
	}
	if q.opening.Busy() {
		return 0, false
	}
	q.epoch[0] = max(q.epoch.Epoch(), q.logged())
	if !q.scope.Dataflow().Admits(q.epoch.Epoch()) {
		return 0, false
	}
	was := q.sequenceProgress
	switch {
	case q.epoch.Epoch() == 0:
		q.startAtReached()
		was = q.sequenceProgress
	case q.failure == nil:
		n = q.read(most)
	}
	moved := q.notePosition()
	if n == 0 && q.epoch.Epoch() > 0 && q.sequenceProgress == was && !moved {
		q.epoch[0] = max(q.epoch.Epoch(), q.scope.Dataflow().Hooks().Reached()) // Other inputs' epochs cannot complete until this one has left them.
		return 0, false
	}
	q.note.after = q.sequenceProgress
	q.journal.Note(q.epoch.Epoch(), q.note)
	q.note.events, q.note.refused = q.note.events[:0], q.note.refused[:0]
	q.endEpoch(was.greatest, n)
	return n, true
}

// notePosition logs the cursor's position if that has moved, and reports whether it has.
func (q *Sequence[T]) notePosition() (moved bool) {
	if q.positions == nil {
		return false
	}
	position := q.cursor.Position()
	if bytes.Equal(position, q.position) {
		return false
	}
	q.position = bytes.Clone(position)
	q.positions.Note(q.epoch.Epoch(), q.position)
	return true
}

func (q *Sequence[T]) startAtReached() {
	if q.feed.Reached == nil {
		return
	}
	if time, ok := q.feed.Reached(); ok {
		q.reach(time)
	}
}

// repeat sends the next epoch that the log has.
func (q *Sequence[T]) repeat() (n int, sent bool) {
	q.epoch[0] = q.journal.Next()
	if !q.scope.Dataflow().Admits(q.epoch.Epoch()) {
		return 0, false
	}
	note, from := q.journal.Recall(q.epoch.Epoch())[0], q.greatest
	if q.epoch.Epoch() == 0 {
		from = note.after.greatest
	}
	for i := range note.events {
		time := q.feed.Time(&note.events[i])
		q.reach(time)
		q.send(&note.events[i], time)
	}
	for i := range note.refused {
		q.refuser.divert(q.refusal(&note.refused[i]))
	}
	n, q.sequenceProgress = len(note.events)+len(note.refused), note.after
	q.endEpoch(from, n)
	return n, true
}

// endEpoch sends the rest of an epoch that began at a time, and had n records.
func (q *Sequence[T]) endEpoch(from int64, n int) {
	c := cut{from: q.scale.tick(from), to: q.scale.tick(q.greatest), start: End, until: q.scale.tick(q.greatest)}
	if q.greatest != Beginning {
		c.start = q.scale.tick(q.least)
	}
	if q.complete {
		c.until++
	}
	q.events.flush()
	q.refuser.flush()
	q.cutter.SendAt(q.epoch, c)
	q.valve.Sent(q.epoch.Epoch(), n+1)
	q.pace.sent(q.epoch.Epoch())
	q.epoch[0]++
	if q.failure != nil {
		q.failedAt = q.epoch.Epoch()
	}
}

// hold leaves the epochs that have been sent, or all.
func (q *Sequence[T]) hold() {
	var still timely.Frontier
	if q.ended {
		q.journal.Close()
		q.positions.Close()
		if q.waker != nil {
			q.waker.Close()
		}
	} else {
		still = timely.Frontier{q.epoch}
		q.journal.AdvanceTo(q.epoch.Epoch())
		q.positions.AdvanceTo(q.epoch.Epoch())
	}
	for _, held := range q.held {
		held.Replace(still)
	}
	coordinator.Demand(q.scope.Dataflow(), q.epoch.Epoch())
}

// mayEnd reports whether the cursor has ended, and no later run could go on from here.
func (q *Sequence[T]) mayEnd() bool { return q.atEnd && !q.operator.Node().Keeps(q.epoch.Epoch()) }

// hasDrainedToFailure reports whether the cursor has failed, and the log and the sinks have all that came before.
func (q *Sequence[T]) hasDrainedToFailure() bool {
	if q.failure == nil {
		return false
	}
	unfinished, _ := q.scope.Dataflow().Unfinished()
	return unfinished >= q.failedAt
}

// resumeWhenDue runs the operator for what no message tells it of: the dataflow has drained, its other inputs have moved on, or the run has been detached.
func (q *Sequence[T]) resumeWhenDue() bool {
	if q.ended || q.opening == nil || q.opening.Busy() || q.isReplaying() {
		return false
	}
	left := q.scope.Dataflow().Hooks().Reached() > q.epoch.Epoch() || q.mayEnd()
	due := q.hasDrainedToFailure() || left && q.mayBegin()
	if due {
		q.operator.Activate()
	}
	return due
}
