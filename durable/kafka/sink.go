package kafka

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/durable"
)

// Sink is a [durable.Sink] that writes a record for each change, in transactions. Each also notes its epoch in a compacted topic, which
// many sinks may share. Topics that do not exist are made.
type Sink[T any] struct {
	// Client has the options of the client, which must name the brokers. The sink sets the transactional ID and the partitioner.
	Client []kgo.Opt
	Topic  string
	// Encode, if not nil, returns the value of a change's record, and its key. Otherwise the value is as in [durable.JSONLines], with no key. Records with a key
	// are spread by it, and the rest go in order to partition 0.
	Encode func(differential.Update[T]) (key, value []byte, err error)
	// TransactionalID must be the same in every run, and differ from that of every other sink. It is "gyre-" and the topic by default.
	TransactionalID string
	// ProgressTopic is "gyre-progress" by default.
	ProgressTopic string

	client   *kgo.Client
	progress progress
	topicID  [16]byte
}

// Open implements [durable.Sink]. It waits for any open transaction of another sink that shares the progress topic.
func (s *Sink[T]) Open(ctx context.Context, from durable.Resume) (has durable.Holding, err error) {
	id := cmp.Or(s.TransactionalID, "gyre-"+s.Topic)
	if s.client, err = connect(s.Client, kgo.TransactionalID(id), kgo.RecordPartitioner(kgo.BasicConsistentPartitioner(s.partitioner))); err != nil {
		return has, err
	}
	s.progress = progress{s.client, cmp.Or(s.ProgressTopic, "gyre-progress"), id + " " + from.Job}
	if has.Next, err = s.resume(ctx, from); err != nil {
		s.client.Close()
		return has, fmt.Errorf("topic %s: %w", s.Topic, err)
	}
	return has, nil
}

func (s *Sink[T]) resume(ctx context.Context, from durable.Resume) (next uint64, err error) {
	if err := ensureTopic(ctx, s.client, s.Topic, -1, nil); err != nil {
		return 0, err
	}
	topic, err := describe(ctx, s.client, s.Topic)
	had := parsePosition(from.Receipt)
	if s.topicID = topic.TopicID; err == nil && len(from.Receipt) > 0 && had.topicID != s.topicID {
		return 0, fmt.Errorf("it had results that cannot be given again: %w", errReplaced)
	}
	if err := cmp.Or(err, s.progress.create(ctx)); err != nil {
		return 0, err
	}
	// This fences an earlier run, and settles its last transaction, before the progress is read.
	if err := patiently(ctx, func() error { _, _, err := s.client.ProducerID(ctx); return err }); err != nil || from.Fresh {
		return 0, err
	}
	if next, err = s.progress.read(ctx); err != nil {
		return 0, err
	}
	if next < uint64(had.next) { // No receipt is 0.
		return 0, fmt.Errorf("it was given the epochs before %d, but %s knows only of those before %d", had.next, s.progress.topic, next)
	}
	return next, nil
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
	records, encode := make([]*kgo.Record, len(changes)), s.Encode
	if encode == nil {
		encode = func(u differential.Update[T]) (_, value []byte, err error) {
			value, err = encodeJSON(u)
			return nil, value, err
		}
	}
	for i := 0; i < len(changes) && err == nil; i++ {
		records[i] = &kgo.Record{Topic: s.Topic}
		records[i].Key, records[i].Value, err = encode(changes[i])
	}
	if err == nil {
		err = s.transact(ctx, append(records, s.progress.record(next)), next)
	}
	if isFenced(err) {
		err = fmt.Errorf("%w: %w", ErrFenced, err)
	}
	if err != nil {
		return nil, fmt.Errorf("topic %s: %w", s.Topic, err)
	}
	return (&position{topicID: s.topicID, next: int64(next)}).Position(), nil
}

func isFenced(err error) bool {
	return errors.Is(err, kerr.ProducerFenced) || errors.Is(err, kerr.InvalidProducerEpoch)
}

func (s *Sink[T]) transact(ctx context.Context, records []*kgo.Record, next uint64) error {
	if err := s.client.BeginTransaction(); err != nil {
		return err
	}
	// A commit would take the records that succeeded, and leave the others out.
	if err := s.client.ProduceSync(ctx, records...).FirstErr(); err != nil {
		_ = s.client.EndTransaction(ctx, kgo.TryAbort) // Otherwise the next run aborts it.
		return err
	}
	err := s.client.EndTransaction(ctx, kgo.TryCommit)
	if err == nil || isFenced(err) {
		return err
	}
	// The outcome is unknown. To ask for a new producer ID would settle it, but could also fence a later run.
	if found, readErr := s.progress.read(ctx); readErr == nil && found == next {
		return nil
	}
	return err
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
	s.client.Close()
	return nil
}
