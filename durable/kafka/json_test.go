//go:build full || race

package kafka_test

import (
	"errors"
	"io"
	"math"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/durable"
	"github.com/gyre-dataflow/gyre/durable/kafka"
	"github.com/gyre-dataflow/gyre/eventtime"
	"github.com/gyre-dataflow/gyre/internal/testkit/kafkatest"
)

type measurement struct {
	Value float64
	Error differential.Maybe[int64]
}

func TestAValueThatLacksAFieldIsBadUnlessItWasLoggedWithAShortPosition(t *testing.T) {
	c := kafkatest.Start(t)
	origin := kafka.Origin[measurement]{Client: c.Options(), Topic: c.NewTopic(1)}
	c.Produce(origin.Topic, 0, `{"Valeu":1}`)
	open := func() eventtime.Replayable[measurement] {
		p, err := origin.Open(t.Context(), 0, nil)
		must(t, err)
		t.Cleanup(func() { must(t, p.Close()) })
		return p.(eventtime.Replayable[measurement])
	}
	p, records := open(), make([]measurement, 2)
	var err error
	c.Await(func() bool {
		_, err = p.Read(records)
		return !errors.Is(err, eventtime.ErrPending)
	})
	if _, bad := errors.AsType[*eventtime.BadRecord](err); !bad {
		t.Errorf("got the error %v, want a bad record", err)
	}
	const shortSize = 32
	if n, err := open().Reread(t.Context(), records, p.Position()[:shortSize]); n != 1 || !errors.Is(err, io.EOF) {
		t.Errorf("a replay gave %d records and %v", n, err)
	}
}

func TestASinkWritesJSONAsItsJobBegan(t *testing.T) {
	c := kafkatest.Start(t)
	topic, progress := c.NewTopic(1), c.NewTopic(1, "cleanup.policy=compact")
	versionless := &kgo.Record{Topic: progress, Key: []byte("gyre-" + topic + " old"), Value: []byte("1")}
	must(t, c.Connect().ProduceSync(t.Context(), versionless).FirstErr())
	for _, job := range []string{"old", "old", "new", "new"} {
		s := &kafka.Sink[measurement]{Client: c.Options(), Topic: topic, ProgressTopic: progress}
		has, err := s.Open(t.Context(), durable.Resume{Job: job})
		must(t, err)
		_, err = s.Commit(t.Context(), []differential.Update[measurement]{{Record: measurement{Value: math.NaN()}, Diff: 1}}, has.Next+1)
		must(t, errors.Join(err, s.Close()))
	}
	const (
		first  = `{"epoch":0,"diff":1,"record":{"Value":"NaN","Error":{"OK":false,"Val":0}}}`
		second = `{"epoch":0,"diff":1,"record":{"Value":"NaN","Error":null}}`
	)
	requireValues(t, c.Committed(topic), first, first, second, second)
}
