package eventtime

import (
	"math/rand/v2"
	"testing"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/internal/wire"
	"github.com/gyre-dataflow/gyre/timely"
)

// A spy is a key's state that counts how often it is asked for its size.
type spy struct {
	events[int]
	asked *int
}

func (s spy) size() int {
	if s.asked != nil {
		*s.asked++
	}
	return s.events.size()
}

func (spy) restored(*wire.Reader) spy { return spy{} }

func TestUsageVisitsNoKey(t *testing.T) {
	type keyed = differential.Pair[string, int]
	asked, records := 0, 0
	err := timely.Run(t.Context(), timely.Config{Workers: 1}, func(w *timely.Worker) error {
		var in *differential.Input[keyed]
		var probe *timely.Probe
		d := w.Dataflow(func(s *timely.Scope) {
			in = differential.NewInput[keyed](s)
			events, _ := FromCollection(in.Collection(), Policy[keyed]{Time: func(k keyed) int64 { return int64(k.Val) }})
			o := newOrder[int]()
			results, _ := byKey(timely.NewOperator(s, "Spy"), events, "", nil, func(v *visit[string, int, keyed], state *spy) bool {
				state.asked = &asked
				for i := range v.changes {
					state.update(o, &v.changes[i])
				}
				state.forget(10)
				return true
			})
			probe = results.Probe()
		})
		for i := range 100 {
			in.Insert(keyed{Key: string(rune('a' + i%4)), Val: i})
		}
		in.Remove(keyed{Key: "a", Val: 40})
		in.AdvanceTo(timely.Time{1})
		err := w.Await(probe, timely.Time{})
		before := asked
		for _, u := range d.Usage() {
			records += u.Records
		}
		if asked != before {
			t.Errorf("measuring visited %d keys", asked-before)
		}
		return err
	})
	if want := 4 + 100 - 10 - 1; err != nil || records != want {
		t.Errorf("%d records are reported, want %d: %v", records, want, err)
	}
}

func TestAHistoryKnowsItsSize(t *testing.T) {
	rng, o := rand.New(rand.NewPCG(1, 0)), newOrder[int]()
	var h events[int]
	for i := range int64(2000) {
		h.update(o, &change[int]{Event[int]{i/10 + rng.Int64N(30), rng.IntN(2)}, 2*rng.Int64N(2) - 1})
		if i%50 == 0 {
			h.forget(i / 10)
		}
		if i%300 == 0 {
			h = h.restored(wire.NewReader(h.appendTo(nil)))
		}
		want := 0
		h.root.visitBefore(End, func(*Event[int], int64) { want++ })
		if h.size() != want {
			t.Fatalf("after %d changes the size is %d, want %d", i+1, h.size(), want)
		}
	}
}
