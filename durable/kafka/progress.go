package kafka

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

// progress is a sink's records in partition 0 of a compacted topic. Each has the first epoch that the sink lacks, in decimal.
type progress struct {
	client     *kgo.Client
	topic, key string
}

func (p progress) create(ctx context.Context) error {
	return ensureTopic(ctx, p.client, p.topic, 1, map[string]*string{"cleanup.policy": new("compact")})
}

// ensureTopic needs no right to create a topic that exists.
func ensureTopic(ctx context.Context, client *kgo.Client, topic string, partitions int32, configs map[string]*string) error {
	_, err := describe(ctx, client, topic)
	if !errors.Is(err, kerr.UnknownTopicOrPartition) {
		return err
	}
	const defaultReplicas = -1
	if _, err := kadm.NewClient(client).CreateTopic(ctx, partitions, defaultReplicas, configs, topic); err != nil && !errors.Is(err, kerr.TopicAlreadyExists) {
		return fmt.Errorf("creating %s: %w", topic, err)
	}
	return patiently(ctx, func() error { _, err := describe(ctx, client, topic); return err })
}

func (p progress) record(next uint64) *kgo.Record {
	return &kgo.Record{Topic: p.topic, Key: []byte(p.key), Value: strconv.AppendUint(nil, next, 10)}
}

// read returns the last committed value, or 0. It reads to the true end of the topic: another sink's open
// transaction holds the last stable offset back, and may hide a commit of this one.
func (p progress) read(ctx context.Context) (next uint64, err error) {
	end, err := offsetOf(ctx, p.client, (*kadm.Client).ListEndOffsets, p.topic, 0)
	if err != nil {
		return 0, err
	}
	var got fetched
	if got.next, err = offsetOf(ctx, p.client, (*kadm.Client).ListStartOffsets, p.topic, 0); err != nil {
		return 0, err
	}
	for f := (fetcher{client: p.client, topic: p.topic}); got.next < end && err == nil; {
		from := got.next
		err = patiently(ctx, func() (err error) {
			got, err = f.fetch(ctx, from, false)
			return err
		})
		for _, r := range got.records {
			if string(r.Key) == p.key && err == nil {
				next, err = strconv.ParseUint(string(r.Value), 10, 64)
			}
		}
	}
	return next, err
}
