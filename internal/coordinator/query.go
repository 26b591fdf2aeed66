package coordinator

import (
	"fmt"
	"math"
	"slices"

	"github.com/gyre-dataflow/gyre/internal/checkpoint/state"
	"github.com/gyre-dataflow/gyre/internal/fault"
	"github.com/gyre-dataflow/gyre/internal/hook"
	"github.com/gyre-dataflow/gyre/internal/record"
	"github.com/gyre-dataflow/gyre/internal/rel"
	"github.com/gyre-dataflow/gyre/timely"
)

// Query is how one worker builds the dataflow of a query. Code cannot be sent to another process or kept in a folder, so every
// worker has the queries beforehand, and only a name and an argument travel.
type Query struct {
	Handle   *Handle
	Argument record.Schema
	// Build is given the ordered encoding of the argument.
	Build func(s *timely.Scope, argument string) *rel.Collection
}

// Define declares a query in the main dataflow.
func Define(s *timely.Scope, q *Query) {
	r := mainOf(s, q.Handle)
	if r.queryNamed(q.Handle.Name) != nil {
		fault.Raise(fmt.Errorf("%v is defined twice", q.Handle))
	}
	r.queries = append(r.queries, q)
}

func (r *replica) queryNamed(name string) *Query {
	if i := slices.IndexFunc(r.queries, func(q *Query) bool { return q.Handle.Name == name }); i >= 0 {
		return r.queries[i]
	}
	return nil
}

// instance is one worker's share of a dataflow that has been added.
//
// It hears of the main dataflow's progress only on demand. The driver makes a demand for the epochs that can change it: those that write a
// table on which its imports depend, or all if they also depend on events or on time. So in other epochs it costs nothing.
type instance struct {
	dataflow *timely.Dataflow
	since    uint64
	imports  map[*index]*rel.Collection
	demands  *timely.Stream[uint64]

	// Only the driver uses the rest.
	out  *timely.Outlet[uint64]
	held *timely.Capability
	// due is the first epoch for which it needs a demand, if it is in the driver's list of those.
	due             uint64
	isDue, isActive bool
	active          []demand // those that it has yet to meet
}

// A demand asks for the epochs from one until another.
type demand struct{ from, until uint64 }

// buildNext follows the first command.
func (r *replica) buildNext() *instance {
	c := r.unbuilt[0]
	in := &instance{since: c.Since, imports: map[*index]*rel.Collection{}}
	r.worker.Dataflow(func(s *timely.Scope) {
		in.dataflow = s.Dataflow()
		*hook.Attachment[site](in.dataflow.Hooks()) = site{r, in}
		op := timely.NewOperator(s, "Demand")
		op.Node().Role = state.Repeatable
		op.OnRun(func() {})
		in.out = timely.NewOutlet[uint64](op)
		if r.driver != nil {
			in.held = in.out.Retain(timely.Time{})
		}
		in.demands = timely.Broadcast(in.out.Stream())
		q := r.queryNamed(c.Query)
		if q == nil {
			op.Fail(fmt.Errorf("worker %d has not defined the query %q", r.worker.Index(), c.Query))
		}
		r.show(q.Build(s, c.Argument), r.viewNamed(c.View))
	})
	in.dataflow.CloseInputs()
	r.unbuilt = r.unbuilt[1:]
	return in
}

func (in *instance) importOf(x *index) *rel.Collection {
	if in.imports[x] == nil {
		in.imports[x] = x.shared.ImportOnDemand(in.demands, timely.Time{in.since})
	}
	return in.imports[x]
}

// dependencies returns the tables whose writes can change the instance, or else says that any epoch can.
func (in *instance) dependencies(tables []*Table) (some []*Table, anyEpoch bool) {
	anyEpoch = slices.ContainsFunc(in.dataflow.Hooks().Nodes(), func(n *state.Node) bool { return n.FromEvents })
	ancestors := map[*state.Node]bool{}
	for x := range in.imports {
		anyEpoch = anyEpoch || x.shared.Node().FromEvents
		for _, n := range x.shared.Node().Ancestry() {
			ancestors[n] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(tables), func(t *Table) bool { return !ancestors[t.node] }), anyEpoch
}

func (in *instance) demand(from, until uint64) {
	in.out.SendAt(timely.Time{from}, until)
	in.active = append(in.active, demand{from, until})
	if until == math.MaxUint64 {
		in.held.Drop()
	} else {
		in.held.Downgrade(timely.Time{until})
	}
}

// unfinished returns the first epoch that has been demanded and is not complete, or false if there is none.
func (in *instance) unfinished() (uint64, bool) {
	epoch, open := in.dataflow.Unfinished()
	for len(in.active) > 0 && (!open || in.dataflow.Hooks().Ended() || epoch >= in.active[0].until) {
		in.active = in.active[1:]
	}
	if len(in.active) == 0 {
		return 0, false
	}
	return max(epoch, in.active[0].from, in.since), true
}
