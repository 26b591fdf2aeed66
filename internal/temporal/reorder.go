package temporal

import (
	"github.com/gyre-dataflow/gyre/internal/rel"
	"github.com/gyre-dataflow/gyre/timely"
)

// Reorder makes an operator hold each event until the watermark has passed it, and send each key's in order.
func Reorder(k *rel.Keyed) *timely.Stream[rel.KeyedChange] {
	r := reorder{rel.NewOutput[rel.KeyedChange](k)}
	k.Start(r, "")
	return r.out.Stream()
}

type reorder struct{ out *rel.Output[rel.KeyedChange] }

func (reorder) NewState() rel.KeyState { return new(sides) }

func (r reorder) Take(t *rel.Turn, state rel.KeyState) (keep bool) {
	held := &state.(*sides).first
	for _, c := range t.Admit(0) {
		if c.At < t.From {
			r.out.Add(rel.KeyedChange{Key: t.Key, Change: c})
		} else {
			held.Update(&c)
		}
	}
	for e, count := range held.All {
		if e.At >= t.To {
			t.OnWatermark.By(e.At + 1)
			break
		}
		r.out.Add(rel.KeyedChange{Key: t.Key, Change: rel.Change{Event: *e, Diff: count}})
	}
	held.Forget(t.To)
	return !held.Empty()
}
