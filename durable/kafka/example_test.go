//go:build full || race

package kafka_test

import (
	"context"
	"fmt"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/gyre-dataflow/gyre/durable"
	"github.com/gyre-dataflow/gyre/durable/kafka"
	"github.com/gyre-dataflow/gyre/eventtime"
	"github.com/gyre-dataflow/gyre/timely"
)

// This job copies one topic into another exactly once, however often it is killed. It needs a broker, so it is only compiled.
func Example() {
	type click struct {
		Page string
		At   int64
	}
	policy := eventtime.Policy[click]{Time: func(c click) int64 { return c.At }}
	err := timely.Run(context.Background(), timely.Config{Store: durable.In("state")}, func(w *timely.Worker) error {
		w.Dataflow(func(s *timely.Scope) {
			reader := eventtime.NewReader(s, nil, 0)
			brokers := []kgo.Opt{kgo.SeedBrokers("broker:9092")}
			source := eventtime.Source[click]{Policy: policy, From: kafka.Origin[click]{Client: brokers, Topic: "clicks"}}
			clicks, _ := eventtime.Read(reader, source)
			durable.Write(eventtime.ToCollection(clicks), &kafka.Sink[click]{Client: brokers, Topic: "copies"})
		})
		return nil
	})
	fmt.Println(err)
}
