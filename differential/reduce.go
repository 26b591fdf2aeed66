package differential

import (
	"github.com/gyre-dataflow/gyre/arrange"
	"github.com/gyre-dataflow/gyre/internal/column"
	"github.com/gyre-dataflow/gyre/internal/keep"
	"github.com/gyre-dataflow/gyre/internal/kernel"
	"github.com/gyre-dataflow/gyre/internal/record"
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
	input := indexByKey(c, "Reduce")
	op := timely.NewOperator(c.scope, "Reduce")
	r := newTypedLogic(op, f)
	keep.Setting(op, keep.Layout[R](op))
	return pairsOf[K, R](reduce(op, input, r.results.Shape(), withLogic(input, r.apply)))
}

// withLogic returns a way to make a general reducer of input.
func withLogic(input *arrangement, logic kernel.Logic) func(arrange.Schema) kernel.Reducer {
	return func(output arrange.Schema) kernel.Reducer {
		return kernel.NewReducer(input.input(), output, logic)
	}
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
	l.emit = func(result R, count int64) {
		l.out, l.counts = append(l.out, result), append(l.counts, count)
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
	for i, count := range l.counts {
		g.Emit(&l.encoded, i, count)
	}
}

// reduce makes op a reduction of input to values of the given shape.
func reduce(op *timely.Operator, input *arrangement, result column.Shape, newReducer func(output arrange.Schema) kernel.Reducer) *arrangement {
	schema := arrange.Schema{Key: input.trace.Schema().Key, Val: result, Coordinates: input.batches.Scope().Coordinates()}
	r := &reduceOperator{
		in: batchInlet{inlet: timely.NewInlet(op, input.batches)}, upper: input.upper,
		reducer: newReducer(schema), writer: newTraceWriter(op, schema),
	}
	since := func() (timely.Time, bool) { return meetOf(r.in.inlet.Frontier(), r.writer.owed) }
	output := r.writer.arrangement()
	r.input, r.output = input.readBy(op, since), output.readBy(op, since)
	r.in.inlet.Watch()
	keepWaiting(op, "postponed keys", r.reducer.Backlog, func(pages []*arrange.Page, share arrange.Share) {
		r.reducer.Restore(pages, share)
		r.writer.owe(r.reducer.Postponed())
	})
	op.OnUsage(func(u *timely.Usage) { u.Work += r.reducer.Work() })
	op.OnRun(r.run)
	return output
}

type reduceOperator struct {
	in            batchInlet
	upper         func() timely.Frontier
	input, output *arrange.Reader
	reducer       kernel.Reducer
	writer        *traceWriter
}

func (r *reduceOperator) run() {
	fresh := r.in.drain(&r.writer.owed)
	for range fresh {
		r.input.Acknowledge()
	}
	// Every batch sent has now been read, so the upper frontier of the input holds here too.
	// That is a round of progress sooner than the inlet's would say so.
	upper := r.upper()
	batch := r.reducer.Reduce(fresh, r.input.Batches(), r.output.Batches(), upper)
	r.input.Wasted(r.reducer.Wasted())
	clear(fresh)
	r.writer.write(batch, upper, r.reducer.Postponed())
	if batch != nil {
		r.output.Acknowledge()
	}
}

// batchInlet is the inlet of an operator that takes all waiting batches at once.
type batchInlet struct {
	inlet *timely.Inlet[*arrange.RawBatch]
	fresh []*arrange.RawBatch
}

// drain adds the batches' times to owed. The caller should clear the slice when it is done.
func (in *batchInlet) drain(owed *timely.Frontier) []*arrange.RawBatch {
	in.fresh = in.fresh[:0]
	for stamp, batches := range in.inlet.Messages() {
		for _, t := range stamp {
			owed.Insert(t)
		}
		in.fresh = append(in.fresh, batches...)
	}
	return in.fresh
}
