package kafka

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"sync"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/gyre-dataflow/gyre/eventtime"
)

// Origin is an [eventtime.Origin] of a topic's committed records, from the earliest that it has. Each partition has its own watermark and connection,
// and is idle only when it has caught up. New partitions are noticed within seconds. It never ends.
type Origin[T any] struct {
	// Client has the options of the client, which must name the brokers.
	Client []kgo.Opt
	Topic  string
	// Decode, if not nil, makes a T of a record. Otherwise its value is JSON.
	Decode func(*kgo.Record) (T, error)
}

// Partitions implements [eventtime.Origin].
func (o Origin[T]) Partitions(ctx context.Context) (n int, growing bool, err error) {
	client, err := connect(o.Client)
	if err != nil {
		return 0, false, err
	}
	defer client.Close()
	topic, err := describe(ctx, client, o.Topic)
	if err != nil {
		return 0, false, fmt.Errorf("topic %s: %w", o.Topic, err)
	}
	return len(topic.Partitions), true, nil
}

// Open implements [eventtime.Origin].
func (o Origin[T]) Open(ctx context.Context, i int, encoded []byte) (eventtime.Partition[T], error) {
	client, err := connect(o.Client)
	if err != nil {
		return nil, err
	}
	f := &fetcher{client: client, topic: o.Topic, partition: int32(i)}
	p := &partition[T]{decode: o.Decode, place: fmt.Sprintf("topic %s, partition %d", o.Topic, i), client: client, arrivals: make(chan arrival, 2)}
	if p.decode == nil {
		p.decode = decodeJSON[T]
	}
	if p.position = parsePosition(encoded); encoded == nil {
		p.first, err = offsetOf(ctx, client, (*kadm.Client).ListStartOffsets, o.Topic, f.partition)
		p.next = p.first
	}
	if f.topicID = p.topicID; err == nil {
		err = patiently(ctx, func() error { return f.findLeader(ctx) })
	}
	if err != nil {
		client.Close()
		return nil, fmt.Errorf("%s: %w", p.place, err)
	}
	from := p.next
	p.topicID, p.reached = f.topicID, from
	ctx, p.stop = context.WithCancel(ctx)
	p.fetching.Go(func() { p.follow(ctx, f, from) })
	return p, nil
}

func decodeJSON[T any](r *kgo.Record) (value T, err error) {
	if len(r.Value) == 0 || string(r.Value) == "null" {
		return value, errors.New("the record has no value")
	}
	err = json.Unmarshal(r.Value, &value)
	return value, err
}

type partition[T any] struct {
	decode func(*kgo.Record) (T, error)
	place  string
	position

	// The records are all those from next to before reached.
	reached  int64
	records  []*kgo.Record
	caughtUp bool

	client   *kgo.Client
	arrivals chan arrival
	stop     context.CancelFunc
	fetching sync.WaitGroup
}

// arrival is a fetch, or the failure that ends them. One that reaches nowhere says that the broker is not answering.
type arrival struct {
	fetched
	err error
}

func (p *partition[T]) follow(ctx context.Context, f *fetcher, from int64) {
	pass := func(a arrival) {
		select {
		case p.arrivals <- a:
		case <-ctx.Done():
		}
	}
	var a arrival
	for a.next = from; a.err == nil && ctx.Err() == nil; from = a.next {
		hasty := !a.caughtUp
		a.err = patiently(ctx, func() (err error) {
			if a.fetched, err = f.fetch(ctx, from, hasty); err != nil {
				pass(arrival{})
			}
			return err
		})
		pass(a)
	}
}

func (p *partition[T]) Read(dst []T) (int, error) {
	for len(p.records) == 0 && len(p.arrivals) > 0 {
		if err := p.receive(<-p.arrivals); err != nil {
			return 0, err
		}
	}
	n, err := p.readBefore(dst, math.MaxInt64)
	if n == 0 && err == nil && !p.caughtUp {
		err = eventtime.ErrPending
	}
	return n, err
}

func (p *partition[T]) Reread(ctx context.Context, dst []T, until []byte) (int, error) {
	goal := parsePosition(until)
	end := goal.next
	switch {
	case p.topicID != goal.topicID:
		return 0, fmt.Errorf("%s: %w: %w", p.place, eventtime.ErrChanged, errReplaced)
	case p.first > goal.first:
		return 0, fmt.Errorf("%s: offset %d: %w", p.place, goal.first, ErrOffsetsLost)
	}
	for len(p.records) == 0 && p.reached < end {
		select {
		case a := <-p.arrivals:
			if err := p.receive(a); err != nil {
				return 0, err
			}
			if a.caughtUp && p.reached < end {
				return 0, fmt.Errorf("%s: %w: it ends at offset %d, and was read to %d", p.place, eventtime.ErrChanged, p.reached, end)
			}
		case <-ctx.Done():
			return 0, context.Cause(ctx)
		}
	}
	n, err := p.readBefore(dst, end)
	if err == nil && p.next >= end {
		err = io.EOF
	}
	return n, err
}

func (p *partition[T]) receive(a arrival) error {
	if a.err != nil {
		return fmt.Errorf("%s: %w", p.place, a.err)
	}
	p.records, p.reached, p.caughtUp = a.records, max(p.reached, a.next), a.caughtUp
	return nil
}

// readBefore also moves over the gap that follows the records, as far as end.
func (p *partition[T]) readBefore(dst []T, end int64) (n int, err error) {
	for n < len(dst) && len(p.records) > 0 && p.records[0].Offset < end && err == nil {
		r := p.records[0]
		p.records[0], p.records = nil, p.records[1:]
		if dst[n], err = p.decode(r); err != nil {
			err = &eventtime.BadRecord{Place: fmt.Sprintf("%s, offset %d", p.place, r.Offset), Reason: err.Error(), Data: string(r.Value)}
		} else {
			n++
		}
	}
	if p.next = min(p.reached, end); len(p.records) > 0 {
		p.next = min(p.records[0].Offset, end)
	}
	return n, err
}

func (p *partition[T]) Close() error {
	p.stop()
	p.client.Close()
	p.fetching.Wait()
	return nil
}
