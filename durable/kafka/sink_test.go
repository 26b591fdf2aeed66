//go:build full || race

package kafka_test

import (
	"context"
	"encoding/base64"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"go.uber.org/goleak"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/durable"
	"github.com/gyre-dataflow/gyre/durable/kafka"
	"github.com/gyre-dataflow/gyre/internal/testkit/kafkatest"
	"github.com/gyre-dataflow/gyre/timely"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func requireError(t *testing.T, err, cause error, words string) {
	t.Helper()
	if err == nil || cause != nil && !errors.Is(err, cause) || !strings.Contains(err.Error(), words) {
		t.Fatalf("got the error %v; want %v, with %q", err, cause, words)
	}
}

func requireValues(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("got %q, want %q", got, want)
	}
}

// A wordSink writes its records as they are.
type wordSink struct{ *kafka.Sink[string] }

func newWordSink(c *kafkatest.Cluster, topic, progress string, options ...kgo.Opt) wordSink {
	return wordSink{&kafka.Sink[string]{
		Client: c.Options(options...), Topic: topic, ProgressTopic: progress,
		Encode: func(u differential.Update[string]) (_, _ []byte, _ error) { return nil, []byte(u.Record), nil },
	}}
}

func (s wordSink) open(t *testing.T, from durable.Resume) (next uint64) {
	t.Helper()
	has, err := s.Open(t.Context(), from)
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return has.Next
}

func (s wordSink) commit(ctx context.Context, epoch uint64, words ...string) error {
	var changes []differential.Update[string]
	for _, word := range words {
		changes = append(changes, differential.Update[string]{Record: word, Time: timely.Time{epoch}, Diff: 1})
	}
	_, err := s.Commit(ctx, changes, epoch+1)
	return err
}

func TestAStaleJobCannotWrite(t *testing.T) {
	c, topic, progress := kafkatest.Start(t), kafkatest.NewName(), kafkatest.NewName()
	stale, later := newWordSink(c, topic, progress), newWordSink(c, topic, progress)
	stale.open(t, durable.Resume{Job: "j", Fresh: true})
	must(t, stale.commit(t.Context(), 0, "a"))
	if next := later.open(t, durable.Resume{Job: "j"}); next != 1 {
		t.Errorf("it resumes at %d", next)
	}
	requireError(t, stale.commit(t.Context(), 1, "stale"), kafka.ErrFenced, topic)
	requireError(t, stale.commit(t.Context(), 1, "stale again"), kafka.ErrFenced, topic)
	must(t, later.commit(t.Context(), 1, "b"))
	requireValues(t, c.Committed(topic), "a", "b")
}

func TestASinkResumesBesideAnotherWhoseTransactionIsOpen(t *testing.T) {
	kafkatest.Waiting(t, func(c *kafkatest.Cluster) {
		t := c.T
		topic, progress := kafkatest.NewName(), kafkatest.NewName()
		s := newWordSink(c, topic, progress)
		s.open(t, durable.Resume{Job: "j", Fresh: true})
		must(t, s.commit(t.Context(), 1, "one"))
		other := c.Begin()
		c.ProduceWith(other, progress, 0, "7")
		must(t, s.commit(t.Context(), 2, "two"))

		// A run dies after it has written its progress, and before it commits.
		dead := c.Connect(kgo.TransactionalID("gyre-" + topic))
		must(t, dead.BeginTransaction())
		must(t, dead.ProduceSync(t.Context(), &kgo.Record{Topic: progress, Key: []byte("gyre-" + topic + " j"), Value: []byte("9")}).FirstErr())
		for range 2 { // The second finds a commit marker of the same producer after the abort marker.
			if next := newWordSink(c, topic, progress).open(t, durable.Resume{Job: "j"}); next != 3 {
				t.Errorf("it resumes at %d, want 3", next)
			}
		}
		must(t, other.EndTransaction(t.Context(), kgo.TryCommit)) // This fails if the sink waited for it to time out.
	})
}

func TestARecordThatIsRefusedAbortsItsEpoch(t *testing.T) {
	c, progress := kafkatest.Start(t), kafkatest.NewName()
	topic := c.NewTopic(1, "max.message.bytes=5000")
	s := newWordSink(c, topic, progress)
	s.open(t, durable.Resume{Job: "j", Fresh: true})
	must(t, s.commit(t.Context(), 0, "a"))
	requireError(t, s.commit(t.Context(), 1, "small", noise(20_000)), kerr.MessageTooLarge, "a record of 20000 bytes")
	requireValues(t, c.Committed(topic), "a")
	if next := newWordSink(c, topic, progress).open(t, durable.Resume{Job: "j"}); next != 1 {
		t.Errorf("it resumes at %d", next)
	}
}

// noise returns text that compresses badly.
func noise(size int) string {
	random := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(size), byte(size >> 8)}).Read(random) // It never fails.
	return base64.StdEncoding.EncodeToString(random)[:size]
}

func TestBatchesFitTheTopicsLimit(t *testing.T) {
	c := kafkatest.Start(t)
	many := []string{noise(4800)}
	for size := range 400 {
		many = append(many, noise(100+size))
	}
	for limit, words := range map[string][]string{"5000": many, "3000000": {"small", noise(2_000_000)}} {
		topic := c.NewTopic(1, "max.message.bytes="+limit)
		s := newWordSink(c, topic, kafkatest.NewName())
		s.open(t, durable.Resume{Job: "j", Fresh: true})
		must(t, s.commit(t.Context(), 0, words...))
		if got := c.Committed(topic); !slices.Equal(got, words) {
			t.Errorf("under a limit of %s the topic has %d records, want %d", limit, len(got), len(words))
		}
	}
}

func TestEncodeMayReuseItsBuffer(t *testing.T) {
	c, topic := kafkatest.Start(t), kafkatest.NewName()
	s, buffer := newWordSink(c, topic, kafkatest.NewName()), make([]byte, 0, 8)
	s.Encode = func(u differential.Update[string]) (_, _ []byte, _ error) {
		return nil, append(buffer, u.Record...), nil
	}
	s.open(t, durable.Resume{Job: "j", Fresh: true})
	must(t, s.commit(t.Context(), 0, "a", "b", "c"))
	requireValues(t, c.Committed(topic), "a", "b", "c")
}

func TestAProgressTopicThatRetentionCanEmptyIsRefused(t *testing.T) {
	c := kafkatest.Start(t)
	for _, policy := range []string{"cleanup.policy=delete", "cleanup.policy=compact,delete"} {
		s := newWordSink(c, kafkatest.NewName(), c.NewTopic(1, policy))
		_, err := s.Open(t.Context(), durable.Resume{Job: "j", Fresh: true})
		requireError(t, err, nil, s.ProgressTopic+" has "+policy)
	}
	newWordSink(c, kafkatest.NewName(), c.NewTopic(1, "cleanup.policy=compact")).open(t, durable.Resume{Job: "j"})
}

func TestATopicOrItsProgressThatIsLostIsAnError(t *testing.T) {
	c, topic, progress := kafkatest.Start(t), kafkatest.NewName(), kafkatest.NewName()
	s := newWordSink(c, topic, progress)
	s.open(t, durable.Resume{Job: "j", Fresh: true})
	receipt, err := s.Commit(t.Context(), []differential.Update[string]{{Record: "a", Diff: 1}}, 5)
	must(t, err)
	_, err = newWordSink(c, topic, kafkatest.NewName()).Open(t.Context(), durable.Resume{Job: "j", Epoch: 5, Receipt: receipt})
	requireError(t, err, nil, "knows only of those before 0")

	_, err = c.Admin.DeleteTopic(t.Context(), topic)
	must(t, err)
	c.Await(func() bool {
		again := newWordSink(c, topic, progress)
		if _, err = again.Open(t.Context(), durable.Resume{Job: "j", Epoch: 5, Receipt: receipt}); err == nil {
			must(t, again.Close()) // The broker has yet to hear.
		}
		return err != nil && strings.Contains(err.Error(), "deleted and made again")
	})
}
