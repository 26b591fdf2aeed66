package eventtime_test

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gyre-dataflow/gyre/eventtime"
)

// forSeeds gives each seed a lab with a random lateness, and a random script for one stream or two.
func forSeeds(t *testing.T, sides int, test func(*testing.T, *rand.Rand, lab, []epoch)) {
	t.Helper()
	for seed := range *seedCount {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			rng := rand.New(rand.NewPCG(seed, 0))
			latenesses := []int64{0, 3, 12, eventtime.End}
			l := lab{seed: seed, lateness: [2]int64{pick(rng, latenesses), pick(rng, latenesses)}}
			test(t, rng, l, randomScript(rng, sides))
		})
	}
}

func pick[T any](rng *rand.Rand, among []T) T { return among[rng.IntN(len(among))] }

// randomScript has events around a time that passes zero, some very late, some repeated and some removed.
func randomScript(rng *rand.Rand, sides int) (script []epoch) {
	var added []update
	now, crowd := int64(-20), 1+rng.IntN(8)
	for range 25 {
		var e epoch
		for range rng.IntN(crowd + 1) {
			u := event(pick(rng, []string{"a", "a", "b"}), now+6-rng.Int64N(pick(rng, []int64{8, 30})), rng.IntN(4))
			u.side, u.diff = rng.IntN(sides), 1+rng.Int64N(5)/4
			if i := len(added) - 1 - rng.IntN(10); i >= 0 && rng.IntN(3) == 0 {
				u, added = added[i].removed(), slices.Delete(added, i, i+1)
			} else {
				added = append(added, u)
			}
			e.updates = append(e.updates, u)
		}
		now += rng.Int64N(pick(rng, []int64{3, 3, 3, 20}))
		for side := range sides {
			if u := watermark(now - rng.Int64N(4)); rng.IntN(3) > 0 {
				u.side = side
				e.updates = append(e.updates, u)
			}
		}
		script = append(script, e)
	}
	return append(script, epoch{updates: []update{watermark(eventtime.End), watermark(eventtime.End).right()}})
}

func dropRemovals(script []epoch) {
	for e := range script {
		script[e].updates = slices.DeleteFunc(script[e].updates, func(u update) bool { return u.diff < 0 })
	}
}

// A turn is an epoch's events, and the lesser watermark before and after them.
type turn struct {
	events   []update
	from, to int64
}

func turnsOf(script []epoch, sides int) (turns []turn) {
	marks := slices.Repeat([]int64{eventtime.Beginning}, sides)
	for _, e := range script {
		t := turn{from: slices.Min(marks)}
		for _, u := range e.updates {
			if !u.isMark {
				t.events = append(t.events, u)
			} else if u.side < sides {
				marks[u.side] = max(marks[u.side], u.at)
			}
		}
		t.to = slices.Min(marks)
		turns = append(turns, t)
	}
	return turns
}

// within reports whether t + lateness ≥ watermark, without overflow.
func within(t, lateness, watermark int64) bool {
	return watermark != eventtime.End && (lateness == eventtime.End || t+lateness >= watermark)
}

// present lists, in order, each copy of the events that have a key and a side.
func present(events bag[item], key string, side int) (copies []item) {
	for _, e := range slices.SortedFunc(maps.Keys(events), func(a, b item) int { return cmp.Or(cmp.Compare(a.at, b.at), a.Val-b.Val) }) {
		if e.Key == key && e.side == side && events[e] > 0 {
			copies = append(copies, slices.Repeat([]item{e}, int(events[e]))...)
		}
	}
	return copies
}

var keys = []string{"a", "b"}

func (i item) event() eventtime.Event[int] { return eventtime.Event[int]{At: i.at, Record: i.Val} }
