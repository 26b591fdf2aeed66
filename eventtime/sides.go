package eventtime

import (
	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/internal/record"
	"github.com/gyre-dataflow/gyre/timely"
)

// either is a value of one of an operator's two inputs.
type either[A, B any] struct {
	isRight bool
	left    A
	right   B
}

// meeting is a key's turn at an operator with two inputs. The changes that it has accepted are sorted.
type meeting[K, A, B, R any] struct {
	*visit[K, either[A, B], R]
	lefts      []change[A]
	rights     []change[B]
	leftOrder  *order[A]
	rightOrder *order[B]
	detacher   *record.Detacher // of the results
	result     [1]R             // scratch
	// The program claims the refusals of each input separately.
	leftClaimed, rightClaimed bool
}

// meetByKey is [byKey] for two streams. It refuses an event that is further behind the lesser watermark than its own stream's
// lateness. The logic's results must bear times at most trail before those of the events that cause them.
func meetByKey[K, A, B any, S keyState[S], R any](
	left *Stream[differential.Pair[K, A]], right *Stream[differential.Pair[K, B]], name, settings string, trail int64,
	logic func(*meeting[K, A, B, R], *S) (stays bool),
) (*Stream[R], *Refusals[differential.Pair[K, A]], *Refusals[differential.Pair[K, B]]) {
	type pair = differential.Pair[K, either[A, B]]
	lefts := mapWith(left, func(p differential.Pair[K, A]) pair { return pair{Key: p.Key, Val: either[A, B]{left: p.Val}} }, nil)
	rights := mapWith(right, func(p differential.Pair[K, B]) pair {
		return pair{Key: p.Key, Val: either[A, B]{isRight: true, right: p.Val}}
	}, nil)
	both := &Stream[pair]{changes: lefts.changes.Concat(rights.changes), pace: slowest(name, left.pace, right.pace)}

	m := &meeting[K, A, B, R]{leftOrder: newOrder[A](), rightOrder: newOrder[B](), detacher: detacherOf[R]()}
	results, refusals := byKey(timely.NewOperator(both.changes.Scope(), name), both, settings, nil, func(v *visit[K, either[A, B], R], state *S) bool {
		m.begin(v, left.lateness, right.lateness)
		return logic(m, state)
	})
	return &Stream[R]{changes: results, pace: both.trailing(trail)},
		&Refusals[differential.Pair[K, A]]{left.changes, sideOf(refusals.refused, func(e *either[A, B]) (A, bool) { return e.left, !e.isRight }), &m.leftClaimed},
		&Refusals[differential.Pair[K, B]]{right.changes, sideOf(refusals.refused, func(e *either[A, B]) (B, bool) { return e.right, e.isRight }), &m.rightClaimed}
}

func (m *meeting[K, A, B, R]) begin(v *visit[K, either[A, B], R], leftLateness, rightLateness int64) {
	leftHorizon, rightHorizon := before(v.from, leftLateness), before(v.from, rightLateness)
	m.visit, m.lefts, m.rights = v, m.lefts[:0], m.rights[:0]
	for i := range v.changes {
		switch c := &v.changes[i]; {
		case c.Record.isRight && c.At >= rightHorizon:
			m.rights = append(m.rights, change[B]{Event[B]{c.At, c.Record.right}, c.diff})
		case !c.Record.isRight && c.At >= leftHorizon:
			m.lefts = append(m.lefts, change[A]{Event[A]{c.At, c.Record.left}, c.diff})
		case c.Record.isRight && !m.rightClaimed:
			m.fail(refusalError(withKey(v.key, &change[B]{Event[B]{c.At, c.Record.right}, c.diff}), "of the second input "+tooLate(v.from, rightLateness, v.cause)))
		case !c.Record.isRight && !m.leftClaimed:
			m.fail(refusalError(withKey(v.key, &change[A]{Event[A]{c.At, c.Record.left}, c.diff}), "of the first input "+tooLate(v.from, leftLateness, v.cause)))
		default:
			v.refuser.divert(withKey(v.key, c))
		}
	}
	m.leftOrder.sort(m.lefts)
	m.rightOrder.sort(m.rights)
}

// emit copies the slices in a result, since the program's function may reuse them for the next.
func (m *meeting[K, A, B, R]) emit(at int64, result R, diff int64) {
	if m.detacher != nil {
		m.result[0] = result
		record.DetachLast(m.detacher, m.result[:])
		result = m.result[0]
	}
	m.visit.emit(at, result, diff)
}

func (m *meeting[K, A, B, R]) fail(err error) { m.refuser.out.Operator().Fail(err) }

func sideOf[K, E, V any](both *timely.Stream[change[differential.Pair[K, E]]], pick func(*E) (V, bool)) *timely.Stream[change[differential.Pair[K, V]]] {
	type picked = change[differential.Pair[K, V]]
	return fuse(both, "Refusals", func(out []picked, c *change[differential.Pair[K, E]]) []picked {
		if val, ok := pick(&c.Record.Val); ok {
			out = append(out, picked{Event[differential.Pair[K, V]]{c.At, differential.PairOf(c.Record.Key, val)}, c.diff})
		}
		return out
	})
}

// sides is the state of a key at a join.
type sides[A, B any] struct {
	left  events[A]
	right events[B]
}

func (s sides[A, B]) size() int { return s.left.size() + s.right.size() }

func (s *sides[A, B]) empty() bool { return s.left.empty() && s.right.empty() }

func maybe[T any](e *Event[T]) (m differential.Maybe[Event[T]]) {
	if e != nil {
		m.OK, m.Val = true, *e
	}
	return m
}
