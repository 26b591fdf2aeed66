package kafka

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/durable"
)

// Sink is a [durable.Sink] that writes a record for each change, in transactions. Each also notes its epoch in a compacted topic, which
// many sinks may share. Topics that do not exist are made.
//
// A transaction that fails is written again, with a longer timeout or smaller batches if that was the trouble. The sink
// gives up on a cluster that has been unavailable for a minute.
type Sink[T any] struct {
	// Client has the options of the client, which must name the brokers. The sink sets the transactional ID and the partitioner.
	Client []kgo.Opt
	Topic  string
	// Encode, if not nil, returns the value of a change's record, and its key. Otherwise the value is as in [durable.JSONLines], with no key. Records with a key
	// are spread by it, and the rest go in order to partition 0.
	Encode func(differential.Update[T]) (key, value []byte, err error)
	// TransactionalID must be the same in every run, and differ from that of every other sink. It is "gyre-" and the topic by default.
	TransactionalID string
	// ProgressTopic is "gyre-progress" by default. Its cleanup.policy must be compact.
	ProgressTopic string

	writer *writer
}

// Open implements [durable.Sink].
func (s *Sink[T]) Open(ctx context.Context, from durable.Resume) (has durable.Holding, err error) {
	id := cmp.Or(s.TransactionalID, "gyre-"+s.Topic)
	w := &writer{
		options: s.Client, topic: s.Topic, run: rand.Text(),
		progress: progress{topic: cmp.Or(s.ProgressTopic, "gyre-progress"), ownerKey: id, epochKey: id + " " + from.Job},
		producer: producer{heard: newActivity(), options: slices.Concat(s.Client, []kgo.Opt{
			kgo.TransactionalID(id), kgo.RecordPartitioner(kgo.BasicConsistentPartitioner(s.partitioner)),
		})},
	}
	if err := w.open(ctx, from); err != nil {
		w.producer.close()
		return has, fmt.Errorf("topic %s: %w", s.Topic, err)
	}
	s.writer = w
	return durable.Holding{Next: w.next}, nil
}

func (s *Sink[T]) partitioner(topic string) func(*kgo.Record, int) int {
	byKey := kgo.StickyKeyPartitioner(nil).ForTopic(topic)
	return func(r *kgo.Record, partitions int) int {
		if r.Key == nil || topic != s.Topic {
			return 0
		}
		return byKey.Partition(r, partitions)
	}
}

// Commit implements [durable.Sink].
func (s *Sink[T]) Commit(ctx context.Context, changes []differential.Update[T], next uint64) (receipt []byte, err error) {
	records, err := s.encode(changes)
	if err == nil {
		err = s.writer.commit(ctx, records, next)
	}
	if err != nil {
		return nil, fmt.Errorf("topic %s: %w", s.Topic, err)
	}
	return s.writer.receipt(), nil
}

func (s *Sink[T]) encode(changes []differential.Update[T]) ([]kgo.Record, error) {
	encode := s.Encode
	if encode == nil {
		encode = func(u differential.Update[T]) (_, value []byte, err error) {
			value, err = encodeJSON(u)
			return nil, value, err
		}
	}
	records := make([]kgo.Record, 0, len(changes)+1) // The writer adds one.
	for _, change := range changes {
		key, value, err := encode(change)
		if err != nil {
			return nil, err
		}
		records = append(records, kgo.Record{Topic: s.Topic, Key: bytes.Clone(key), Value: bytes.Clone(value)}) // Encode may reuse its buffers.
	}
	return records, nil
}

func encodeJSON[T any](u differential.Update[T]) ([]byte, error) {
	return json.Marshal(struct {
		Epoch  uint64 `json:"epoch"`
		Diff   int64  `json:"diff"`
		Record *T     `json:"record"`
	}{u.Time.Epoch(), u.Diff, &u.Record})
}

// Close implements [durable.Sink].
func (s *Sink[T]) Close() error {
	s.writer.producer.close()
	return nil
}
