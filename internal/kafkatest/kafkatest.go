//go:build full || race

// Package kafkatest gives tests a Kafka cluster on loopback: the broker at GYRE_TEST_KAFKA, which
// `make integration` starts, or else franz-go's fake.
package kafkatest

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
)

// Cluster is one test's use of a cluster. Its methods fail the test on any error.
type Cluster struct {
	Address string
	Admin   *kadm.Client
	t       *testing.T
	client  *kgo.Client
}

// Start returns a cluster that lasts as long as the test.
func Start(t *testing.T) *Cluster {
	t.Helper()
	c := &Cluster{Address: os.Getenv("GYRE_TEST_KAFKA"), t: t}
	if c.Address == "" {
		fake, err := kfake.NewCluster(kfake.NumBrokers(2), kfake.DefaultNumPartitions(2))
		c.must(err)
		t.Cleanup(fake.Close)
		c.Address = fake.ListenAddrs()[0]
	}
	c.client = c.Connect()
	c.Admin = kadm.NewClient(c.client)
	return c
}

func (c *Cluster) must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

// Options returns those that reach the cluster.
func (c *Cluster) Options() []kgo.Opt { return []kgo.Opt{kgo.SeedBrokers(c.Address)} }

// Connect returns a client that writes each record to the partition that it names.
func (c *Cluster) Connect(more ...kgo.Opt) *kgo.Client {
	options := append(c.Options(), kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.MetadataMinAge(20*time.Millisecond))
	client, err := kgo.NewClient(append(options, more...)...)
	c.must(err)
	c.t.Cleanup(client.Close)
	return client
}

// NewName returns one that no topic has.
func NewName() string { return "test-" + rand.Text() }

// NewTopic returns its name once it can be used.
func (c *Cluster) NewTopic(partitions int32) string {
	name := NewName()
	_, err := c.Admin.CreateTopic(c.t.Context(), partitions, 1, nil, name)
	c.must(err)
	c.Await(func() bool {
		ends, err := kadm.NewClient(c.Connect()).ListEndOffsets(c.t.Context(), name)
		return err == nil && ends.Error() == nil && len(ends[name]) == int(partitions)
	})
	return name
}

// Await polls until something is so, or fails after a minute.
func (c *Cluster) Await(done func() bool) {
	c.t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			c.t.Fatal("it did not happen within a minute")
		}
	}
}

// Produce appends values to a partition.
func (c *Cluster) Produce(topic string, partition int32, values ...string) {
	c.ProduceWith(c.client, topic, partition, values...)
}

// ProduceWith is like Produce, with a client that may be in a transaction.
func (c *Cluster) ProduceWith(client *kgo.Client, topic string, partition int32, values ...string) {
	var records []*kgo.Record
	for _, value := range values {
		records = append(records, &kgo.Record{Topic: topic, Partition: partition, Key: []byte("key"), Value: []byte(value)})
	}
	c.must(client.ProduceSync(c.t.Context(), records...).FirstErr())
}

// Begin returns a client with an open transaction.
func (c *Cluster) Begin() *kgo.Client {
	client := c.Connect(kgo.TransactionalID(NewName()))
	c.must(client.BeginTransaction())
	return client
}

// Committed returns all that an ordinary read-committed consumer finds in partition 0. It appends a mark of its own, and
// reads up to that, so it waits for transactions that are open.
func (c *Cluster) Committed(topic string) (values []string) {
	c.t.Helper()
	const markKey = "mark"
	mark := &kgo.Record{Topic: topic, Key: []byte(markKey)}
	c.must(c.client.ProduceSync(c.t.Context(), mark).FirstErr())
	consumer := c.Connect(kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.FetchMaxWait(50*time.Millisecond),
		kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{topic: {0: kgo.NewOffset().AtStart()}}))
	defer consumer.Close()
	ctx, cancel := context.WithTimeoutCause(c.t.Context(), time.Minute, errors.New("a transaction was left open"))
	defer cancel()
	for {
		fetches := consumer.PollFetches(ctx)
		c.must(errors.Join(context.Cause(ctx), fetches.Err()))
		for _, r := range fetches.Records() {
			if r.Offset == mark.Offset {
				return values
			} else if string(r.Key) != markKey {
				values = append(values, string(r.Value))
			}
		}
	}
}
