package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/gyre-dataflow/gyre/eventtime"
)

// A fetcher reads the committed records of a partition. It makes its own requests, since the client's consumer tells of records
// and not of offsets. With gaps in them, only the offset that a fetch reached can say that nothing is left.
type fetcher struct {
	client    *kgo.Client
	topic     string
	topicID   [16]byte
	partition int32
	leader    *kgo.Broker // nil if it has to be found
}

// fetched is all the committed records from some offset to before next.
type fetched struct {
	records []*kgo.Record
	next    int64
	// caughtUp says that next was the last stable offset.
	caughtUp bool
}

var errReplaced = errors.New("the topic has been deleted and made again")

// fetch waits a moment for records if there are none, unless it is hasty.
func (f *fetcher) fetch(ctx context.Context, from int64, hasty bool) (fetched, error) {
	if f.leader == nil {
		if err := f.findLeader(ctx); err != nil {
			return fetched{}, err
		}
	}
	answer, err := f.request(ctx, from, hasty)
	if err != nil {
		f.leader = nil
		return fetched{}, err
	}
	options := kgo.ProcessFetchPartitionOpts{Offset: from, IsolationLevel: kgo.ReadCommitted(), Topic: f.topic, Partition: f.partition}
	p, next := kgo.ProcessFetchPartition(options, answer, kgo.DefaultDecompressor(), nil)
	if errors.Is(p.Err, kerr.OffsetOutOfRange) {
		return fetched{}, fmt.Errorf("offset %d: %w", from, ErrOffsetsLost)
	} else if p.Err != nil {
		f.leader = nil
	}
	return fetched{p.Records, next, next >= p.LastStableOffset}, p.Err
}

func (f *fetcher) findLeader(ctx context.Context) error {
	topic, err := describe(ctx, f.client, f.topic)
	if err != nil {
		return err
	}
	if f.topicID != [16]byte{} && f.topicID != topic.TopicID {
		return fmt.Errorf("%w: %w", eventtime.ErrChanged, errReplaced)
	}
	i := slices.IndexFunc(topic.Partitions, func(p kmsg.MetadataResponseTopicPartition) bool { return p.Partition == f.partition })
	if i < 0 || topic.Partitions[i].Leader < 0 {
		return kerr.LeaderNotAvailable
	}
	f.topicID, f.leader = topic.TopicID, f.client.Broker(int(topic.Partitions[i].Leader))
	return nil
}

func (f *fetcher) request(ctx context.Context, from int64, hasty bool) (*kmsg.FetchResponseTopicPartition, error) {
	const mostBytes, waitMillis, readCommitted = 1 << 20, 200, 1
	partition := kmsg.NewFetchRequestTopicPartition()
	partition.Partition, partition.FetchOffset, partition.PartitionMaxBytes = f.partition, from, mostBytes
	request := kmsg.NewPtrFetchRequest()
	request.IsolationLevel, request.MaxBytes = readCommitted, mostBytes
	request.Topics = []kmsg.FetchRequestTopic{{Topic: f.topic, TopicID: f.topicID, Partitions: []kmsg.FetchRequestTopicPartition{partition}}}
	if !hasty {
		request.MinBytes, request.MaxWaitMillis = 1, waitMillis
	}
	response, err := request.RequestWith(ctx, f.leader)
	switch {
	case err != nil:
		return nil, err
	case response.ErrorCode != 0:
		return nil, kerr.ErrorForCode(response.ErrorCode)
	case len(response.Topics) != 1 || len(response.Topics[0].Partitions) != 1:
		return nil, errors.New("the broker's answer is not for the one partition that was fetched")
	}
	return &response.Topics[0].Partitions[0], nil
}
