package timely

import (
	"errors"
	"fmt"

	"github.com/gyre-dataflow/gyre/progress"
)

// connection is a way through an operator.
type connection struct {
	inlet  *point
	outlet *outletPort
}

// Connect promises that what an operator reads at in affects out only after the path's change
// to its time. The frontier downstream can then run ahead of the inlet's. The path may only add to the
// coordinates of the operator's scope.
func Connect[A, B any](in *Inlet[A], out *Outlet[B], path progress.Path) {
	op := in.core.point.operator
	if !path.StaysWithin(op.scope.coordinates) {
		op.Fail(fmt.Errorf("the path (%v) must keep the %d coordinates of %v, and add to no other", path, op.scope.coordinates, op.scope))
	}
	op.setSummary(connection{&in.core.point, &out.port}, &path)
}

// Disconnect promises that what an operator reads at in never makes it send on out, so that
// the inlet's frontier does not hold the outlet's back.
func Disconnect[A, B any](in *Inlet[A], out *Outlet[B]) {
	in.core.point.operator.setSummary(connection{&in.core.point, &out.port}, nil)
}

func (op *Operator) setSummary(c connection, path *progress.Path) {
	op.requireBuilding()
	if c.outlet.operator != op {
		op.Fail(errors.New("an inlet and an outlet of different operators cannot be connected"))
	}
	if op.summaries == nil {
		op.summaries = map[connection]*progress.Path{}
	}
	op.summaries[c] = path
}

// summary returns the path from an inlet to an outlet, or false if there is none.
func (op *Operator) summary(in *point, out *outletPort) (progress.Path, bool) {
	if out.isJournal { // A journal holds its own capability.
		return progress.Path{}, false
	}
	path, overridden := op.summaries[connection{in, out}]
	if path == nil {
		return progress.Path{}, !overridden
	}
	return *path, true
}

// entitle grants the rights that come with reading a message at t.
func (op *Operator) entitle(in *point, t Time) {
	for _, out := range op.outlets {
		if op.summaries == nil {
			out.entitled.Insert(t)
		} else if path, connected := op.summary(in, out); connected {
			if arrival, ok := path.Apply(t); ok {
				out.entitled.Insert(arrival)
			}
		}
	}
}
