//go:build full || race

package kafka_test

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/durable"
	"github.com/gyre-dataflow/gyre/durable/kafka"
	"github.com/gyre-dataflow/gyre/eventtime"
	"github.com/gyre-dataflow/gyre/internal/testkit/kafkatest"
)

// A reader has partition 0 of a topic, whose values it takes as they are.
type reader struct {
	eventtime.Replayable[string]
	t *testing.T
}

func decodeText(r *kgo.Record) (string, error) { return string(r.Value), nil }

func openReader(t *testing.T, options []kgo.Opt, topic string, position []byte) reader {
	t.Helper()
	origin := kafka.Origin[string]{Client: options, Topic: topic, Decode: decodeText}
	p, err := origin.Open(t.Context(), 0, position)
	must(t, err)
	t.Cleanup(func() { must(t, p.Close()) })
	return reader{p.(eventtime.Replayable[string]), t}
}

// readWhile reads for as long as more says so. It is given the values so far, and whether the partition has caught up.
func (r reader) readWhile(more func(values []string, caughtUp bool) bool) (values []string, _ error) {
	buffer := make([]string, 64)
	for deadline := time.Now().Add(3 * time.Minute); time.Now().Before(deadline); {
		n, err := r.Read(buffer)
		values = append(values, buffer[:n]...)
		if err != nil && !errors.Is(err, eventtime.ErrPending) {
			return values, err
		}
		if !more(values, n == 0 && err == nil) {
			return values, nil
		}
		if n == 0 {
			time.Sleep(10 * time.Millisecond)
		}
	}
	return values, errors.New("the test gave up")
}

// catchUp returns the values up to where the partition has caught up, after at least some number.
func (r reader) catchUp(least int) []string {
	r.t.Helper()
	values, err := r.readWhile(func(values []string, caughtUp bool) bool { return !caughtUp || len(values) < least })
	must(r.t, err)
	return values
}

// failure returns the error that comes before any record does.
func (r reader) failure() error {
	_, err := r.readWhile(func(values []string, _ bool) bool { return len(values) == 0 })
	return err
}

func TestAnOpenTransactionKeepsAPartitionFromCatchingUp(t *testing.T) {
	kafkatest.Waiting(t, func(c *kafkatest.Cluster) {
		t := c.T
		topic, other := c.NewTopic(1), c.Begin()
		c.Produce(topic, 0, "1")
		c.ProduceWith(other, topic, 0, "aborted")
		c.Produce(topic, 0, "2")
		r, polls := openReader(t, c.Options(), topic, nil), 0
		values, err := r.readWhile(func(values []string, caughtUp bool) bool {
			if caughtUp {
				t.Fatalf("it has caught up with only %q", values)
			}
			polls += len(values)
			return polls < 200
		})
		must(t, errors.Join(err, other.EndTransaction(t.Context(), kgo.TryAbort)))
		requireValues(t, append(values, r.catchUp(0)...), "1", "2")
	})
}

func TestTruncationIsAnError(t *testing.T) {
	c := kafkatest.Start(t)
	topic, link := c.NewTopic(1), c.NewLink()
	c.Produce(topic, 0, "1")
	lose := c.PrepareLoss(topic)
	unharmed := openReader(t, c.Options(), topic, nil)
	unharmed.catchUp(1)
	before := unharmed.Position()
	must(t, unharmed.Close())

	c.Produce(topic, 0, "2", "3")
	running := openReader(t, c.Options(link.Option()), topic, nil)
	running.catchUp(3)
	after := running.Position()
	link.Cut()
	lose()
	requireError(t, openReader(t, c.Options(), topic, after).failure(), eventtime.ErrChanged, "truncated")

	// The log grows back to the length that it had, and then past that.
	c.Produce(topic, 0, "4", "5")
	_, err := openReader(t, c.Options(), topic, after).readWhile(func(_ []string, caughtUp bool) bool { return !caughtUp })
	requireError(t, err, eventtime.ErrChanged, "truncated at offset 1, and had been read to 3")
	c.Produce(topic, 0, "6")
	link.Mend()
	requireError(t, running.failure(), eventtime.ErrChanged, "truncated at offset 1, and had been read to 3")

	replay := openReader(t, c.Options(), topic, before)
	for err = nil; err == nil; {
		_, err = replay.Reread(t.Context(), make([]string, 8), after)
	}
	requireError(t, err, eventtime.ErrChanged, "offset 2 is not the one that was read")
	requireValues(t, openReader(t, c.Options(), topic, before).catchUp(0), "4", "5", "6")
}

// onThrottle is a hook that notes whether a broker has throttled the client.
type onThrottle struct{ atomic.Bool }

func (h *onThrottle) OnBrokerThrottle(kgo.BrokerMetadata, time.Duration, bool) { h.Store(true) }

func TestAQuotaOnlySlowsASource(t *testing.T) {
	kafkatest.Waiting(t, func(c *kafkatest.Cluster) {
		t := c.T
		topic, clientID, throttled := c.NewTopic(1), kafkatest.NewName(), new(onThrottle)
		c.ThrottleFetches(clientID)
		var want []string
		for i := range 20 {
			want = append(want, noise(100_000+i))
			c.Produce(topic, 0, want[i])
		}
		got := openReader(t, c.Options(kgo.ClientID(clientID), kgo.WithHooks(throttled)), topic, nil).catchUp(0)
		if !slices.Equal(got, want) || !throttled.Load() {
			t.Errorf("it read %d records of %d; throttled: %v", len(got), len(want), throttled.Load())
		}
	})
}

func TestASourceWaitsOutAnOutageButNotForEver(t *testing.T) {
	kafkatest.Simulate(t, func(c *kafkatest.Cluster) {
		t := c.T
		topic, link := c.NewTopic(1), c.NewLink()
		r := openReader(t, c.Options(link.Option()), topic, nil)
		r.catchUp(0)
		link.Cut()
		c.Produce(topic, 0, "1")
		time.AfterFunc(45*time.Second, link.Mend)
		values, err := r.readWhile(func(_ []string, caughtUp bool) bool { return caughtUp })
		must(t, err)
		requireValues(t, values) // It is pending during the outage.
		requireValues(t, r.catchUp(1), "1")
		link.Cut()
		requireError(t, r.failure(), nil, "unavailable for 1m")
	})
}

func TestATopicThatIsReplacedWhileItIsReadIsAnError(t *testing.T) {
	kafkatest.Waiting(t, func(c *kafkatest.Cluster) {
		t := c.T
		topic := c.NewTopic(1)
		c.Produce(topic, 0, "1")
		r := openReader(t, c.Options(), topic, nil)
		r.catchUp(1)
		_, err := c.Admin.DeleteTopic(t.Context(), topic)
		must(t, err)
		c.Await(func() bool {
			_, err := c.Admin.CreateTopic(t.Context(), 1, 1, nil, topic)
			return err == nil
		})
		requireError(t, r.failure(), eventtime.ErrChanged, "deleted and made again")
	})
}

// emptyBatch is what compaction leaves of the last batch that it cleans, if it removes all the records.
func emptyBatch(offset int64) []byte {
	const lengthEnd, checksumEnd = 12, 21
	encoded := (&kmsg.RecordBatch{FirstOffset: offset, Magic: 2, ProducerID: -1}).AppendTo(nil)
	binary.BigEndian.PutUint32(encoded[lengthEnd-4:], uint32(len(encoded)-lengthEnd))
	binary.BigEndian.PutUint32(encoded[checksumEnd-4:], crc32.Checksum(encoded[checksumEnd:], crc32.MakeTable(crc32.Castagnoli)))
	return encoded
}

func TestALogThatEndsWithAnEmptyBatchCatchesUp(t *testing.T) {
	kafkatest.Simulate(t, func(c *kafkatest.Cluster) {
		t := c.T
		topic := c.NewTopic(1)
		c.Produce(topic, 0, "compacted away")
		c.Fake.ControlKey(kmsg.Fetch.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
			c.Fake.KeepControl()
			asked := request.(*kmsg.FetchRequest).Topics[0]
			partition := kmsg.NewFetchResponseTopicPartition()
			partition.HighWatermark, partition.LastStableOffset, partition.RecordBatches = 1, 1, emptyBatch(0)
			return &kmsg.FetchResponse{Version: request.GetVersion(), Topics: []kmsg.FetchResponseTopic{
				{Topic: topic, TopicID: asked.TopicID, Partitions: []kmsg.FetchResponseTopicPartition{partition}},
			}}, nil, asked.Partitions[0].FetchOffset == 0
		})
		requireValues(t, openReader(t, c.Options(kgo.DisableFetchSessions()), topic, nil).catchUp(0))
	})
}

// A witness is a sink that asks for every epoch again, and keeps the changes of the last run.
type witness struct {
	changes []string
	last    int64
}

func (w *witness) Open(context.Context, durable.Resume) (durable.Holding, error) {
	w.changes = nil
	return durable.Holding{}, nil
}
func (w *witness) Close() error { return nil }

func (w *witness) Commit(_ context.Context, changes []differential.Update[int64], _ uint64) (_ []byte, err error) {
	for _, u := range changes {
		w.changes = append(w.changes, fmt.Sprint(u.Time.Epoch(), u.Diff, u.Record))
		if u.Record == w.last {
			err = errKilled
		}
	}
	return nil, err
}

// newReplayedJob returns a job that takes no checkpoint, so that each run replays all the others.
func newReplayedJob(t *testing.T, c *kafkatest.Cluster, topic string) (*job, *witness) {
	t.Helper()
	j, w := newJob(t, c, topic), new(witness)
	j.store, j.sink = durable.Options{Every: durable.OnRequest}.In(t.TempDir()), w
	return j, w
}

// runTo runs a job until its witness has some record, and returns all its changes.
func (w *witness) runTo(t *testing.T, j *job, last int64) []string {
	t.Helper()
	w.last = last
	requireError(t, j.run(t.Context(), 1), errKilled, "")
	return w.changes
}

func TestAReplayHasTheRecordsThatCompactionRemoved(t *testing.T) {
	c := kafkatest.Start(t)
	topic := c.NewCompactedTopic()
	j, w := newReplayedJob(t, c, topic)
	j.source.DeadLetters = func(*differential.Collection[eventtime.BadRecord]) {}
	c.Produce(topic, 0, slices.Concat(numbers(0, 7), []string{"bad", "worse"}, numbers(7, 12))...)
	first := w.runTo(t, j, 11)
	c.ProduceTombstone(topic, 0)
	c.Compact(topic, "12")
	second := w.runTo(t, j, 12)
	if len(first) != 12 || len(second) != 13 || !slices.Equal(first, second[:12]) {
		t.Errorf("the first run gave %q, and the second %q", first, second)
	}
}

func TestCopiesAreLoggedOnlyForATopicThatMayBeCompacted(t *testing.T) {
	kafkatest.Simulate(t, func(c *kafkatest.Cluster) {
		t := c.T
		topic, value := c.NewTopic(1), noise(1000)
		logsCopies := func(r reader) bool {
			c.Produce(topic, 0, value)
			_, err := r.readWhile(func(values []string, _ bool) bool { return len(values) == 0 })
			must(t, err)
			return len(r.Position()) > len(value)
		}
		r := openReader(t, c.Options(), topic, nil)
		if logsCopies(r) {
			t.Error("it logs the records of a topic that is not compacted")
		}
		forbidden := c.Fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.DescribeConfigs}, Err: kerr.TopicAuthorizationFailed, Count: -1})
		if !logsCopies(openReader(t, c.Options(), topic, nil)) {
			t.Error("it does not log the records of a topic whose policy it may not read")
		}
		forbidden.Remove()
		r.catchUp(1)
		_, err := c.Admin.AlterTopicConfigs(t.Context(), []kadm.AlterConfig{{Name: "cleanup.policy", Value: new("compact")}}, topic)
		must(t, err)
		time.Sleep(time.Minute)
		if !logsCopies(r) || len(r.Position()) > len(value) {
			t.Error("it does not log, once, the records of a topic that has become compacted")
		}
	})
}

func TestATombstoneIsSkippedUnlessItCanBeDecoded(t *testing.T) {
	c := kafkatest.Start(t)
	topic := c.NewTopic(1)
	c.Produce(topic, 0, "1")
	c.ProduceTombstone(topic, 0)
	c.Produce(topic, 0, "2")
	j, w := newReplayedJob(t, c, topic)
	for range 2 {
		if changes := w.runTo(t, j, 2); len(changes) != 2 {
			t.Errorf("it read %q", changes)
		}
	}
	requireValues(t, openReader(t, c.Options(), topic, nil).catchUp(0), "1", "", "2")
}

func TestAbortedRecordsThatExpireAreNoLoss(t *testing.T) {
	c := kafkatest.Start(t)
	topic := c.NewTopic(1)
	c.Produce(topic, 0, "1")
	r := openReader(t, c.Options(), topic, nil)
	r.catchUp(1)
	checkpoint := r.Position()
	c.Abort(topic, "aborted")
	c.Await(func() bool { return r.catchUp(0) == nil && !slices.Equal(r.Position(), checkpoint) })
	logged := r.Position()
	c.Expire(topic, c.End(topic))
	c.Produce(topic, 0, "2")

	replay := openReader(t, c.Options(), topic, checkpoint)
	_, err := replay.Reread(t.Context(), make([]string, 8), logged)
	requireError(t, err, io.EOF, "")
	requireValues(t, replay.catchUp(0), "2")
}

func TestAQuietJobStoresThatItHasPassedAbortedRecords(t *testing.T) {
	c := kafkatest.Start(t)
	topic, folder, read := c.NewTopic(1), t.TempDir(), make(chan struct{}, 1)
	c.Produce(topic, 0, "1")
	sink := &basket[int64]{full: func([]int64) error {
		read <- struct{}{}
		return nil
	}}
	j := newJob(t, c, topic)
	j.store, j.sink = durable.Options{Every: durable.OnRequest}.In(folder), sink
	ctx, stop := context.WithCancelCause(t.Context())
	defer stop(nil)
	ended := make(chan error, 1)
	go func() { ended <- j.run(ctx, 1) }()
	<-read
	logged := func() uint64 {
		state, err := durable.Inspect(folder)
		must(t, err)
		return state.Logged
	}
	before := logged()
	c.Abort(topic, "-1")
	c.Await(func() bool { return logged() > before })
	stop(errKilled)
	requireError(t, <-ended, errKilled, "")
}

func TestAJobFollowsItsLeaders(t *testing.T) {
	const rounds, each = 6, 50
	c := kafkatest.Start(t)
	in, out := c.NewReplicatedTopic(), c.NewReplicatedTopic()
	j := newJob(t, c, in)
	j.sink = &kafka.Sink[int64]{
		Client: c.Options(), Topic: out, ProgressTopic: c.NewReplicatedTopic("cleanup.policy=compact"),
		Encode: func(u differential.Update[int64]) (_, _ []byte, _ error) {
			return nil, strconv.AppendInt(nil, u.Record, 10), nil
		},
	}
	ctx, stop := context.WithCancelCause(t.Context())
	defer stop(nil)
	ended := make(chan error, 1)
	go func() { ended <- j.run(ctx, 2) }()
	for round := range rounds {
		c.Produce(in, 0, numbers(round*each, (round+1)*each)...)
		switch {
		case round < 3:
			c.MoveLeader(in)
			c.MoveLeader(out)
		case round == 3:
			c.CrashLeader(in, out)
		}
		c.Await(func() bool { return len(ended) > 0 || len(c.Committed(out)) >= (round+1)*each })
	}
	stop(errKilled)
	requireError(t, <-ended, errKilled, "")
	requireValues(t, c.Committed(out), numbers(0, rounds*each)...)
}
