package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/gyre-dataflow/gyre/eventtime"
)

// pollInterval is how long a consumer waits for records before it asks where the partition ends.
const pollInterval = 250 * time.Millisecond

// A consumer reads one partition with franz-go's consumer, which follows leaders, obeys quotas and detects truncation.
// It adds what that one lacks: it says when it has caught up, fails where that one would skip, and gives up on a dead cluster.
type consumer struct {
	topicPartition
	client    *kgo.Client
	isolation kgo.IsolationLevel
	from      position

	// Invariant: every record from from.next to before reached has been returned.
	reached int64
	// started is set once from has been checked against the log.
	started bool
	// expecting says that a record is known to follow, so there is no gap to look for.
	expecting bool
}

// A batch is a consumer's next records, if there are any. Transaction markers are among them, since they take up offsets.
type batch struct {
	records []*kgo.Record
	// No record before reached is still to come.
	reached int64
	// caughtUp says that reached is the high watermark. The last stable offset would not do: committed records may wait behind an open transaction.
	caughtUp bool
}

// newConsumer returns a consumer that starts at a position. The caller must close it.
func newConsumer(options []kgo.Opt, tp topicPartition, from position, isolation kgo.IsolationLevel) (*consumer, error) {
	start := kgo.NewOffset().At(from.next).WithEpoch(from.leaderEpoch)
	client, err := connect(options,
		kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{tp.topic: {tp.partition: start}}),
		kgo.ConsumeResetOffset(kgo.NoResetOffset()),
		kgo.FetchIsolationLevel(isolation),
		kgo.KeepControlRecords(),
		kgo.FetchMaxWait(2*pollInterval), // The fetch in skipGap queues behind the client's own.
	)
	if err != nil {
		return nil, err
	}
	return &consumer{topicPartition: tp, client: client, isolation: isolation, from: from, reached: from.next}, nil
}

func (c *consumer) close() { c.client.Close() }

// next returns a batch, which is empty if no record comes within [pollInterval]. The first is always empty, and comes at once.
func (c *consumer) next(ctx context.Context) (batch, error) {
	b, err := c.advance(ctx)
	if loss, ok := errors.AsType[*kgo.ErrDataLoss](err); ok {
		return b, truncated(loss.ResetTo, loss.ConsumedTo)
	}
	switch {
	case errors.Is(err, kerr.OffsetOutOfRange):
		return b, c.explainOutOfRange(ctx)
	case errors.Is(err, kerr.UnknownTopicID):
		return b, c.requireSameTopic(ctx) // If it is the same, a broker has yet to hear of it.
	}
	return b, err
}

func (c *consumer) advance(ctx context.Context) (batch, error) {
	if !c.started {
		c.started = true
		return c.start(ctx)
	}
	b, err := c.poll(ctx)
	if err != nil || len(b.records) > 0 {
		return b, err
	}
	end, err := c.listOffset(ctx, c.client, highWatermark)
	if err == nil && c.reached < end && !c.expecting {
		c.reached, err = patiently(ctx, func() (int64, error) { return c.skipGap(ctx) })
	}
	return batch{reached: c.reached, caughtUp: err == nil && c.reached == end}, err
}

// start checks that the log still has what was read before the position (KIP-320). The client does so too, but does
// not say when it has, and until then a log that was cut and has grown back to the same length would seem to have nothing new.
func (c *consumer) start(ctx context.Context) (batch, error) {
	end, err := c.listOffset(ctx, c.client, highWatermark)
	if err != nil {
		return batch{}, err
	}
	intact := end
	if c.from.leaderEpoch != noEpoch {
		intact, err = c.endOfEpoch(ctx, c.client, c.from.leaderEpoch)
		if err != nil {
			return batch{}, err
		}
	}
	if intact < 0 {
		intact = end
	}
	if intact < c.reached {
		return batch{}, truncated(intact, c.reached)
	}
	return batch{reached: c.reached, caughtUp: c.reached == end}, nil
}

// poll returns what the client has fetched, or an empty batch after pollInterval.
func (c *consumer) poll(ctx context.Context) (batch, error) {
	waiting, cancel := context.WithTimeout(ctx, pollInterval)
	defer cancel()
	fetches := c.client.PollFetches(waiting)
	if ctx.Err() != nil {
		return batch{}, context.Cause(ctx)
	}
	for _, failure := range fetches.Errors() {
		// The end of the wait is among the transient errors. The client retries after the others, and if they last, advance's own requests fail.
		if !isTransient(failure.Err) || errors.Is(failure.Err, kerr.UnknownTopicID) {
			return batch{}, failure.Err
		}
	}
	var b batch
	var err error
	fetches.EachTopic(func(t kgo.FetchTopic) {
		for _, p := range t.Partitions {
			if len(p.Records) == 0 || err != nil {
				continue
			}
			err = c.requireContinuation(t.TopicID, &p)
			c.reached, c.expecting = p.Records[len(p.Records)-1].Offset+1, false
			b = batch{append(b.records, p.Records...), c.reached, c.reached >= p.HighWatermark}
		}
	})
	return b, err
}

// requireContinuation fails unless fetched records follow on from those before. If the client has no metadata
// when it starts, it moves an offset that is out of range to the nearer end of the log, and says nothing.
func (c *consumer) requireContinuation(id [16]byte, p *kgo.FetchPartition) error {
	first := p.Records[0].Offset
	switch {
	case id != [16]byte{} && id != c.from.topicID:
		return errTopicChanged
	case first < c.reached:
		return truncated(first, c.reached)
	case first > c.reached && p.LogStartOffset > c.reached:
		return lost(c.reached, p.LogStartOffset)
	}
	return nil
}

// skipGap returns the offset that follows any empty batches at reached. Compaction can leave a log that ends with
// such batches. The client passes over them in silence, so only a fetch of our own can show that nothing is left.
func (c *consumer) skipGap(ctx context.Context) (int64, error) {
	topic, err := describe(ctx, c.client, c.topic)
	if err != nil {
		return c.reached, err
	}
	if topic.TopicID != c.from.topicID {
		return c.reached, errTopicChanged
	}
	i := slices.IndexFunc(topic.Partitions, func(p kmsg.MetadataResponseTopicPartition) bool { return p.Partition == c.partition })
	if i < 0 || topic.Partitions[i].Leader < 0 {
		return c.reached, kerr.LeaderNotAvailable
	}
	partition := kmsg.NewFetchRequestTopicPartition()
	partition.Partition, partition.FetchOffset, partition.PartitionMaxBytes = c.partition, c.reached, 4<<10
	request := kmsg.NewPtrFetchRequest()
	request.Topics = []kmsg.FetchRequestTopic{{Topic: c.topic, TopicID: topic.TopicID, Partitions: []kmsg.FetchRequestTopicPartition{partition}}}
	if c.isolation == kgo.ReadCommitted() {
		request.IsolationLevel = 1
	}
	response, err := request.RequestWith(ctx, c.client.Broker(int(topic.Partitions[i].Leader)))
	if err != nil {
		return c.reached, err
	}
	if len(response.Topics) == 0 || len(response.Topics[0].Partitions) == 0 { // The answer to a throttled fetch is empty.
		return c.reached, kerr.ErrorForCode(response.ErrorCode)
	}
	options := kgo.ProcessFetchPartitionOpts{Offset: c.reached, IsolationLevel: c.isolation, KeepControlRecords: true}
	p, next := kgo.ProcessFetchPartition(options, &response.Topics[0].Partitions[0], kgo.DefaultDecompressor(), nil)
	c.expecting = len(p.Records) > 0
	if c.expecting || p.Err != nil {
		return c.reached, p.Err
	}
	return next, nil
}

// explainOutOfRange says which end of the log has moved past the consumer.
func (c *consumer) explainOutOfRange(ctx context.Context) error {
	start, err := c.listOffset(ctx, c.client, logStart)
	if err != nil {
		return err
	}
	if start > c.reached {
		return lost(c.reached, start)
	}
	return fmt.Errorf("%w: the log was truncated before offset %d, to which it had been read", eventtime.ErrChanged, c.reached)
}

func (c *consumer) requireSameTopic(ctx context.Context) error {
	id, err := topicID(ctx, c.client, c.topic)
	if err == nil && id != c.from.topicID {
		return errTopicChanged
	}
	return err
}

var errTopicChanged = fmt.Errorf("%w: %w", eventtime.ErrChanged, errReplaced)

func lost(from, to int64) error {
	return fmt.Errorf("offsets %d to %d: %w", from, to-1, ErrOffsetsLost)
}

func truncated(at, read int64) error {
	return fmt.Errorf("%w: the log was truncated at offset %d, and had been read to %d", eventtime.ErrChanged, at, read)
}
