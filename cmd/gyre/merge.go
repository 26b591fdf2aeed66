package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/gyre-dataflow/gyre/durable/kafka"
	"github.com/gyre-dataflow/gyre/eventtime"
	"github.com/gyre-dataflow/gyre/graph/graphio"
	"github.com/gyre-dataflow/gyre/internal/disk"
)

// This file is the loader's work on a topic, whose partitions it merges by time.

const (
	// grace is how long an update waits for earlier ones in a partition that has caught up.
	grace = 500 * time.Millisecond
	// The pause between polls that find nothing grows with the silence, from the shortest to the longest.
	shortestPause, longestPause = 5 * time.Millisecond, 100 * time.Millisecond
	// censusInterval is the time between looks for new partitions.
	censusInterval = 2 * time.Second
)

// A topicUpdate is an update of a topic.
type topicUpdate struct {
	graphio.Update
	text   []byte
	offset int64
	// fault is why it cannot be read. Its time is then 0, so it is taken at once.
	fault error
}

// A lane is a partition, and its next update.
type lane struct {
	eventtime.Replayable[topicUpdate]
	index int
	head  []topicUpdate // has at most one
	// pending says that it has none at hand, and has not caught up.
	pending bool
	// latest is the time of its last update, which was taken at some moment.
	latest uint64
	taken  time.Time
}

type merger struct {
	source kafka.Origin[topicUpdate]
	lanes  []*lane
	// counted is when partitions were last looked for, and quiet when all were last taken to be empty.
	counted, quiet time.Time
}

// loadTopic follows the topic with --changes, and otherwise reads it to where it ends now.
func (l *loader) loadTopic(ctx context.Context) error {
	from, err := parseTopic(l.updates)
	if err != nil {
		return err
	}
	if l.rows > 0 && len(l.offsets) == 0 {
		return fmt.Errorf("%s: earlier runs read their updates from a file, and not from %s", l.state, l.updates)
	}
	m := merger{source: kafka.Origin[topicUpdate]{Client: from.client, Topic: from.name, Decode: l.decodeUpdate, Bounded: !l.changes}}
	defer m.close()
	if err := l.openAsides(ctx); err != nil {
		return err
	}
	for ctx.Err() == nil {
		if m.isCensusDue() {
			l.offsets, err = m.discover(ctx, l.offsets)
			if err != nil {
				return err
			}
			l.passGaps(m.lanes)
		}
		switch next, caughtUp, err := m.next(l.changes); {
		case err != nil:
			return err
		case caughtUp && !l.changes:
			l.passGaps(m.lanes)
			return nil
		case next == nil:
			l.flush()
			m.pause(caughtUp)
		default:
			if err := l.takeFrom(next); err != nil {
				return err
			}
		}
	}
	return context.Cause(ctx)
}

// decodeUpdate fails only for a tombstone, which the origin then skips.
func (l *loader) decodeUpdate(r *kgo.Record) (topicUpdate, error) {
	if r.Value == nil {
		return topicUpdate{}, errors.New("a tombstone is no update")
	}
	u, err := l.reading.Times.ParseUpdate(r.Value, l.reading.Weights)
	if err != nil {
		u = graphio.Update{}
	}
	return topicUpdate{u, r.Value, r.Offset, err}, nil
}

// passGaps moves the offsets over the markers, tombstones and aborted records that follow the last update of
// each partition. Otherwise a later run would take their removal by retention for a loss.
func (l *loader) passGaps(lanes []*lane) {
	for _, each := range lanes {
		if len(each.head) > 0 {
			continue
		}
		if reached := each.Position(); !bytes.Equal(reached, l.offsets[each.index]) {
			l.offsets[each.index], l.passed = reached, true
		}
	}
}

func (l *loader) takeFrom(next *lane) (err error) {
	u := &next.head[0]
	blame := func(err error) error {
		return fmt.Errorf("%s, partition %d, offset %d: %w", l.updates, next.index, u.offset, err)
	}
	switch {
	case u.fault == nil:
		err = l.update(&u.Update, u.text, blame)
	case l.deadLetterFile == nil:
		err = blame(fmt.Errorf("%w; set such records aside with --dead-letters FILE", u.fault))
	default:
		l.rows++
		err = l.deadLetterFile.add(fmt.Appendf(nil, "%d\t%d\t%q", next.index, u.offset, u.text))
	}
	if err != nil {
		return err
	}
	l.offsets[next.index], next.head, next.latest, next.taken = next.Position(), next.head[:0], max(next.latest, uint64(u.Time)), time.Now()
	return l.flushIfFull()
}

func (m *merger) isCensusDue() bool {
	return m.counted.IsZero() || !m.source.Bounded && time.Since(m.counted) >= censusInterval
}

// discover opens new partitions, and returns the positions with theirs. Once some are open, it is for them to report an outage.
func (m *merger) discover(ctx context.Context, positions [][]byte) ([][]byte, error) {
	n, _, err := m.source.Partitions(ctx)
	m.counted = time.Now()
	if err != nil && len(m.lanes) == 0 {
		return positions, err
	}
	for i := len(m.lanes); i < max(n, len(positions)); i++ {
		if i == len(positions) {
			positions = append(positions, nil)
		}
		opened, err := m.source.Open(ctx, i, positions[i])
		if err != nil {
			return positions, err
		}
		replayable, _ := opened.(eventtime.Replayable[topicUpdate]) // A topic's partitions are.
		m.lanes, positions[i] = append(m.lanes, &lane{Replayable: replayable, index: i, head: make([]topicUpdate, 0, 1)}), replayable.Position()
	}
	return positions, nil
}

// next returns the lane with the earliest update, or nil if there is none or another may yet have an earlier one.
func (m *merger) next(live bool) (first *lane, caughtUp bool, _ error) {
	caughtUp = true
	for _, l := range m.lanes {
		if err := l.fill(); err != nil {
			return nil, false, err
		}
		if len(l.head) > 0 && (first == nil || l.head[0].Time < first.head[0].Time) {
			first = l
		}
		caughtUp = caughtUp && len(l.head) == 0 && !l.pending
	}
	for _, l := range m.lanes {
		if first == nil || len(l.head) > 0 || l.latest >= uint64(first.head[0].Time) {
			continue
		}
		if l.pending || live && min(time.Since(l.taken), time.Since(m.quiet)) < grace {
			return nil, false, nil
		}
	}
	return first, caughtUp, nil
}

// pause follows a poll that gave no update. The grace of an update that comes meanwhile starts at its end.
func (m *merger) pause(caughtUp bool) {
	silence := 8 * longestPause
	for _, l := range m.lanes {
		silence = min(silence, time.Since(l.taken))
	}
	time.Sleep(max(silence/8, shortestPause))
	if caughtUp {
		m.quiet = time.Now()
	}
}

func (l *lane) fill() error {
	if len(l.head) > 0 {
		return nil
	}
	n, err := l.Read(l.head[:1])
	l.head, l.pending = l.head[:n], errors.Is(err, eventtime.ErrPending)
	if l.pending || errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func (m *merger) close() {
	for _, l := range m.lanes {
		disk.Discard(l)
	}
}
