package timely_test

import (
	"context"
	"slices"
	"testing"

	"github.com/gyre-dataflow/gyre/timely"
	"github.com/gyre-dataflow/gyre/timely/timelytest"
)

func TestABufferMayBeReusedBetweenRecords(t *testing.T) {
	fill := func(use func([]byte)) {
		buffer := make([]byte, 1)
		for _, buffer[0] = range []byte("abc") {
			use(buffer)
		}
	}
	type stream = *timely.Stream[[]byte]
	for name, source := range map[string]func(*timely.Scope) stream{
		"Send": func(s *timely.Scope) stream {
			in := timely.NewInput[[]byte](s)
			fill(func(b []byte) { in.Send(b) })
			return in.Stream()
		},
		"FromSeq": func(s *timely.Scope) stream {
			return timely.FromSeq(s, func(yield func([]byte) bool) { fill(func(b []byte) { yield(b) }) })
		},
		"Produce": func(s *timely.Scope) stream {
			return timely.Produce(s, func(_ context.Context, p *timely.Producer[[]byte]) (err error) {
				fill(func(b []byte) { err = p.Send(b) })
				return err
			})
		},
		"FlatMap": func(s *timely.Scope) stream {
			return timely.FlatMap(timely.FromSeq(s, slices.Values([]int{0})), func(_ int, emit func([]byte)) { fill(emit) })
		},
		"Map": func(s *timely.Scope) stream {
			var buffer []byte
			return timely.Map(timely.FromSeq(s, slices.Values([]int{'a', 'b', 'c'})), func(n int) []byte {
				buffer = append(buffer[:0], byte(n))
				return buffer
			})
		},
	} {
		var got [][]byte
		err := timely.Run(t.Context(), timely.Config{Workers: 1}, func(w *timely.Worker) error {
			w.Dataflow(func(s *timely.Scope) { source(s).Inspect(func(_ timely.Time, b []byte) { got = append(got, b) }) })
			return nil
		})
		if text := string(slices.Concat(got...)); err != nil || text != "abc" {
			t.Errorf("%s: got %q, %v", name, text, err)
		}
	}
}

func TestTheSimulatorSpoilsAMessageThatAnOperatorKeeps(t *testing.T) {
	var kept [][]int
	err := timelytest.Run(t.Context(), timelytest.Config{Peers: 1}, func(w *timely.Worker) error {
		w.Dataflow(func(s *timely.Scope) {
			numbers := timely.FromSeq(s, slices.Values([]int{7}))
			timely.Fuse(numbers, "Keep", func(_ timely.Stamp, data []int, _ func([]int)) { kept = append(kept, data) })
			timely.Sink(numbers, "Keep", func(in *timely.Inlet[int]) func() {
				return func() {
					for _, data := range in.Messages() {
						kept = append(kept, data)
					}
				}
			})
		})
		return nil
	})
	if got := slices.Concat(kept...); err != nil || !slices.Equal(got, []int{0, 0}) {
		t.Errorf("the operators still have %v, %v", got, err)
	}
}
