package eventtime

import (
	"reflect"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/internal/record"
	"github.com/gyre-dataflow/gyre/internal/rel"
	"github.com/gyre-dataflow/gyre/internal/temporal"
	"github.com/gyre-dataflow/gyre/timely"
)

// match builds an operator that matches the events of two streams, and returns f of each match. Start gives the operator its logic,
// whose results bear times at most trail before those of the events that cause them. The operator refuses an event that is further
// behind the lesser watermark than its own stream's lateness.
func match[K, A, B, R any](
	left *Stream[differential.Pair[K, A]], right *Stream[differential.Pair[K, B]], name string, trail int64,
	start func(*rel.Keyed) *timely.Stream[temporal.Match], f func(K, Event[A], differential.Maybe[Event[B]]) R,
) (*Stream[R], *Refusals[differential.Pair[K, A]], *Refusals[differential.Pair[K, B]]) {
	lefts, rights := encode(left), encode(right)
	k, joint := newKeyed(name, reflect.TypeFor[R](), lefts, rights)

	var key K
	var first Event[A]
	var second, missing differential.Maybe[Event[B]]
	second.OK = true
	keys, firsts, seconds := newVariable(&key, record.Key), newVariable(&first.Record, record.Value), newVariable(&second.Val.Record, record.Value)
	detacher := detacherOf[change[R]]() // F may reuse the slices in its results.
	results := fuse(start(k), name, func(out []change[R], m *temporal.Match) []change[R] {
		keys.set(m.Key)
		firsts.set(m.First.Val)
		first.At, second.Val.At = m.First.At, m.Second.At
		partner := &missing
		if m.Second.Val != "" {
			seconds.set(m.Second.Val)
			partner = &second
		}
		out = append(out, change[R]{Event[R]{first.At, f(key, first, *partner)}, m.Diff})
		record.DetachLast(detacher, out)
		return out
	})
	return &Stream[R]{changes: results, pace: joint.trailing(trail)}, refusalsOf(left, k, 0, lefts), refusalsOf(right, k, 1, rights)
}
