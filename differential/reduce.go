package differential

import (
	"reflect"

	"github.com/gyre-dataflow/gyre/internal/checkpoint/state"
	"github.com/gyre-dataflow/gyre/internal/column"
	"github.com/gyre-dataflow/gyre/internal/kernel"
	"github.com/gyre-dataflow/gyre/internal/record"
	"github.com/gyre-dataflow/gyre/internal/rel"
	"github.com/gyre-dataflow/gyre/timely"
)

// Counted is a value and how many times it is present.
type Counted[V any] struct {
	Val   V
	Count int64
}

// Reduce replaces each key's values by those that f emits for them. F is given the
// values whose count is not zero, in order, and is never called with none. It must not
// use either argument, the slice or the function, after it returns.
//
// Reduce indexes its input and its output. A change to a key costs a call of f on all
// the key's values, at each time at which they differ.
func Reduce[K, V, R any](c *Collection[Pair[K, V]], f func(key K, values []Counted[V], emit func(R, int64))) *Collection[Pair[K, R]] {
	input := untyped(c).Index(rel.ByKey, "Reduce")
	op := timely.NewOperator(c.Scope(), "Reduce")
	r := newTypedLogic(op, f)
	r.spoils = c.Scope().Worker().Hooks().Spoils()
	state.AddSetting(op, state.Layout[R](op))
	state.NameTypes(op, reflect.TypeFor[R]())
	op.Node().History.Val = (*record.Format)(r.results)
	return pairsOf[K, R](rel.Reduce(op, input, r.results.Shape(), r.apply))
}

// keyDecoder decodes one key at a time.
type keyDecoder[K any] struct {
	codec   *record.Codec[K]
	encoded column.Records
	decoded []K
}

func (d *keyDecoder[K]) decode(key *column.Row) K {
	d.encoded.Reset(d.codec.Shape())
	d.encoded.Repeat(key, 1)
	d.decoded = d.codec.Decode(d.decoded, &d.encoded)
	return d.decoded[0]
}

// typedLogic decodes a key's values for a user's function, and encodes its results.
type typedLogic[K, V, R any] struct {
	f       func(K, []Counted[V], func(R, int64))
	emit    func(R, int64)
	keys    keyDecoder[K]
	values  *record.Codec[Counted[V]]
	results *record.Codec[R]
	spoils  bool

	encoded column.Records
	in      []Counted[V]
	out     []R
	counts  []int64 // of out
}

func newTypedLogic[K, V, R any](op *timely.Operator, f func(K, []Counted[V], func(R, int64))) *typedLogic[K, V, R] {
	values, err := record.ForField[Counted[V]](record.Value, 0)
	if err != nil {
		op.Fail(err)
	}
	l := &typedLogic[K, V, R]{f: f, keys: keyDecoder[K]{codec: codecOf[K](op, record.Key)}, values: values, results: codecOf[R](op, record.Value)}
	slices := rel.Detacher(rel.TypeOf[R]())
	l.emit = func(result R, count int64) {
		l.out, l.counts = append(l.out, result), append(l.counts, count)
		record.DetachLast(slices, l.out)
	}
	return l
}

func (l *typedLogic[K, V, R]) apply(g *kernel.Group) {
	g.Values(&l.encoded)
	l.in = l.values.Decode(l.in, &l.encoded)
	for i, w := range g.In {
		l.in[i].Count = w.Count
	}

	l.out, l.counts = l.out[:0], l.counts[:0]
	l.f(l.keys.decode(g.Key), l.in, l.emit)
	l.results.Encode(&l.encoded, l.out)
	if l.spoils {
		clear(l.in)
	}
	for i, count := range l.counts {
		g.Emit(&l.encoded, i, count)
	}
}
