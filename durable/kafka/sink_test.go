//go:build full || race

package kafka_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"go.uber.org/goleak"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/durable"
	"github.com/gyre-dataflow/gyre/durable/kafka"
	"github.com/gyre-dataflow/gyre/internal/kafkatest"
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

func newWordSink(c *kafkatest.Cluster, topic, progress string) wordSink {
	return wordSink{&kafka.Sink[string]{
		Client: c.Options(), Topic: topic, ProgressTopic: progress,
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

func TestASinkWaitsForAnotherThatHidesItsLastCommit(t *testing.T) {
	c, topic, progress := kafkatest.Start(t), kafkatest.NewName(), kafkatest.NewName()
	x := newWordSink(c, topic, progress)
	x.open(t, durable.Resume{Job: "j", Fresh: true})
	must(t, x.commit(t.Context(), 1, "one"))
	y := c.Begin()
	c.ProduceWith(y, progress, 0, "7")
	must(t, x.commit(t.Context(), 2, "two"))

	resumed := make(chan string, 1)
	go func() {
		again := newWordSink(c, topic, progress)
		has, err := again.Open(t.Context(), durable.Resume{Job: "j"})
		resumed <- fmt.Sprint(has.Next, errors.Join(err, again.Close()))
	}()
	select {
	case got := <-resumed:
		t.Fatalf("it did not wait, and got %s", got)
	case <-time.After(time.Second):
	}
	if must(t, y.EndTransaction(t.Context(), kgo.TryAbort)); <-resumed != "3 <nil>" {
		t.Error("it does not resume at 3")
	}
}

func TestARecordThatIsRefusedAbortsItsEpoch(t *testing.T) {
	c, topic, progress := kafkatest.Start(t), kafkatest.NewName(), kafkatest.NewName()
	s := newWordSink(c, topic, progress)
	s.open(t, durable.Resume{Job: "j", Fresh: true})
	must(t, s.commit(t.Context(), 0, "a"))
	requireError(t, s.commit(t.Context(), 1, "small", strings.Repeat("large", 1<<19)), nil, "MESSAGE_TOO_LARGE")
	if next := newWordSink(c, topic, progress).open(t, durable.Resume{Job: "j"}); next != 1 {
		t.Errorf("it resumes at %d", next)
	}
	requireValues(t, c.Committed(topic), "a")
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
