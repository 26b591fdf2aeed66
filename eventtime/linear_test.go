package eventtime_test

import (
	"io"
	"slices"
	"testing"

	"github.com/gyre-dataflow/gyre/eventtime"
)

func TestAFunctionMayReuseItsBuffer(t *testing.T) {
	var buffer []byte
	spell := func(n int) []byte {
		buffer = append(buffer[:0], byte('a'+n))
		return buffer
	}
	script := []epoch{{updates: []update{event("k", 1, 0), event("k", 1, 1), event("k", 1, 2), event("k", 1, 9).right()}}}
	for name, build := range map[string]func(*bench) *eventtime.Stream[[]byte]{
		"Map": func(b *bench) *eventtime.Stream[[]byte] {
			return eventtime.Map(b.left, func(k keyed) []byte { return spell(k.Val) })
		},
		"FlatMap": func(b *bench) *eventtime.Stream[[]byte] {
			return eventtime.FlatMap(b.left, func(k keyed, emit func([]byte)) { emit(spell(k.Val)) })
		},
		"Join": func(b *bench) *eventtime.Stream[[]byte] {
			joined, _, _ := eventtime.Join(b.left, b.right, eventtime.Interval{}, func(_ string, a, _ eventtime.Event[int]) []byte { return spell(a.Record) })
			return joined
		},
		"Funcs": func(b *bench) *eventtime.Stream[[]byte] {
			next := 0
			events, _ := eventtime.Read(eventtime.NewReader(b.Scope, nil, 0), eventtime.Source[[]byte]{
				Policy: eventtime.Policy[[]byte]{Time: func([]byte) int64 { return 0 }},
				From: eventtime.Funcs(func(dst [][]byte) (int, error) {
					if next == 3 {
						return 0, io.EOF
					}
					dst[0] = spell(next)
					next++
					return 1, nil
				}),
			})
			return events
		},
	} {
		var kept [][]byte
		lab{}.run(t, script, func(b *bench) {
			build(b).Inspect(func(e eventtime.Event[[]byte], _ int64) { kept = append(kept, e.Record) })
		})
		if got := slices.Concat(kept...); string(slices.Sorted(slices.Values(got))) != "abc" {
			t.Errorf("%s gave %q", name, kept)
		}
	}
}
