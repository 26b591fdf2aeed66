package main

import (
	"maps"
	"strings"
	"testing"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/durable"
	"github.com/gyre-dataflow/gyre/timely"
)

// storeTables leaves the folder s as a program with two tables would, and calls meanwhile while that still runs.
func storeTables(t *testing.T, meanwhile func()) {
	t.Helper()
	prices, debts := differential.NewKeyedTable[string, int64]("prices"), differential.NewTable[string]("debts")
	build := func(s *timely.Scope) {
		prices.In(s)
		debts.In(s)
	}
	must(t, differential.Run(t.Context(), timely.Config{Workers: 2, Store: durable.In("s")}, build, func(flow *differential.Flow) error {
		tx := flow.Begin()
		prices.Set(tx, "tea", 3)
		prices.Set(tx, "=bun", 2)
		debts.Update(tx, "ann", -2)
		err := tx.Commit(t.Context())
		meanwhile()
		return err
	}))
}

func TestStateListsAndExportsTables(t *testing.T) {
	inDirectoryWith(t, nil)
	const pricesCSV, pricesJSON = "Key,Val\n'=bun,2\ntea,3\n", `{"Key":"=bun","Val":2}` + "\n" + `{"Key":"tea","Val":3}` + "\n"
	check := func() {
		listing := strings.Join(strings.Fields(gyre(t, "", "state", "s").out), " ")
		if want := `table "debts" string table "prices" {Key string; Val int64}`; !strings.Contains(listing, want) {
			t.Errorf("got %q; want %q", listing, want)
		}
		for args, want := range map[string]string{"prices": pricesCSV, "prices --output-format jsonl": pricesJSON, "debts --counts": "Val,Count\nann,-2\n"} {
			if got := gyre(t, "", strings.Fields("state s --export "+args)...); got != (outcome{out: want}) {
				t.Errorf("%s: got %+v; want %q", args, got, want)
			}
		}
	}
	storeTables(t, check)
	check()
	for args, want := range map[string]string{"a.CSV": pricesCSV, "b.jsonl": pricesJSON, "c.parquet": "PAR1", "d.csv --output-format parquet": "PAR1"} {
		got := gyre(t, "", strings.Fields("state s --export prices -o "+args)...)
		if text := textOf(strings.Fields(args)[0]); got != (outcome{}) || !strings.HasPrefix(text, want) || !strings.HasSuffix(text, want) {
			t.Errorf("%s: got %+v, and %q", args, got, text)
		}
	}
}

func TestAnExportThatFailsChangesNoFile(t *testing.T) {
	inDirectoryWith(t, map[string]string{"out": "as it was"})
	storeTables(t, func() {})
	before := everyFile(t)
	for args, want := range map[string]string{
		"s --export price -o out":        `s has no table "price"; it has "debts", "prices"`,
		"s --export debts -o out":        "the count -2, which cannot be written as so many rows; export it with its counts, by --counts",
		"nowhere --export prices -o out": "nowhere: no such file",
		"s --export prices -o no/out":    "gyre: no/out: no such file",
	} {
		requireFailure(t, gyre(t, "", strings.Fields("state "+args)...), want)
	}
	for args, want := range map[string]string{
		"-o out":                              "--output needs --export",
		"--counts":                            "--counts needs --export",
		"--export prices --output-format tsv": "want one of csv, jsonl, parquet",
		"--export prices -o s/job":            "outside DIR",
		"--export prices -o kafka://127.0.0.1:1/t": "not to a topic",
	} {
		if got := gyre(t, "", strings.Fields("state s "+args)...); got.status != exitUsage || !strings.Contains(got.err, want) {
			t.Errorf("%s: got %+v", args, got)
		}
	}
	if !maps.Equal(everyFile(t), before) {
		t.Error("the files have changed")
	}
}

func TestAFailedFirstRunLeavesTheFolderFree(t *testing.T) {
	inDirectoryWith(t, map[string]string{"bad": "a b\nc\n", "g": "a b\n"})
	requireFailure(t, gyre(t, "", strings.Fields("wcc --state s bad")...), "bad")
	if got := gyre(t, "", strings.Fields("kcore --state s g")...); got != (outcome{out: table("a 1|b 1")}) {
		t.Errorf("got %+v", got)
	}
}
