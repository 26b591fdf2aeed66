// Package kafka reads and writes Apache Kafka topics exactly once, with franz-go.
//
//	cluster := []kgo.Opt{kgo.SeedBrokers("broker:9092")}
//	clicks, _ := eventtime.Read(reader, eventtime.Source[Click]{Policy: policy, From: kafka.Origin[Click]{Client: cluster, Topic: "clicks"}})
//	durable.Write(counts, &kafka.Sink[Count]{Client: cluster, Topic: "counts"})
//
// TLS and SASL are options of the client, such as [kgo.DialTLSConfig] and [kgo.SASL]. No consumer group is
// used: offsets are in the job's own log. Readers of a sink's topic must read committed records only.
package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

var (
	// ErrOffsetsLost is the cause of a failure if a partition no longer has records that the job has yet to take in.
	ErrOffsetsLost = errors.New("records were removed before the job had them, perhaps by retention")
	// ErrFenced is the cause of a failure if a later run has opened the same sink.
	ErrFenced = errors.New("a later run has taken over the sink")
)

func connect(options []kgo.Opt, more ...kgo.Opt) (*kgo.Client, error) {
	return kgo.NewClient(slices.Concat(options, more)...)
}

// describe returns a topic's metadata as it is now.
func describe(ctx context.Context, client *kgo.Client, topic string) (kmsg.MetadataResponseTopic, error) {
	request := kmsg.NewPtrMetadataRequest()
	request.Topics = []kmsg.MetadataRequestTopic{{Topic: &topic}}
	response, err := request.RequestWith(ctx, client)
	if err != nil {
		return kmsg.MetadataResponseTopic{}, err
	}
	if len(response.Topics) != 1 {
		return kmsg.MetadataResponseTopic{}, fmt.Errorf("the broker described %d topics, not one", len(response.Topics))
	}
	return response.Topics[0], kerr.ErrorForCode(response.Topics[0].ErrorCode)
}

type lister func(*kadm.Client, context.Context, ...string) (kadm.ListedOffsets, error)

// offsetOf returns what list gives for one partition.
func offsetOf(ctx context.Context, client *kgo.Client, list lister, topic string, partition int32) (offset int64, err error) {
	err = patiently(ctx, func() error {
		offsets, err := list(kadm.NewClient(client), ctx, topic)
		listed, found := offsets.Lookup(topic, partition)
		if offset = listed.Offset; err == nil && !found {
			return kerr.UnknownTopicOrPartition
		}
		return cmp.Or(err, listed.Err)
	})
	return offset, err
}

// patience is how long a cluster may take to mend itself, as when a leader moves.
const patience, pause = time.Minute, 100 * time.Millisecond

// patiently repeats a call for as long as its error may pass.
func patiently(ctx context.Context, call func() error) error {
	for deadline := time.Now().Add(patience); ; {
		err := call()
		_, network := errors.AsType[net.Error](err)
		if passing := kerr.IsRetriable(err) || network || kgo.IsRetryableBrokerErr(err); !passing || time.Now().After(deadline) {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(pause):
		}
	}
}
