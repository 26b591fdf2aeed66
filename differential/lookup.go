package differential

import (
	"math"
	"slices"

	"github.com/gyre-dataflow/gyre/arrange"
	"github.com/gyre-dataflow/gyre/internal/column"
	"github.com/gyre-dataflow/gyre/internal/kernel"
	"github.com/gyre-dataflow/gyre/internal/record"
	"github.com/gyre-dataflow/gyre/timely"
)

// lookUp builds one step of a delta join. The results keep the times of their prefixes.
func lookUp[T, K, V, R any](c *Collection[T], key func(T) K, index *arrangement, rule kernel.Rule, name string, f func(T, V) R) *Collection[R] {
	l, decode := newLookup(c, key, index, rule, name)
	valCodec := codecOf[V](l.operator, record.Value)
	var vals []V
	var results buffer[R]
	return typed[R](l.output(func(m *kernel.Matches) records {
		prefixes := decode(&m.Vals[kernel.Left])
		vals = valCodec.Decode(vals, &m.Vals[kernel.Right])
		for i := range results.resize(len(vals)) {
			results[i] = f(prefixes[i], vals[i])
		}
		return &results
	}))
}

// check is like lookUp in an index of whole records, and passes on the prefixes whose keys are there.
func check[T, K any](c *Collection[T], key func(T) K, index *arrangement, rule kernel.Rule, name string) *Collection[T] {
	l, decode := newLookup(c, key, index, rule, name)
	var passed buffer[T]
	prefixes := func(vals *column.Records) records {
		passed = decode(vals)
		return &passed
	}
	if l.schema.Coordinates == 1 {
		sieve := kernel.NewSieve(l.schema, index.input(), rule)
		l.operator.OnUsage(func(u *timely.Usage) { u.Work += sieve.Work() })
		l.sift = func(page *arrange.Page) chunk {
			u := sieve.Sift(page, l.reader.Batches())
			return chunk{prefixes(&u.Vals), u.Times, u.Diffs}
		}
	}
	return typed[T](l.output(func(m *kernel.Matches) records { return prefixes(&m.Vals[kernel.Left]) }))
}

// newLookup also returns a way to decode prefixes, which are borrowed until its next call.
func newLookup[T, K any](c *Collection[T], key func(T) K, index *arrangement, rule kernel.Rule, name string) (*lookupOperator, func(*column.Records) []T) {
	keyed := Map(c, func(prefix T) Pair[K, T] { return Pair[K, T]{key(prefix), prefix} })
	op := timely.NewOperator(c.scope, name)
	codec, err := newSplitCodec(typeOf[Pair[K, T]](), byKey)
	if err != nil {
		op.Fail(err)
	}
	prefixCodec := codecOf[T](op, record.Value)
	var prefixes []T
	return newLookupOperator(op, keyed.untyped(), name, codec, index, rule), func(vals *column.Records) []T {
		prefixes = prefixCodec.Decode(prefixes, vals)
		return prefixes
	}
}

// lookupOperator holds each change until the index has all that comes before it, and then matches it.
// It does not wait for other changes, so they stream through in bounded pieces.
type lookupOperator struct {
	operator *timely.Operator
	changes  *timely.Inlet[parcel]
	batches  *timely.Inlet[*arrange.RawBatch]
	reader   *arrange.Reader
	upper    func() timely.Frontier
	batcher  *arrange.Batcher
	matchSender

	// sift, if not nil, matches a page of changes that are all ready, with no need of the batcher and the joiner.
	sift func(*arrange.Page) chunk

	schema   arrange.Schema // of the changes
	unsummed uint
	owed     timely.Frontier // of the changes in the batcher and the joiner
	unready  timely.Frontier // scratch
}

func newLookupOperator(op *timely.Operator, changes *untyped, name string, codec *splitCodec, index *arrangement, rule kernel.Rule) *lookupOperator {
	schema := codec.schema(changes.scope)
	if schema.Coordinates > 1 {
		schema.Val.Words += schema.Coordinates
	}
	joiner := kernel.NewJoiner(kernel.Input{Schema: schema}, index.input(), schema.Coordinates, rule)
	l := &lookupOperator{operator: op, matchSender: newMatchSender(op, joiner, nil), schema: schema, unsummed: changes.unsummed}
	l.changes = parcelInlet(op, parcelsOf(changes.updates(), name, codec), codec)
	l.batches, l.upper = timely.NewInlet(op, index.batches), index.upper
	l.batches.Watch()
	l.batcher = arrange.NewBatcher(schema)
	l.reader = index.readBy(op, func() (timely.Time, bool) {
		meet, open := meetOf(l.changes.Frontier(), l.owed)
		return kernel.DeltaFloor(meet), open
	})
	keepWaiting(op, record.Layout(codec.record), l.batcher.Pages, func(pages []*arrange.Page, share arrange.Share) {
		l.batcher.Restore(pages, share)
		l.owed = append(l.owed[:0], l.batcher.Waiting()...)
		l.held.Replace(l.owed)
	})
	op.OnUsage(usageOf(l.batcher))
	op.OnRun(l.run)
	return l
}

// output returns the collection of the records that combine makes of the matches.
func (l *lookupOperator) output(combine func(*kernel.Matches) records) *untyped {
	var times []column.Vector
	l.combine = func(m *kernel.Matches) chunk {
		if times = append(times[:0], m.Origins...); len(times) > 1 {
			words := m.Vals[kernel.Left].Words
			for c, reached := range words[len(words)-len(m.Times):] {
				m.Times[c].RaiseEach(&reached)
			}
			times = append(times, m.Times...)
		}
		return chunk{combine(m), times, m.Diffs}
	}
	// Changes that cancel may pass in different pieces, so they are no more summed than before.
	return &untyped{scope: l.out.Stream().Scope(), stream: l.out.Stream(), unsummed: l.unsummed}
}

// mostParcelsAhead is how far a look-up may get ahead of the next, so that a chain of them does not
// queue the intermediate result that it exists to avoid.
const mostParcelsAhead = 16

func (l *lookupOperator) run() {
	for _, batches := range l.batches.Messages() {
		for range batches {
			l.reader.Acknowledge()
		}
	}
	for fuel := matchesPerRun; l.joining || l.start(); {
		if fuel <= 0 || l.out.Backlog() > mostParcelsAhead {
			l.operator.Activate()
			break
		}
		if fuel -= l.sendNext(timely.Stamp(l.owed)); !l.joining {
			l.owed = append(l.owed[:0], l.batcher.Waiting()...)
		}
	}
	l.held.Replace(l.owed)
}

// start gives the joiner the changes that are ready, or reports false.
func (l *lookupOperator) start() bool {
	l.unready = appendNotEarlier(l.unready[:0], l.upper(), l.schema.Coordinates)
	for stamp, parcels := range l.changes.Messages() {
		for _, p := range parcels {
			if l.sift == nil || l.unready.LessEqual(p.page.Latest()) {
				l.batcher.Add(p.page)
				p.addTimes(&l.owed, stamp)
			} else if l.message[0] = l.sift(p.page); l.message[0].len() > 0 {
				l.out.Send(stamp, l.message[:])
			}
		}
	}
	if l.unready.Covers(l.owed) {
		return false
	}
	ready := l.batcher.Seal(l.unready)
	if ready == nil {
		l.owed = append(l.owed[:0], l.batcher.Waiting()...)
		return false
	}
	l.joiner.Start(kernel.Left, ready, l.reader.Batches())
	l.joining = true
	return true
}

// appendNotEarlier appends the frontier of the times that are not lexicographically earlier than
// every element of upper.
func appendNotEarlier(dst, upper timely.Frontier, coordinates int) timely.Frontier {
	if len(upper) == 0 {
		return dst
	}
	t := slices.MinFunc(upper, timely.Time.Compare)
	dst.Insert(t)
	for c := coordinates - 1; c > 0; c-- {
		if t[c] = 0; t[c-1] < math.MaxUint64 {
			next := t
			next[c-1]++
			dst.Insert(next)
		}
	}
	return dst
}
