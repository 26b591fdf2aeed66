package proofs_test

import (
	"slices"
	"testing"

	"github.com/gyre-dataflow/gyre/progress"
)

func TestProtocolVerdictsMatchTheModel(t *testing.T) {
	for _, tb := range readTables(t, "protocol.txt") {
		g, moves := tb.graph(tb.declared["edge"]), tb.declared["move"]
		for _, row := range tb.rows {
			x := newExchange(g, change(tb.declared["initial"][0], +1))
			for _, letter := range row[0] {
				x.perform(moves[letter-'a'][1:])
			}
			allowed := ""
			for _, move := range moves {
				if x.allows(move[1:]) {
					allowed += move[0]
				}
			}
			requireRow(t, row, slices.Concat([]string{allowed}, frontiers(g, x.views[0].Tracker), frontiers(g, x.views[1].Tracker))...)
		}
	}
}

// exchange is two real views, and what lies between them. A move is the words of a line of a trace.
type exchange struct {
	graph    *Graph
	views    [2]*progress.View[Time, progress.Path]
	outbox   [2][][]Change
	held     [2]*Tracker // each worker's own capabilities
	inFlight *Tracker
}

func newExchange(g *Graph, initial Change) *exchange {
	x := &exchange{graph: g, inFlight: must(progress.NewTracker(g))}
	for w := range x.views {
		x.views[w] = must(progress.NewView(g, len(x.views), []Change{initial}))
		x.held[w] = must(progress.NewTracker(g))
		x.held[w].Update(initial)
	}
	return x
}

// effects gives what each kind of move does to a worker's capabilities and to the messages in flight.
var effects = map[string]struct{ held, inFlight int64 }{
	"hold": {+1, 0}, "drop": {-1, 0}, "send": {0, +1}, "take": {+1, -1},
}

func (x *exchange) perform(move []string) {
	w := number(move[0])
	switch view := x.views[w]; move[1] {
	case "publish":
		x.outbox[w] = append(x.outbox[w], slices.Clone(view.Publish()))
	case "apply":
		from := &x.outbox[number(move[2])]
		view.Update((*from)[0]...)
		*from = (*from)[1:]
	default:
		effect := effects[move[1]]
		x.held[w].Update(change(move[2:], effect.held))
		x.inFlight.Update(change(move[2:], effect.inFlight))
		c := change(move[2:], effect.held+effect.inFlight)
		view.Record(c.Location, c.Time, c.Diff)
	}
	x.views[w].Propagate()
}

// allows leaves "could result in" to a real tracker of the worker's capabilities.
func (x *exchange) allows(move []string) bool {
	w := number(move[0])
	x.held[w].Propagate()
	switch move[1] {
	case "publish":
		return slices.Collect(x.views[w].Unpublished()) != nil
	case "apply":
		return len(x.outbox[number(move[2])]) > 0
	case "drop":
		return counts(x.held[w], change(move[2:], 0))
	case "take":
		return counts(x.inFlight, change(move[2:], 0))
	case "hold":
		return x.held[w].Frontier(location(move[2])).LessEqual(parseTime(move[3]))
	default:
		return x.offers(x.held[w], location(move[2])).LessEqual(parseTime(move[3]))
	}
}

func counts(tracker *Tracker, wanted Change) bool {
	return slices.ContainsFunc(slices.Collect(tracker.Pointstamps()), func(c Change) bool {
		return c.Location == wanted.Location && c.Time == wanted.Time && c.Diff > 0
	})
}

// offers returns the least times that reach a location across at least one edge.
func (x *exchange) offers(tracker *Tracker, at progress.Location) (least Frontier) {
	for from := range progress.Location(x.graph.Len()) {
		for to, path := range x.graph.Edges(from) {
			for _, t := range tracker.Frontier(from) {
				if arrival, ok := path.Apply(t); ok && to == at {
					least.Insert(arrival)
				}
			}
		}
	}
	return least
}
