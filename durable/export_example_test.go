package durable_test

import (
	"context"
	"log"
	"os"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/durable"
	"github.com/gyre-dataflow/gyre/timely"
)

func ExampleExport() {
	ctx := context.Background()
	dir, _ := os.MkdirTemp("", "state")
	defer func() { _ = os.RemoveAll(dir) }()

	prices := differential.NewKeyedTable[string, int64]("prices")
	err := differential.Run(ctx, timely.Config{Store: durable.In(dir)}, func(s *timely.Scope) { prices.In(s) }, func(flow *differential.Flow) error {
		tx := flow.Begin()
		prices.Set(tx, "tea", 3)
		prices.Set(tx, "bun", 2)
		return tx.Commit(ctx)
	})
	if err == nil {
		err = durable.Export{Dir: dir, Table: "prices"}.Write(ctx, os.Stdout, durable.CSV)
	}
	if err != nil {
		log.Print(err)
	}
	// Output:
	// Key,Val
	// bun,2
	// tea,3
}
