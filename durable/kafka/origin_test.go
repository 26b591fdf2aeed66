//go:build full || race

package kafka_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/plain"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/durable"
	"github.com/gyre-dataflow/gyre/durable/kafka"
	"github.com/gyre-dataflow/gyre/eventtime"
	"github.com/gyre-dataflow/gyre/internal/testkit/kafkatest"
	"github.com/gyre-dataflow/gyre/timely"
)

var errKilled = errors.New("killed")

// A job reads a topic of times into a sink.
type job struct {
	source eventtime.Source[int64]
	store  *timely.Store
	sink   durable.Sink[int64]
	// watch, if not nil, is shown the events.
	watch func(*eventtime.Stream[int64])
}

func newJob(t *testing.T, c *kafkatest.Cluster, topic string) *job {
	t.Helper()
	return &job{store: durable.Options{Every: 20 * time.Millisecond}.In(t.TempDir()), source: eventtime.Source[int64]{
		Policy: eventtime.Policy[int64]{Time: func(t int64) int64 { return t }}, From: kafka.Origin[int64]{Client: c.Options(), Topic: topic}, Batch: 5,
	}}
}

func (j *job) run(ctx context.Context, workers int) error {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Minute)
	defer cancel()
	return timely.Run(ctx, timely.Config{Workers: workers, Store: j.store}, func(w *timely.Worker) error {
		w.Dataflow(func(s *timely.Scope) {
			events, _ := eventtime.Read(eventtime.NewReader(s, nil, 0), j.source)
			durable.Write(eventtime.ToCollection(events), j.sink)
			if j.watch != nil {
				j.watch(events)
			}
		})
		return nil
	})
}

// A basket is a sink that calls full with all that it has, and fails if that does.
type basket[T any] struct {
	records []T
	next    uint64
	full    func([]T) error
}

func (b *basket[T]) Open(context.Context, durable.Resume) (durable.Holding, error) {
	return durable.Holding{Next: b.next}, nil
}
func (b *basket[T]) Close() error { return nil }

func (b *basket[T]) Commit(_ context.Context, changes []differential.Update[T], next uint64) ([]byte, error) {
	for _, u := range changes {
		b.records = append(b.records, slices.Repeat([]T{u.Record}, int(u.Diff))...)
	}
	b.next = next
	return nil, b.full(b.records)
}

func killedBy(last int64) func([]int64) error {
	return func(records []int64) error {
		if slices.Contains(records, last) {
			return errKilled
		}
		return nil
	}
}

// A saboteur kills its run just before or just after a random commit, or after the one that completes the output.
type saboteur struct {
	durable.Sink[int64]
	rng     *rand.Rand
	missing map[int64]bool
}

func (s saboteur) Commit(ctx context.Context, changes []differential.Update[int64], next uint64) ([]byte, error) {
	fate := s.rng.IntN(5)
	if fate == 0 {
		return nil, errKilled
	}
	receipt, err := s.Sink.Commit(ctx, changes, next)
	for _, u := range changes {
		delete(s.missing, u.Record)
	}
	if err == nil && (fate == 1 || len(s.missing) == 0) {
		err = errKilled
	}
	return receipt, err
}

func TestEachRecordPassesOnceAcrossKills(t *testing.T) {
	const records = 900
	c, rng := kafkatest.Start(t), rand.New(rand.NewPCG(1, 1))
	in, out := c.NewTopic(3), kafkatest.NewName()
	sink := saboteur{&kafka.Sink[int64]{Client: c.Options(), Topic: out, ProgressTopic: kafkatest.NewName()}, rng, map[int64]bool{}}
	j, kills := newJob(t, c, in), 0
	j.sink = sink
	for sent := int64(0); sent < records; {
		for range 3 {
			var values []string
			for ; len(values) < 30; sent++ {
				values, sink.missing[sent] = append(values, fmt.Sprint(sent)), true
			}
			c.Produce(in, rng.Int32N(3), values...)
		}
		for ; len(sink.missing) > 0; kills++ {
			requireError(t, j.run(t.Context(), 1+rng.IntN(4)), errKilled, "")
		}
	}
	var got []int64
	for _, value := range c.Committed(out) {
		var epoch, record int64
		_, err := fmt.Sscanf(value, `{"epoch":%d,"diff":1,"record":%d}`, &epoch, &record)
		must(t, err)
		got = append(got, record)
	}
	slices.Sort(got)
	if len(got) != records || len(slices.Compact(got)) != records {
		t.Errorf("after %d kills a consumer has %d records, want %d different ones", kills, len(got), records)
	}
}

func TestOnlyCommittedRecordsAreReadAndGapsStallNothing(t *testing.T) {
	c := kafkatest.Start(t)
	topic, sink := c.NewTopic(1), &basket[int64]{}
	j := newJob(t, c, topic)
	j.sink = sink
	transact := func(outcome kgo.TransactionEndTry, values ...string) {
		producer := c.Begin()
		c.ProduceWith(producer, topic, 0, values...)
		must(t, producer.EndTransaction(t.Context(), outcome))
	}
	for last := int64(1); last <= 3; last++ {
		transact(kgo.TryAbort, "-1", "-2")
		transact(kgo.TryCommit, fmt.Sprint(last))
		transact(kgo.TryAbort, "-3")
		open := c.Begin()
		c.ProduceWith(open, topic, 0, "-4")
		sink.full = killedBy(last)
		requireError(t, j.run(t.Context(), 1), errKilled, "")
		must(t, open.EndTransaction(t.Context(), kgo.TryAbort))
	}
	if !slices.Equal(sink.records, []int64{1, 2, 3}) {
		t.Errorf("it read %v", sink.records)
	}
}

func TestANewPartitionIsNoticed(t *testing.T) {
	c := kafkatest.Start(t)
	topic, started := c.NewTopic(1), make(chan struct{}, 1)
	c.Produce(topic, 0, "1")
	j, ended := newJob(t, c, topic), make(chan error)
	j.sink = &basket[int64]{full: func(records []int64) error {
		if len(records) == 1 {
			started <- struct{}{}
		}
		return killedBy(2)(records)
	}}
	go func() { ended <- j.run(t.Context(), 2) }()
	<-started
	_, err := c.Admin.UpdatePartitions(t.Context(), 2, topic)
	must(t, err)
	c.Await(func() bool {
		return c.Connect().ProduceSync(t.Context(), &kgo.Record{Topic: topic, Partition: 1, Value: []byte("2")}).FirstErr() == nil
	})
	requireError(t, <-ended, errKilled, "")
}

func TestEachPartitionHasAWatermarkAndIsIdleOnlyOnceItHasCaughtUp(t *testing.T) {
	c := kafkatest.Start(t)
	topic := c.NewTopic(3)
	var slow []string
	for i := range 200 {
		slow = append(slow, strconv.Itoa(i))
	}
	c.Produce(topic, 0, "1000")
	c.Produce(topic, 1, slow...)
	ctx, stop := context.WithCancelCause(t.Context())
	defer stop(nil)
	var refused atomic.Int64
	j := newJob(t, c, topic)
	j.sink, j.source.IdleAfter = &basket[int64]{full: killedBy(-1)}, time.Nanosecond
	j.watch = func(events *eventtime.Stream[int64]) {
		sorted, refusals := eventtime.Reorder(eventtime.KeyBy(events, func(int64) int { return 0 }))
		refusals.Events().Inspect(func(differential.Update[eventtime.Event[differential.Pair[int, int64]]]) { refused.Add(1) })
		sorted.Watermarks().Inspect(func(_ timely.Time, watermark int64) {
			if watermark == 1000 {
				stop(errKilled)
			}
		})
	}
	requireError(t, j.run(ctx, 2), errKilled, "")
	if refused.Load() > 0 {
		t.Errorf("%d events were late", refused.Load())
	}
}

func TestABadRecordStopsTheJobOrIsADeadLetter(t *testing.T) {
	c := kafkatest.Start(t)
	topic := c.NewTopic(2)
	c.Produce(topic, 1, "1", "soon", "", "2")
	j := newJob(t, c, topic)
	j.sink = &basket[int64]{full: killedBy(-1)}
	requireError(t, j.run(t.Context(), 2), nil, "topic "+topic+", partition 1, offset 1: not one whole JSON value")

	letters := &basket[eventtime.BadRecord]{full: func(all []eventtime.BadRecord) error { return killedBy(2)([]int64{int64(len(all))}) }}
	j = newJob(t, c, topic)
	j.sink, j.source.DeadLetters = &basket[int64]{full: killedBy(-1)}, func(c *differential.Collection[eventtime.BadRecord]) { durable.Write(c, letters) }
	requireError(t, j.run(t.Context(), 2), errKilled, "")
	requireValues(t, []string{letters.records[0].Data, letters.records[1].Reason}, "soon", "the record has no value")
}

func TestOffsetsThatAreLostAreAnError(t *testing.T) {
	c := kafkatest.Start(t)
	for _, every := range []time.Duration{1, durable.OnRequest} {
		topic := c.NewTopic(1)
		j := newJob(t, c, topic)
		j.store, j.source.Batch, j.sink = durable.Options{Every: every}.In(t.TempDir()), 1, &basket[int64]{full: killedBy(1)}
		c.Produce(topic, 0, append(slices.Repeat([]string{"0"}, 99), "1")...)
		requireError(t, j.run(t.Context(), 1), errKilled, "")
		c.Produce(topic, 0, "2", "3")
		c.Expire(topic, 101)
		requireError(t, j.run(t.Context(), 1), kafka.ErrOffsetsLost, "topic "+topic+", partition 0")
	}
}

func TestABoundedOriginEndsWhereTheTopicDid(t *testing.T) {
	c := kafkatest.Start(t)
	topic := c.NewTopic(2)
	c.Produce(topic, 0, "1", "2")
	c.Abort(topic, "-1")
	origin := kafka.Origin[string]{Client: c.Options(), Topic: topic, Decode: decodeText, Bounded: true}
	p, err := origin.Open(t.Context(), 0, nil)
	must(t, err)
	defer func() { must(t, p.Close()) }()
	c.Produce(topic, 0, "3")
	values, err := reader{p.(eventtime.Replayable[string]), t}.readWhile(func([]string, bool) bool { return true })
	requireError(t, err, io.EOF, "")
	requireValues(t, values, "1", "2")

	j, w := newReplayedJob(t, c, topic)
	j.source.From = kafka.Origin[int64]{Client: c.Options(), Topic: topic, Bounded: true}
	for range 2 {
		must(t, j.run(t.Context(), 2))
		if len(w.changes) != 3 {
			t.Errorf("a job read %q", w.changes)
		}
	}
}

// The fixture is a job in format 1, with the fake cluster that it ran on. Its log has positions without leader epochs, and counts a tombstone as a dead letter.
func TestAFolderWithoutLeaderEpochsResumes(t *testing.T) {
	folder := t.TempDir()
	must(t, os.CopyFS(folder, os.DirFS("testdata/short-positions")))
	c := kafkatest.StartFakeIn(t, filepath.Join(folder, "cluster"))
	j, w := newReplayedJob(t, c, "in")
	j.store = durable.Options{Every: durable.OnRequest}.In(filepath.Join(folder, "state"))
	j.source.DeadLetters = func(*differential.Collection[eventtime.BadRecord]) {}
	logged, err := os.ReadFile(filepath.Join(folder, "changes"))
	must(t, err)
	want := strings.Split(string(logged), "\n")
	for _, last := range []int64{20, 21} { // The second run replays positions of both forms.
		c.Produce("in", 0, fmt.Sprint(last))
		got := w.runTo(t, j, last)
		requireValues(t, got[:len(got)-1], want...)
		want = got
	}
}

func TestAMissingTopicIsAnError(t *testing.T) {
	j := newJob(t, kafkatest.Start(t), "no-such-topic")
	j.sink = new(basket[int64])
	requireError(t, j.run(t.Context(), 1), nil, "topic no-such-topic: UNKNOWN_TOPIC")
}

func TestTheClientsOptionsCarryTLSAndSASL(t *testing.T) {
	server, client := certificates(t)
	fake, err := kfake.NewCluster(kfake.TLS(server), kfake.EnableSASL(), kfake.Superuser("PLAIN", "gyre", "secret"), kfake.SeedTopics(1, "times"))
	must(t, err)
	defer fake.Close()
	as := func(password string) []kgo.Opt {
		return []kgo.Opt{kgo.SeedBrokers(fake.ListenAddrs()...), kgo.DialTLSConfig(client), kgo.SASL(plain.Auth{User: "gyre", Pass: password}.AsMechanism()), kgo.RequestRetries(0)}
	}
	sink := wordSink{&kafka.Sink[string]{Client: as("secret"), Topic: "times"}}
	sink.open(t, durable.Resume{Job: "j", Fresh: true})
	must(t, sink.commit(t.Context(), 4, "tea"))

	type change struct{ Epoch int64 }
	from := kafka.Origin[change]{Client: as("secret"), Topic: "times"}
	p, err := from.Open(t.Context(), 0, nil)
	must(t, err)
	defer func() { must(t, p.Close()) }()
	got := make([]change, 1)
	for n := 0; n == 0; time.Sleep(time.Millisecond) {
		if n, err = p.Read(got); !errors.Is(err, eventtime.ErrPending) {
			must(t, err)
		}
	}
	from.Client = as("wrong")
	if _, _, err := from.Partitions(t.Context()); err == nil || got[0].Epoch != 4 {
		t.Errorf("it read %v, and a wrong password gives %v", got, err)
	}
}

// certificates borrows those that package httptest has for loopback.
func certificates(t *testing.T) (server, client *tls.Config) {
	t.Helper()
	s := httptest.NewTLSServer(nil)
	defer s.Close()
	roots := x509.NewCertPool()
	roots.AddCert(s.Certificate())
	return &tls.Config{Certificates: s.TLS.Certificates}, &tls.Config{RootCAs: roots}
}
