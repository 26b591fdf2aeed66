//go:build full || race

package durable_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/durable"
	"github.com/gyre-dataflow/gyre/eventtime"
	"github.com/gyre-dataflow/gyre/graph"
	"github.com/gyre-dataflow/gyre/timely"
)

// This file has the programs that left the folders testdata/format1/tables-*. It compiles with the last release of format 1, which ran
// them on two workers. Their dataflows and transactions must never change.

// A parcel is too wide for the words of a page.
type parcel struct {
	Label   string
	Sizes   [9]int64
	Stops   []string
	Insured differential.Maybe[float64]
}

func parcelOf(a, b int64) parcel {
	return parcel{
		Label: strings.Repeat("é\x00", int(a)), Sizes: [9]int64{0: a, 8: -b},
		Stops: strings.Fields(strings.Repeat("x ", int(b))), Insured: differential.Maybe[float64]{OK: a > b, Val: float64(max(0, a-b))},
	}
}

// A tableJob is a program, and how far the run that left its folder got.
type tableJob struct {
	build func(*depot)
	// The checkpoint has the first saved transactions, and the log the rest of the first logged.
	saved, logged int
	// signed says that counts go below zero.
	signed bool
	// partial has the tables that no index holds.
	partial []string
	// usesEvents says that some state depends on when the tables changed.
	usesEvents bool
}

var tableJobs = map[string]tableJob{
	"indexed":         {build: joinAndCount, saved: 6, logged: 10},
	"checkpoint-only": {build: joinAndCount, saved: 10, logged: 10},
	"negative":        {build: joinAndCount, saved: 6, logged: 10, signed: true},
	"unindexed":       {build: sumBeside, saved: 6, logged: 10, signed: true, partial: []string{"stock"}},
	"log-only":        {build: sumBeside, logged: 10, signed: true},
	"wide": {saved: 6, logged: 10, build: func(d *depot) {
		d.publish(differential.Map(d.parcelsIn().Distinct(), func(p parcel) keyed { return keyed{Key: p.Sizes[0], Val: int64(len(p.Stops))} }))
		d.publish(differential.Map(d.shelvesIn(), func(p differential.Pair[string, parcel]) keyed {
			return keyed{Key: int64(len(p.Key)), Val: p.Val.Sizes[8]}
		}))
	}},
	"graph-unindexed": {build: components, saved: 6, logged: 10, partial: []string{"routes"}},
	// The release counted edges whose counts were negative, so only the first of these results was right, and only that has a sink.
	"graph-negative": {saved: 6, logged: 10, signed: true, build: func(d *depot) {
		d.publish(differential.Map(d.routesIn().Distinct(), func(e edge) keyed { return keyed{Key: e.Src, Val: e.Dst} }))
		d.publish(graph.Triangles(d.routesIn()))
		d.publish(graph.Successors(d.routesIn()))
	}},
	"constant": {saved: 6, logged: 10, build: func(d *depot) {
		d.publish(differential.Semijoin(d.pricesIn(), d.constant(d.scope, 0, 2, 3)))
	}},
	"delay": {saved: 6, logged: 10, usesEvents: true, build: func(d *depot) {
		d.publish(differential.Max(d.pricesIn().Delay(func(t timely.Time, p keyed) timely.Time { return timely.Time{t.Epoch() + uint64(p.Key)} })))
	}},
	"events": {saved: 6, logged: 10, usesEvents: true, build: func(d *depot) {
		d.publish(d.stockIn().Distinct())
		d.publish(asEvents(d.stockIn()))
	}},
}

func joinAndCount(d *depot) {
	d.publish(differential.Join(d.stockIn(), d.pricesIn(), func(item, n, price int64) keyed { return keyed{Key: item, Val: n * price} }))
	d.publish(differential.Count(differential.Keys(d.stockIn())))
}

func sumBeside(d *depot) {
	d.publish(differential.Sum(differential.Swap(d.stockIn())))
	d.publish(differential.Min(differential.Swap(d.pricesIn())))
}

func components(d *depot) {
	d.publish(graph.WCC(d.routesIn()))
	d.publish(graph.KCore(d.routesIn()))
}

func asEvents(c *differential.Collection[keyed]) *differential.Collection[keyed] {
	events, _ := eventtime.FromCollection(c, eventtime.Policy[keyed]{Time: func(p keyed) int64 { return p.Val }, Disorder: 2, Lateness: 1})
	return eventtime.ToCollection(events)
}

// A depot is the tables, views and sinks of one run of a tableJob.
type depot struct {
	stock   *differential.Table[keyed]
	routes  *differential.Table[edge]
	parcels *differential.Table[parcel]
	prices  *differential.KeyedTable[int64, int64]
	shelves *differential.KeyedTable[string, parcel]
	views   []*differential.View[keyed]
	// sink returns that of a result, or nil.
	sink     func(result int) durable.Sink[keyed]
	constant func(s *timely.Scope, records ...int64) *differential.Collection[int64]

	// Each worker builds with a copy of the depot, which has its own of these.
	scope     *timely.Scope
	uses      map[string]bool
	published int
}

func (d *depot) stockIn() *differential.Collection[keyed]    { return use(d, "stock", d.stock.In) }
func (d *depot) pricesIn() *differential.Collection[keyed]   { return use(d, "prices", d.prices.In) }
func (d *depot) routesIn() *differential.Collection[edge]    { return use(d, "routes", d.routes.In) }
func (d *depot) parcelsIn() *differential.Collection[parcel] { return use(d, "parcels", d.parcels.In) }

func (d *depot) shelvesIn() *differential.Collection[differential.Pair[string, parcel]] {
	return use(d, "shelves", d.shelves.In)
}

func use[C any](d *depot, table string, in func(*timely.Scope) C) C {
	d.uses[table] = true
	return in(d.scope)
}

// publish gives a result a view and a sink.
func (d *depot) publish(result *differential.Collection[keyed]) {
	d.views[d.published].Show(result)
	if sink := d.sink(d.published); sink != nil {
		durable.Write(result, sink)
	}
	d.published++
}

func newDepot(sink func(int) durable.Sink[keyed], constant func(*timely.Scope, ...int64) *differential.Collection[int64]) *depot {
	d := &depot{
		stock: differential.NewTable[keyed]("stock"), routes: differential.NewTable[edge]("routes"), parcels: differential.NewTable[parcel]("parcels"),
		prices: differential.NewKeyedTable[int64, int64]("prices"), shelves: differential.NewKeyedTable[string, parcel]("shelves"),
		sink: sink, constant: constant,
	}
	for i := range 8 {
		d.views = append(d.views, differential.NewView[keyed](fmt.Sprint("result ", i)))
	}
	return d
}

// constantStream is how a program had a constant in format 1.
func constantStream(s *timely.Scope, records ...int64) *differential.Collection[int64] {
	return differential.FromStream(timely.FromSeq(s, func(yield func(int64) bool) {
		for _, r := range records {
			if s.Worker().Index() > 0 || !yield(r) {
				return
			}
		}
	}))
}

// run runs a job. Once the program has started, the depot says which tables and views the job has.
func (d *depot) run(ctx context.Context, config timely.Config, job tableJob, program func(*differential.Flow) error) error {
	blank := *d
	return differential.Run(ctx, config, func(s *timely.Scope) {
		own := blank
		own.scope, own.uses = s, map[string]bool{}
		job.build(&own)
		if s.Worker().Index() == 0 {
			d.uses, d.published = own.uses, own.published
		}
	}, program)
}

// A movement adds or removes a pair of small numbers, which each table turns into a record of its own.
type movement struct {
	keyed
	diff int64
	// isPresent says that the pair's count was positive.
	isPresent bool
}

// movements returns the first n transactions.
func (j tableJob) movements(n int) [][]movement {
	rng, counts, all := rand.New(rand.NewPCG(1, 1)), map[keyed]int64{}, make([][]movement, n)
	for i := range all {
		for range 6 {
			p := keyed{Key: rng.Int64N(5), Val: rng.Int64N(5)}
			m := movement{p, 1 + rng.Int64N(2), counts[p] > 0}
			if rng.IntN(3) == 0 && j.signed || rng.IntN(4) > 0 && m.isPresent {
				m.diff = -1
			}
			counts[p] += m.diff
			all[i] = append(all[i], m)
		}
	}
	return all
}

func (d *depot) commit(flow *differential.Flow, movements []movement) error {
	tx := flow.Begin()
	for _, m := range movements {
		move(d.uses["stock"], d.stock, tx, m.keyed, m)
		move(d.uses["routes"], d.routes, tx, edge{Src: m.Key, Dst: m.Val}, m)
		move(d.uses["parcels"], d.parcels, tx, parcelOf(m.Key, m.Val), m)
		assign(d.uses["prices"], d.prices, tx, m.Key, m.Val, m)
		assign(d.uses["shelves"], d.shelves, tx, strings.Repeat("s", int(m.Key)), parcelOf(m.Key, m.Val), m)
	}
	return tx.Commit(flow.Context())
}

func move[T any](isUsed bool, table *differential.Table[T], tx *differential.Tx, record T, m movement) {
	switch {
	case !isUsed:
	case m.diff < 0 && m.isPresent:
		table.Remove(tx, record)
	default:
		table.Update(tx, record, m.diff)
	}
}

func assign[K, V any](isUsed bool, table *differential.KeyedTable[K, V], tx *differential.Tx, key K, val V, m movement) {
	switch {
	case !isUsed:
	case m.diff < 0:
		table.Delete(tx, key)
	default:
		table.Set(tx, key, val)
	}
}

func sinkName(result int) string { return fmt.Sprintf("result-%d.csv", result) }
