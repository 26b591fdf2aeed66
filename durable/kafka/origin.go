package kafka

import (
	"context"
	"fmt"
	"math"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/gyre-dataflow/gyre/eventtime"
)

// Origin is an [eventtime.Origin] of a topic's committed records, from the earliest that it has. Each partition has its own watermark and connection,
// and is idle only when it has been read to its high watermark. New partitions are noticed within seconds.
//
// A durable run logs offsets and leader epochs. Of a compacted topic it logs the records too, since the broker may not have them for a replay.
type Origin[T any] struct {
	// Client has the options of the client, which must name the brokers.
	Client []kgo.Opt
	Topic  string
	// Decode, if not nil, makes a T of a record. Otherwise its value is read as a row of JSON Lines is. An error or a panic
	// makes it a bad record, unless it is a tombstone, whose value is nil: that is then skipped.
	Decode func(*kgo.Record) (T, error)
	// Bounded ends each partition at the high watermark that it has when it is opened, and a
	// durable job that has reached that end reads no further. Otherwise the topic is followed for ever.
	Bounded bool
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
	return len(topic.Partitions), !o.Bounded, nil
}

// Open implements [eventtime.Origin]. The partition is [eventtime.Replayable].
func (o Origin[T]) Open(ctx context.Context, i int, encoded []byte) (eventtime.Partition[T], error) {
	p := &partition[T]{topicPartition: topicPartition{o.Topic, int32(i)}, ctx: ctx, options: o.Client, decode: o.Decode, decodeShort: o.Decode, end: math.MaxInt64}
	p.prefix = fmt.Sprintf("%v, offset ", p.topicPartition)
	if o.Decode == nil {
		decode, err := jsonDecoder[T]()
		if err != nil {
			return nil, p.blame(err)
		}
		p.decode, p.decodeShort = decode, decodeLaxJSON[T]
	}
	if err := o.locate(ctx, p, encoded); err != nil {
		return nil, p.blame(err)
	}
	return p, nil
}

// locate sets where a partition starts and ends, and whether it is compacted.
func (o Origin[T]) locate(ctx context.Context, p *partition[T], encoded []byte) error {
	client, err := connect(o.Client)
	if err != nil {
		return err
	}
	defer client.Close()
	id, err := topicID(ctx, client, o.Topic)
	if err != nil {
		return err
	}
	var from storedPosition
	if encoded == nil {
		var start int64
		start, err = p.listOffset(ctx, client, logStart)
		from.position = startingAt(id, start)
	} else {
		from, err = parsePosition(encoded)
	}
	if err != nil {
		return err
	}
	if from.topicID != id {
		return errTopicChanged
	}
	p.position, p.compacted = from.position, mayBeCompacted(ctx, client, o.Topic)
	if o.Bounded {
		p.end, err = p.listOffset(ctx, client, highWatermark)
	}
	return err
}
