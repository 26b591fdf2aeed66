package graphio_test

import (
	"errors"
	"fmt"
	"io"
	"log"
	"strings"

	"github.com/gyre-dataflow/gyre/graph/graphio"
)

func ExampleReader() {
	const file = `Ferry routes
To;From;Weight
Mull;Oban;0,75
"Port Ellen";Kennacraig;2,25
`
	r, err := graphio.NewReader(strings.NewReader(file), "ferries.csv", graphio.Options{Weights: true})
	if err != nil {
		log.Fatal(err)
	}
	for {
		row, err := r.Read()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(row.Edge.Src, "to", row.Edge.Dst, row.Weight)
	}
	// Output:
	// Oban to Mull 0.75
	// Kennacraig to Port Ellen 2.25
}

func ExampleUpdateReader() {
	r := graphio.NewUpdateReader(strings.NewReader("1970-01-02 + Mull Jura\n90000 remove Mull Jura\n"), "ferries.updates")
	for {
		u, err := r.Read()
		if err != nil {
			fmt.Println(err)
			break
		}
		fmt.Println(u.Time, u.Diff, u.Edge.Src, u.Edge.Dst)
	}
	// Output:
	// 86400 1 Mull Jura
	// ferries.updates:2: the operation "remove" is neither + nor -; --skip-bad-rows FILE sets such rows aside
}
