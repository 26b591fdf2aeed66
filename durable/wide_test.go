//go:build full || race

package durable_test

import "github.com/gyre-dataflow/gyre/differential"

// wide has more numbers than format 1 kept in words, and then a string.
type wide struct {
	Numbers [9]int64
	Small   int8
	Text    string
}

func wideOf(n int64) wide {
	return wide{[9]int64{8: n / 2}, int8(-n % 2), []string{"", "text"}[n%3%2]}
}

// The job keeps wide keys and values in each kind of index, and among the updates that wait for later epochs.
func init() {
	type pair = differential.Pair[wide, wide]
	jobs["wide records"] = func(m material) *lines {
		p := differential.Map(m.pairs(), func(k keyed) pair { return pair{Key: wideOf(k.Key), Val: wideOf(k.Val)} })
		ahead := p.Delay(laterBy[pair](7))
		joined := differential.Join(ahead, p, func(_, a, b wide) pair { return pair{Key: a, Val: b} })
		deltas := differential.DeltaJoin(differential.DeltaOf(ahead, 1), p, 0, func(p pair) wide { return p.Val }, func(p pair, v wide) pair { return pair{Key: p.Key, Val: v} })
		middle := differential.Reduce(p, func(_ wide, values []differential.Counted[wide], emit func(wide, int64)) {
			emit(values[len(values)/2].Val, 1)
		})
		return spelt(differential.Max(joined).Concat(deltas.OneSided(), middle, ahead.Distinct())).Concat(spelt(differential.Count(p)))
	}
}
