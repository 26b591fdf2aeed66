package arrange_test

import (
	"fmt"
	"log"
	"slices"

	"github.com/gyre-dataflow/gyre/arrange"
	"github.com/gyre-dataflow/gyre/progress"
)

// A price is replaced. Once nobody can ask about the old one, the trace forgets it.
func Example() {
	type price = arrange.Update[string, int]
	trace, err := arrange.NewTrace[string, int](1)
	if err != nil {
		log.Fatal(err)
	}
	trace.Add(price{Key: "tea", Val: 3, Time: progress.Time{0}, Diff: 1})
	trace.Add(price{Key: "tea", Val: 3, Time: progress.Time{1}, Diff: -1})
	trace.Add(price{Key: "tea", Val: 4, Time: progress.Time{1}, Diff: 1})
	fmt.Println(slices.Collect(trace.Seal(progress.Antichain[progress.Time]{{1}}).All()))
	trace.Seal(progress.Antichain[progress.Time]{{2}})
	fmt.Println(trace.Lookup("tea"))

	trace.CompactTo(progress.Time{2})
	for trace.Tidy() {
	}
	fmt.Println(trace.Lookup("tea"))
	// Output:
	// [{tea 3 (0) 1}]
	// [{tea 3 (0) 1} {tea 3 (1) -1} {tea 4 (1) 1}]
	// [{tea 4 (2) 1}]
}
