package eventtime_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/eventtime"
)

type (
	timed = eventtime.Event[int]
	maybe = differential.Maybe[timed]
)

// met is the result of any operator with two inputs.
type met struct {
	Key   string
	Left  timed
	Right maybe
}

func meet(key string, left timed, right maybe) met { return met{key, left, right} }
func meetBoth(key string, left, right timed) met   { return met{key, left, some(right)} }
func some(e timed) maybe                           { return maybe{OK: true, Val: e} }

// A binary is an operator, and what it should give for a left event under a watermark.
type binary struct {
	build func(left, right *stream) (*eventtime.Stream[met], *refusals, *refusals)
	model func(left item, rights []item, watermark int64) []maybe
}

var binaries = map[string]func(*rand.Rand) binary{
	"Join":       func(rng *rand.Rand) binary { return intervalJoin(rng, false) },
	"LeftJoin":   func(rng *rand.Rand) binary { return intervalJoin(rng, true) },
	"AsOf":       func(*rand.Rand) binary { return asOfJoin },
	"FollowedBy": func(rng *rand.Rand) binary { return rise(1+rng.Int64N(12), rng.IntN(3)) },
}

func intervalJoin(rng *rand.Rand, outer bool) binary {
	span := eventtime.Interval{Min: rng.Int64N(13) - 8}
	span.Max = span.Min + rng.Int64N(8)
	return binary{
		func(left, right *stream) (*eventtime.Stream[met], *refusals, *refusals) {
			if outer {
				return eventtime.LeftJoin(left, right, span, meet)
			}
			return eventtime.Join(left, right, span, meetBoth)
		},
		func(left item, rights []item, watermark int64) (all []maybe) {
			for _, r := range rights {
				if left.at+span.Min <= r.at && r.at <= left.at+span.Max {
					all = append(all, some(r.event()))
				}
			}
			if outer && all == nil && max(left.at, left.at+span.Max) < watermark {
				return []maybe{{}}
			}
			return all
		},
	}
}

var asOfJoin = binary{
	func(rows, versions *stream) (*eventtime.Stream[met], *refusals, *refusals) {
		return eventtime.AsOf(rows, versions, meet)
	},
	func(row item, versions []item, watermark int64) []maybe {
		if row.at >= watermark {
			return nil
		}
		for _, v := range slices.Backward(versions) {
			if v.at <= row.at {
				return []maybe{some(v.event())}
			}
		}
		return []maybe{{}}
	},
}

func rise(span int64, by int) binary {
	return binary{
		func(first, then *stream) (*eventtime.Stream[met], *refusals, *refusals) {
			matches, a, b := eventtime.FollowedBy(first, then, span, func(a, b int) bool { return b >= a+by })
			return eventtime.Map(matches, func(m eventtime.Match[string, int, int]) met { return meetBoth(m.Key, m.First, m.Then) }), a, b
		},
		func(first item, thens []item, watermark int64) []maybe {
			for _, then := range thens {
				if then.at > first.at && then.at <= first.at+span && then.Val >= first.Val+by && then.at < watermark {
					return []maybe{some(then.event())}
				}
			}
			return nil
		},
	}
}

func TestEachRevisionOfAJoinOrPatternEqualsRecomputation(t *testing.T) {
	for name, draw := range binaries {
		t.Run(name, func(t *testing.T) {
			forSeeds(t, 2, func(t *testing.T, rng *rand.Rand, l lab, script []epoch) {
				t.Helper()
				checkBinary(t, draw(rng), l, script)
			})
		})
	}
}

func checkBinary(t *testing.T, operator binary, l lab, script []epoch) {
	t.Helper()
	var results journal[eventtime.Event[met]]
	var gates [2]gate
	l.run(t, script, func(b *bench) {
		out, left, right := operator.build(b.left, b.right)
		results.follow(b, eventtime.ToCollection(eventtime.Timed(out)))
		gates[0].follow(b, left)
		gates[1].follow(b, right)
		requireNoRefusals(t, out)
	})
	ledgers, events := []ledger{newLedger(), newLedger()}, bag[item]{}
	for e, turn := range turnsOf(script, 2) {
		l.admit(turn, events, ledgers...)
		want := bag[eventtime.Event[met]]{}
		for _, key := range keys {
			rights := present(events, key, 1)
			for _, left := range present(events, key, 0) {
				for _, right := range operator.model(left, rights, turn.to) {
					want.add(eventtime.Event[met]{At: left.at, Record: met{key, left.event(), right}}, 1)
				}
			}
		}
		ledgers[0].require(t, &gates[0], e)
		ledgers[1].require(t, &gates[1], e)
		requireBag(t, fmt.Sprint("epoch ", e), results.at(e), want)
	}
}
