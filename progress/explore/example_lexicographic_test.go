package explore_test

import (
	"cmp"
	"fmt"
	"log"

	"github.com/gyre-dataflow/gyre/progress"
	"github.com/gyre-dataflow/gyre/progress/explore"
)

// lex is an epoch and a round, in the order of a dictionary.
type lex struct{ epoch, round int }

func (a lex) Compare(b lex) int    { return cmp.Or(a.epoch-b.epoch, a.round-b.round) }
func (a lex) LessEqual(b lex) bool { return a.Compare(b) <= 0 }

// move is the summary of an edge.
type move int

const (
	stay move = iota
	nextRound
	leave
)

func (m move) Advances() bool { return m == nextRound }

func (m move) Apply(t lex) (lex, bool) {
	switch m {
	case nextRound:
		t.round++
	case leave:
		t.round = 0
	}
	return t, true
}

// Under the lexicographic order a frontier is one time. The price is that no round of an epoch is
// complete until every round of the epochs before it is.
func Example_lexicographicTimes() {
	var g progress.Graph[lex, move]
	input, body, output := g.AddLocation(0), g.AddLocation(1), g.AddLocation(0)
	g.Connect(input, body, stay)
	g.Connect(body, body, nextRound)
	g.Connect(body, output, leave)
	if err := explore.CheckLaws(&g, []lex{{0, 0}, {0, 1}, {0, 2}, {1, 0}, {1, 1}, {2, 0}}); err != nil {
		log.Fatal(err)
	}

	tracker, err := progress.NewTracker(&g)
	if err != nil {
		log.Fatal(err)
	}
	tracker.Update(
		progress.Change[lex]{Location: body, Time: lex{0, 7}, Diff: +1},
		progress.Change[lex]{Location: body, Time: lex{1, 2}, Diff: +1})
	tracker.Propagate()
	fmt.Println(tracker.Frontier(body), tracker.Frontier(output))

	states, err := explore.Explore(explore.Config[lex, move]{
		Graph: &g, Workers: 2, Operations: 2,
		Initial: []progress.Pointstamp[lex]{{Location: input}},
		Later:   func(p progress.Pointstamp[lex]) []lex { return []lex{{p.Time.epoch + 1, 0}} },
	}, explore.Broadcast)
	fmt.Println(states, err)
	// Output:
	// [{0 7}] [{0 0}]
	// 59224 <nil>
}
