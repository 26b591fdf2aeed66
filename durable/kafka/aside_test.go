//go:build full || race

package kafka_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/durable"
	"github.com/gyre-dataflow/gyre/durable/kafka"
	"github.com/gyre-dataflow/gyre/eventtime"
	"github.com/gyre-dataflow/gyre/internal/testkit/kafkatest"
	"github.com/gyre-dataflow/gyre/timely"
)

func TestRecordsThatPanicAreNamedByOffsetAndSetAside(t *testing.T) {
	c := kafkatest.Start(t)
	for _, topic := range []string{c.NewTopic(1), c.NewCompactedTopic()} {
		c.Produce(topic, 0, "=1", "no sign", "=0", "=3")
		j, dir := newJob(t, c, topic), t.TempDir()
		sales, letters := &basket[int64]{full: killedBy(-1)}, &basket[eventtime.BadRecord]{full: func([]eventtime.BadRecord) error { return nil }}
		j.sink, j.store, j.source.Batch = sales, durable.In(dir), 1
		j.source.From = kafka.Origin[int64]{Client: c.Options(), Topic: topic, Bounded: true, Decode: func(r *kgo.Record) (int64, error) {
			return int64(strings.Split(string(r.Value), "=")[1][0] - '0'), nil
		}}
		j.source.DeadLetters = func(c *differential.Collection[eventtime.BadRecord]) { durable.Write(c, letters) }
		j.watch = func(events *eventtime.Stream[int64]) { eventtime.Map(events, func(n int64) int64 { return 1 / n }) }

		prefix := fmt.Sprintf("topic %s, partition 0, offset ", topic)
		err := j.run(t.Context(), 2)
		failure, ok := errors.AsType[*timely.Error](err)
		if !ok || len(failure.Positions) != 1 || failure.Positions[0].Place != prefix+"2" {
			t.Fatalf("got %v, want the offset 2", err)
		}
		if err := errors.Join(durable.SetAside(dir, failure.Positions[0].Place), j.run(t.Context(), 3)); err != nil {
			t.Fatal(err)
		}
		if !slices.Equal(sales.records, []int64{1, 3}) || len(letters.records) != 2 {
			t.Fatalf("got %v, and the bad records %v", sales.records, letters.records)
		}
		if got := letters.records[0]; got.Place != prefix+"1" || got.Data != "no sign" || !strings.HasPrefix(got.Reason, "panic in decoding, at aside_test.go:") {
			t.Errorf("the first bad record is %#v", got)
		}
		if got := letters.records[1]; got != (eventtime.BadRecord{Place: prefix + "2", Reason: "it has been set aside", Data: "=0"}) {
			t.Errorf("the second bad record is %#v", got)
		}
	}
}
