package progress_test

import (
	"math/rand/v2"
	"testing"

	"github.com/gyre-dataflow/gyre/progress"
)

func TestSteadyPropagateDoesNotAllocate(t *testing.T) {
	g := randomNested(rand.New(rand.NewPCG(1, 0)))
	var initial []progress.Change[Time]
	for at := range g.depths {
		initial = append(initial, progress.Change[Time]{Location: Location(at), Diff: 1})
	}
	view, err := progress.NewView(&g.graph, 1, initial)
	if err != nil {
		t.Fatal(err)
	}
	var epoch uint64
	advance := func() {
		for at := range g.depths {
			view.Record(Location(at), Time{epoch + 1}, +1)
			view.Record(Location(at), Time{epoch}, -1)
		}
		view.Publish()
		view.Propagate()
		epoch++
	}
	for range 100 {
		advance()
	}
	if n := testing.AllocsPerRun(100, advance); n != 0 {
		t.Errorf("an epoch allocated %v times, want 0", n)
	}
	if got := view.Frontier(0); !got.Equal(Antichain{{epoch}}) {
		t.Errorf("the frontier is %v after %d epochs", got, epoch)
	}
}
