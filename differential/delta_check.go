package differential

import (
	"fmt"
	"slices"

	"github.com/gyre-dataflow/gyre/internal/fault"
	"github.com/gyre-dataflow/gyre/internal/hook"
	"github.com/gyre-dataflow/gyre/timely"
)

// deltaPaths is the paths of a dataflow's delta joins. They are built by unrelated calls, so they can be checked only once the dataflow is complete.
type deltaPaths []deltaPath

// deltaPath is the way of one input's changes through the others.
type deltaPath struct {
	scope  *timely.Scope
	origin int
	inputs []int // in order, origin included
	site   string
}

func notePath(s *timely.Scope, origin int, visited []int) {
	paths := hook.Attachment[deltaPaths](s.Dataflow().Hooks())
	if len(*paths) == 0 {
		timely.NewEngineOperator(s, "Delta").OnRun(paths.check)
	}
	*paths = append(*paths, deltaPath{s, origin, slices.Sorted(slices.Values(visited)), fault.Site()})
}

// check fails the run unless each input that a path meets has a path of its own, through the same inputs.
func (paths *deltaPaths) check() {
	longestFirst := slices.SortedStableFunc(slices.Values(*paths), func(a, b deltaPath) int { return len(b.inputs) - len(a.inputs) })
	for _, p := range longestFirst {
		for _, input := range p.inputs {
			if !slices.ContainsFunc(*paths, func(q deltaPath) bool {
				return q.scope == p.scope && q.origin == input && slices.Equal(q.inputs, p.inputs)
			}) {
				panic(&timely.Error{Operator: "Delta", Site: p.site, Err: fmt.Errorf(
					"a delta join leaves an input out: the changes of input %d meet the inputs %v, but those of input %d do not", p.origin, p.inputs, input)})
			}
		}
	}
}
