package durable_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/durable"
	"github.com/gyre-dataflow/gyre/timely"
)

func runOnce[T any](dir string, table *differential.Table[T], build func(*timely.Scope), records ...T) {
	check(differential.Run(context.Background(), timely.Config{Store: durable.In(dir)}, build, func(flow *differential.Flow) error {
		tx := flow.Begin()
		for _, r := range records {
			table.Insert(tx, r)
		}
		return tx.Commit(flow.Context())
	}))
}

// The second version has another field and another function. The table stays, and the file is given the difference.
func Example_newVersion() {
	dir, remove := temporaryFolder()
	defer remove()
	out := filepath.Join(dir, "names.csv")
	{
		type member struct{ Name string }
		members := differential.NewTable[member]("members")
		build := func(s *timely.Scope) {
			names := differential.Map(members.In(s), func(m member) string { return m.Name })
			durable.Write(names, durable.FileSink[string](durable.CSV, out))
		}
		runOnce(dir, members, build, member{Name: "Tern"})
	}
	{
		type member struct {
			Team differential.Maybe[string]
			Name string
		}
		members := differential.NewTable[member]("members")
		build := func(s *timely.Scope) {
			names := differential.Map(members.In(s), func(m member) string { return strings.ToLower(m.Name) })
			durable.Write(names, durable.FileSink[string](durable.CSV, out))
		}
		runOnce(dir, members, build)
	}
	rows, err := os.ReadFile(out)
	check(err)
	fmt.Print(string(rows))
	// Output:
	// epoch,diff,record
	// 1,1,Tern
	// 2,-1,Tern
	// 2,1,tern
}
