//go:build full || race

package kafka_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/gyre-dataflow/gyre/durable"
	"github.com/gyre-dataflow/gyre/durable/kafka"
	"github.com/gyre-dataflow/gyre/internal/testkit/kafkatest"
)

func numbers(from, to int) (all []string) {
	for i := from; i < to; i++ {
		all = append(all, strconv.Itoa(i))
	}
	return all
}

// onRecord is a hook that sees the value of each record before it is sent.
type onRecord func(value string)

func (f onRecord) OnProduceRecordBuffered(r *kgo.Record) { f(string(r.Value)) }

// onAnswer is a hook that sees the value of each record after its answer.
type onAnswer func(value string)

func (f onAnswer) OnProduceRecordUnbuffered(r *kgo.Record, _ error) { f(string(r.Value)) }

// onceAfter returns an option that calls f when a record is first answered, so in the middle of its transaction.
func onceAfter(record string, f func()) kgo.Opt {
	once := sync.OnceFunc(f)
	return kgo.WithHooks(onAnswer(func(value string) {
		if value == record {
			once()
		}
	}))
}

// onRequest is a hook that is told the key of each request that has been written.
type onRequest func(kmsg.Key)

func (f onRequest) OnBrokerWrite(_ kgo.BrokerMetadata, key int16, _ int, _, _ time.Duration, _ error) {
	f(kmsg.Key(key))
}

// startSink returns an open sink whose topic has the record "a", at epoch 0.
func startSink(t *testing.T, c *kafkatest.Cluster, options ...kgo.Opt) wordSink {
	t.Helper()
	s := newWordSink(c, c.NewTopic(1), kafkatest.NewName(), options...)
	s.open(t, durable.Resume{Job: "j", Fresh: true})
	must(t, s.commit(t.Context(), 0, "a"))
	return s
}

func TestASinkOutlastsAnOutageThatTimesItsTransactionOut(t *testing.T) {
	kafkatest.Waiting(t, func(c *kafkatest.Cluster) {
		t := c.T
		link := c.NewLink()
		s := startSink(t, c, link.Option(), onceAfter("b", func() {
			link.Cut()
			time.AfterFunc(45*time.Second, link.Mend)
		}))
		must(t, s.commit(t.Context(), 1, "b", "c"))
		must(t, s.commit(t.Context(), 2, "d"))
		requireValues(t, c.Committed(s.Topic), "a", "b", "c", "d")
	})
}

// slowly makes a transaction of 100 records take 5 s, and gives it 2 s.
func slowly() []kgo.Opt {
	return []kgo.Opt{kgo.TransactionTimeout(2 * time.Second), kgo.WithHooks(onRecord(func(string) { time.Sleep(50 * time.Millisecond) }))}
}

// simulateTimeouts runs a test on a fake with a transaction.max.timeout.ms. The fake keeps the
// timeout that an ID first had, where a broker takes the latest, so each ID is left to expire before it is used again.
func simulateTimeouts(t *testing.T, limit string, test func(*kafkatest.Cluster)) {
	t.Helper()
	kafkatest.Simulate(t, func(c *kafkatest.Cluster) {
		c.Fake.ControlKey(kmsg.InitProducerID.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
			c.Fake.SleepControl(func() { time.Sleep(5 * time.Second) })
			return nil, nil, false
		})
		test(c)
	}, "transaction.max.timeout.ms="+limit, "transactional.id.expiration.ms=2000")
}

func TestALargeCommitGetsTheTimeThatItNeeds(t *testing.T) {
	test := func(c *kafkatest.Cluster) {
		t := c.T
		s := startSink(t, c, slowly()...)
		must(t, s.commit(t.Context(), 1, numbers(0, 100)...))
		requireValues(t, c.Committed(s.Topic), append([]string{"a"}, numbers(0, 100)...)...)
	}
	simulateTimeouts(t, "900000", test)
	simulateTimeouts(t, "6000", test)
	if c := kafkatest.Start(t); c.Fake == nil {
		t.Parallel()
		test(c)
	}
}

func TestACommitThatTheBrokerGivesTooLittleTimeSaysSo(t *testing.T) {
	simulateTimeouts(t, "3000", func(c *kafkatest.Cluster) {
		t := c.T
		s := startSink(t, c, slowly()...)
		requireError(t, s.commit(t.Context(), 1, numbers(0, 100)...), nil, "transaction.max.timeout.ms")
		requireValues(t, c.Committed(s.Topic), "a")
	})
}

func TestASinkOpensOnABrokerThatAllowsOnlyShortTransactions(t *testing.T) {
	kafkatest.Simulate(t, func(c *kafkatest.Cluster) {
		t := c.T
		requireValues(t, c.Committed(startSink(t, c).Topic), "a")
	}, "transaction.max.timeout.ms=3000")
}

func TestASinkGivesUpOnADeadCluster(t *testing.T) {
	kafkatest.Waiting(t, func(c *kafkatest.Cluster) {
		t := c.T
		link := c.NewLink()
		s := startSink(t, c, link.Option(), onceAfter("b", link.Cut))
		requireError(t, s.commit(t.Context(), 1, "b"), nil, "unavailable for 1m")
	})
}

func TestASinkThatWaitsForAnAnswerCanBeInterrupted(t *testing.T) {
	kafkatest.Waiting(t, func(c *kafkatest.Cluster) {
		t := c.T
		ctx, interrupt := context.WithCancelCause(t.Context())
		defer interrupt(nil)
		link, armed := c.NewLink(), make(chan struct{}, 1)
		s := startSink(t, c, link.Option(), kgo.WithHooks(onRequest(func(key kmsg.Key) {
			if key == kmsg.Produce && len(armed) > 0 {
				link.Cut()
				interrupt(errKilled)
			}
		})))
		armed <- struct{}{}
		requireError(t, s.commit(ctx, 1, "b"), errKilled, "")
	})
}

func awaitExpiry(t *testing.T, c *kafkatest.Cluster, s wordSink) {
	t.Helper()
	id := "gyre-" + s.Topic
	c.Await(func() bool {
		time.Sleep(time.Second)
		described, _ := c.Admin.DescribeTransactions(t.Context(), id) // It is asked again.
		return errors.Is(described[id].Err, kerr.TransactionalIDNotFound)
	})
}

func TestASinkOutlivesItsTransactionalID(t *testing.T) {
	kafkatest.Waiting(t, func(c *kafkatest.Cluster) {
		t := c.T
		s := startSink(t, c)
		awaitExpiry(t, c, s)
		must(t, s.commit(t.Context(), 1, "b"))
		requireValues(t, c.Committed(s.Topic), "a", "b")
	})
}

func TestAStaleJobCannotWriteAfterTheIDHasExpired(t *testing.T) {
	kafkatest.Waiting(t, func(c *kafkatest.Cluster) {
		t := c.T
		stale := startSink(t, c)
		later := newWordSink(c, stale.Topic, stale.ProgressTopic)
		later.open(t, durable.Resume{Job: "j"})
		awaitExpiry(t, c, later)
		requireError(t, stale.commit(t.Context(), 1, "stale"), kafka.ErrFenced, "")
		must(t, later.commit(t.Context(), 1, "b"))
		requireValues(t, c.Committed(stale.Topic), "a", "b")
	})
}

// The broker commits, and its answer is lost. By the time the client asks again, it has been fenced.
func TestACommitWhoseAnswerIsLostIsNotRepeated(t *testing.T) {
	kafkatest.Simulate(t, func(c *kafkatest.Cluster) {
		t := c.T
		link, armed := c.NewLink(), make(chan struct{}, 1)
		s := startSink(t, c, link.Option(), kgo.WithHooks(onRequest(func(key kmsg.Key) {
			if key == kmsg.EndTxn && len(armed) > 0 {
				<-armed
				link.Cut()
			}
		})))
		armed <- struct{}{}
		outcome := make(chan error)
		go func() { outcome <- s.commit(t.Context(), 1, "b") }()
		c.Await(func() bool { return slices.Contains(c.Committed(s.Topic), "b") })
		_, _, err := c.Connect(kgo.TransactionalID("gyre-" + s.Topic)).ProducerID(t.Context())
		must(t, err)
		link.Mend()
		must(t, <-outcome)
		must(t, s.commit(t.Context(), 2, "c"))
		requireValues(t, c.Committed(s.Topic), "a", "b", "c")
	})
}

// Outages of all lengths strike at random requests, of the source and of the sink alike.
func TestEachRecordPassesOnceAcrossOutages(t *testing.T) {
	const rounds, each = 12, 5
	for seed := range uint64(12) {
		kafkatest.Simulate(t, func(c *kafkatest.Cluster) {
			t := c.T
			defer func() {
				if t.Failed() {
					t.Log("seed", seed)
				}
			}()
			in, link, rng := c.NewReplicatedTopic(), c.NewLink(), rand.New(rand.NewPCG(seed, 2))
			link.Proxied = seed%2 == 1
			var fuse atomic.Int64 // the number of requests before the next outage
			var outage time.Duration
			mended := make(chan struct{}, 1)
			options := []kgo.Opt{link.Option(), kgo.TransactionTimeout(10 * time.Second), kgo.WithHooks(onRequest(func(kmsg.Key) {
				if fuse.Add(-1) == 0 {
					link.Cut()
					time.AfterFunc(outage, func() {
						link.Mend()
						mended <- struct{}{}
					})
				}
			}))}
			s, r := startSink(t, c, options...), openReader(t, c.Options(options...), in, nil)
			for round := range rounds {
				outage = time.Duration(rng.IntN(45_000)) * time.Millisecond
				fuse.Store(1 + rng.Int64N(12))
				c.Produce(in, 0, numbers(round*each, (round+1)*each)...)
				c.MoveLeader(in)
				must(t, s.commit(t.Context(), uint64(1+round), r.catchUp(each)...))
				<-mended
				r.catchUp(0)
			}
			requireValues(t, c.Committed(s.Topic), append([]string{"a"}, numbers(0, rounds*each)...)...)
		})
	}
}
