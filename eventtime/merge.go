package eventtime

import (
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gyre-dataflow/gyre/internal/wire"
)

// Merge makes one sequence of an origin's partitions, by always taking the earliest of their next records. Of records at one time, that of the
// first partition comes first. A bad record fails the run.
type Merge[T any] struct {
	// From must have partitions that are [Replayable].
	From Origin[T]
	Time func(*T) int64
	// Grace is how long a record waits for earlier ones in a partition that has caught up. One that has not caught up is waited for however long it takes.
	Grace time.Duration
}

// Open is an [Opener]. The position is those of the partitions, each after its length as a varint.
func (m Merge[T]) Open(ctx context.Context, position []byte, wake func()) (Cursor[T], error) {
	if m.From == nil || m.Time == nil {
		return nil, errors.New("eventtime: a merge needs both From and Time")
	}
	count, growing, err := m.From.Partitions(ctx)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	c := &merged[T]{Merge: m, ctx: ctx, cancel: cancel, growing: growing, timer: time.AfterFunc(shortestPause, wake), taken: time.Now()}
	c.count.Store(int64(count))
	r := wire.NewReader(position)
	for r.Len() > 0 && err == nil {
		err = errors.Join(c.openNext(r.Bytes()), r.Err())
	}
	if err == nil {
		err = c.openNew()
	}
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	if growing {
		c.census.Go(c.countPartitions)
	}
	return c, nil
}

// The pause between polls that find nothing grows with the silence, from the shortest to the longest.
const shortestPause, longestPause = 5 * time.Millisecond, 100 * time.Millisecond

// merged is the cursor of a merge.
type merged[T any] struct {
	Merge[T]
	ctx    context.Context
	cancel context.CancelFunc

	partitions []*mergedPartition[T]
	// first has the head, or is nil if that has yet to be chosen.
	first *mergedPartition[T]
	// count is how many partitions the origin last reported.
	count   atomic.Int64
	growing bool
	census  sync.WaitGroup

	timer *time.Timer
	// A record was last taken at one moment, and all partitions last found empty at another.
	taken, quiet time.Time
}

type mergedPartition[T any] struct {
	Replayable[T]
	// next has at most one record, and position is from before it.
	next     []T
	position []byte
	// pending says that it has no record at hand, and has not caught up.
	pending, ended bool
	// latest is the greatest time of its records, and taken when it last gave one.
	latest int64
	taken  time.Time
}

// countPartitions leaves it to the open partitions to report an outage.
func (c *merged[T]) countPartitions() {
	ticker := time.NewTicker(2 * time.Second)
	defer ticker.Stop()
	for {
		select {
		case <-c.ctx.Done():
			return
		case <-ticker.C:
		}
		if count, _, err := c.From.Partitions(c.ctx); err == nil {
			c.count.Store(int64(count))
		}
	}
}

func (c *merged[T]) openNew() (err error) {
	for len(c.partitions) < int(c.count.Load()) && err == nil {
		err = c.openNext(nil)
	}
	return err
}

func (c *merged[T]) openNext(position []byte) error {
	if len(position) == 0 {
		position = nil
	}
	opened, err := c.From.Open(c.ctx, len(c.partitions), position)
	if err != nil {
		return err
	}
	replayable, ok := opened.(Replayable[T])
	if !ok {
		return errors.Join(errors.New("eventtime: only partitions that are replayable can be merged"), opened.Close())
	}
	c.partitions = append(c.partitions, &mergedPartition[T]{Replayable: replayable, next: make([]T, 0, 1), position: replayable.Position(), latest: Beginning})
	return nil
}

func (c *merged[T]) Head() (*T, error) {
	if c.first == nil {
		if err := c.choose(); err != nil {
			return nil, err
		}
	}
	return &c.first.next[0], nil
}

// choose sets first, or says why there is none.
func (c *merged[T]) choose() error {
	if err := c.openNew(); err != nil {
		return err
	}
	var first *mergedPartition[T]
	var earliest int64
	caughtUp, ended := true, !c.growing
	for _, p := range c.partitions {
		if err := p.fill(); err != nil {
			return err
		}
		caughtUp, ended = caughtUp && len(p.next) == 0 && !p.pending, ended && len(p.next) == 0 && p.ended
		if len(p.next) > 0 && (first == nil || c.Time(&p.next[0]) < earliest) {
			first, earliest = p, c.Time(&p.next[0])
		}
	}
	switch {
	case ended:
		return io.EOF
	case first != nil && !c.mayHaveBefore(earliest):
		c.first = first
		return nil
	}
	pause := min(max(time.Since(c.taken)/8, shortestPause), longestPause)
	if caughtUp { // The grace of a record that comes during the pause starts at its end.
		c.quiet = time.Now().Add(pause)
	}
	c.timer.Reset(pause)
	return ErrPending
}

// mayHaveBefore reports whether a partition with no record at hand should be waited for, in case its next is before a time.
func (c *merged[T]) mayHaveBefore(at int64) bool {
	for _, p := range c.partitions {
		if len(p.next) > 0 || p.ended || p.latest >= at || at == Beginning {
			continue
		}
		if p.pending || min(time.Since(p.taken), time.Since(c.quiet)) < c.Grace {
			return true
		}
	}
	return false
}

// fill also moves the position over what is not a record, such as a topic's aborted ones, so that a later run does not need those.
func (p *mergedPartition[T]) fill() error {
	if len(p.next) > 0 || p.ended {
		return nil
	}
	n, err := p.Read(p.next[:1])
	p.next, p.pending, p.ended = p.next[:n], errors.Is(err, ErrPending), errors.Is(err, io.EOF)
	if err != nil && !p.pending && !p.ended {
		return err
	}
	if n == 0 {
		p.position = p.Position()
	}
	return nil
}

func (c *merged[T]) Take() {
	p := c.first
	c.first, c.taken = nil, time.Now()
	p.latest, p.taken = max(p.latest, c.Time(&p.next[0])), c.taken
	p.next, p.position = p.next[:0], p.Position()
}

func (c *merged[T]) Position() (position []byte) {
	for _, p := range c.partitions {
		position = wire.AppendBytes(position, p.position)
	}
	return position
}

func (c *merged[T]) Close() (err error) {
	c.timer.Stop()
	c.cancel()
	c.census.Wait()
	for _, p := range c.partitions {
		err = errors.Join(err, p.Close())
	}
	return err
}
