package durable_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/durable"
	"github.com/gyre-dataflow/gyre/eventtime"
	"github.com/gyre-dataflow/gyre/timely"
)

type sale struct {
	Minute int64
	Item   string
}

func readSales(s *timely.Scope, from eventtime.Origin[sale], letters func(*differential.Collection[eventtime.BadRecord])) *differential.Collection[sale] {
	events, _ := eventtime.Read(eventtime.NewReader(s, nil, time.Millisecond), eventtime.Source[sale]{
		Policy: eventtime.Policy[sale]{Time: func(s sale) int64 { return s.Minute }}, From: from, Batch: 2, DeadLetters: letters,
	})
	return eventtime.ToCollection(events)
}

// recordsOf leaves out the epochs and differences of a ledger's lines.
func recordsOf(lines []string) (records []string) {
	for _, line := range lines {
		records = append(records, strings.SplitN(line, " ", 3)[2])
	}
	return records
}

func TestFilesAsPeopleWriteThem(t *testing.T) {
	for _, c := range []struct {
		format     durable.Format
		text, want string
	}{
		{durable.CSV, "", ""},
		{durable.CSV, "Minute,Item", ""},
		{durable.CSV, "\ufeff item ,note,MINUTE\r\ntea,x,1\r\n\r\n\"a,\"\"b\"\"\nc\",,2", "{1 tea}|{2 a,\"b\"\nc}"},
		{durable.CSV, "Minute,Item\n1,tea\nsoon,tea\n", "in:3: "},
		{durable.CSV, "Minute,Item\n1,\"a\nb\"\n2,tea,cake\n", "in:4: "},
		{durable.CSV, "Minute,Item\n1,6\" pie\n", "in:2: bare \""},
		{durable.CSV, "Minute,Item\n1,caf\xe9\n", "in:2: the text is not UTF-8"},
		{durable.CSV, "Minute;Item\n 1 ;a,b\n;\n2;\"c\nd\"\n", "{1 a,b}|{2 c\nd}"},
		{durable.CSV, "Minute\tItem\n1\t tea\n", "{1  tea}"},
		{durable.CSV, "\nSales in May\n", `in:2: the header has no column "Minute", only ["Sales in May"]`},
		{durable.JSONLines, "\ufeff{\"minute\":1,\"item\":\"tea\",\"x\":0}\r\n \n{\"Minute\":2,\"Item\":\"\"}", "{1 tea}|{2 }"},
		{durable.JSONLines, "\nnull\n", "in:2: null is not a record"},
		{durable.JSONLines, `{"Minuet":1,"Item":"tea"}`, `in:1: field "Minute": it is missing`},
		{durable.JSONLines, "{\"Minute\":1", "in:1: not one whole JSON value"},
		{durable.CSV, "Minute,Item\r1,tea\r2,\"a\rb\"\r", "{1 tea}|{2 a\rb}"},
		{durable.CSV, "Sales in May\n\nsep=|\nMinute|Item\n1.0|tea|\n\ufeffMinute|Item\n2|pie", "{1 tea}|{2 pie}"},
		{durable.CSV, "Minute,Item,\"a\nnote\"\n1,tea,\n", "{1 tea}"},
		{durable.CSV, "1,tea\n2,pie\n", `in:1: the header has no column "Minute"`},
		{durable.CSV, "Minute,Item,Minute\n", `in:1: the header has the column "Minute" twice`},
		{durable.CSV, "Minute,Item\n1," + strings.Repeat("a", 16<<20), "in:2: the row is longer than 16 MiB"},
	} {
		t.Chdir(t.TempDir())
		writeFile(t, "in", c.text)
		var sink ledger[sale]
		err := runToEnd(t.Context(), timely.Config{Workers: 2}, func(s *timely.Scope) { durable.Write(readSales(s, durable.Files[sale](c.format, "in"), nil), &sink) })
		if strings.HasPrefix(c.want, "in:") {
			requireError(t, err, nil, c.want)
		} else if got := strings.Join(recordsOf(sink.lines), "|"); got != c.want || err != nil {
			t.Errorf("%.80q gives %q, %v; want %q", c.text, got, err, c.want)
		}
	}
}

func TestFilesAndDeadLettersAreReadOnceAcrossCrashes(t *testing.T) {
	var all history
	for seed := range seedsUntil(t, all.isEventful) {
		format, row, text := durable.CSV, "%d,\"tea\n%d\"\n", "\ufeffMinute,Item\n"
		if seed%2 == 1 {
			format, row, text = durable.JSONLines, `{"Minute":%d,"Item":"tea %d"}`+"\n", ""
		}
		for i := range 150 {
			if text += fmt.Sprintf(row, i, i); i%7 == 0 {
				text += "rubbish\n\n"
			}
		}
		dir := folderWith(t, map[string]string{"a": text, "b": text + "cut short"})
		into := func(sales *ledger[sale], letters *ledger[eventtime.BadRecord]) func(*timely.Worker) error {
			return func(w *timely.Worker) error {
				w.Dataflow(func(s *timely.Scope) {
					from := durable.Files[sale](format, filepath.Join(dir, "a"), filepath.Join(dir, "b"))
					durable.Write(readSales(s, from, func(c *differential.Collection[eventtime.BadRecord]) { durable.Write(c, letters) }), sales)
				})
				return nil
			}
		}
		var sales, wantSales ledger[sale]
		var letters, wantLetters ledger[eventtime.BadRecord]
		if must(t, timely.Run(t.Context(), timely.Config{Workers: 1}, into(&wantSales, &wantLetters))); len(wantSales.lines) != 150 || len(wantLetters.lines) != 45 {
			t.Fatalf("there are %d sales and %d dead letters", len(wantSales.lines), len(wantLetters.lines))
		}
		all.crashUntilDone(t, seed, into(&sales, &letters))
		requireSame(t, sales.lines, wantSales.lines)
		requireSame(t, letters.lines, wantLetters.lines)
	}
}

// A quota is a ledger that kills the run once it has some lines.
type quota struct {
	*ledger[sale]
	lines int
}

func (q quota) Commit(ctx context.Context, changes []differential.Update[sale], next uint64) ([]byte, error) {
	if _, err := q.ledger.Commit(ctx, changes, next); err != nil || len(q.ledger.lines) < q.lines {
		return nil, err
	}
	return nil, errKilled
}

func TestAGrowingFileIsFollowedAndMustNotChange(t *testing.T) {
	for _, every := range []time.Duration{1, durable.OnRequest} {
		t.Chdir(t.TempDir())
		sink := new(ledger[sale])
		follow := func(text string, lines int) error {
			writeFile(t, "in", text)
			return runToEnd(t.Context(), timely.Config{Workers: lines%3 + 1, Store: durable.Options{Every: every}.In("state")}, func(s *timely.Scope) {
				durable.Write(readSales(s, durable.GrowingFiles[sale](durable.CSV, "in"), nil), quota{sink, lines})
			})
		}
		const start = "Minute,Item\n1,tea\n2,cake\n3,co"
		requireError(t, follow(start, 2), errKilled)
		requireError(t, follow(start+"coa\n4,tea\n", 4), errKilled)
		requireError(t, follow(start+"COA\n4,tea\n5,tea\n", 5), eventtime.ErrChanged, "in: ")
		requireError(t, follow(start, 5), eventtime.ErrChanged, "in: ")
		requireError(t, follow(start+"coa\n4,tea\n5,pie\n", 5), errKilled)
		requireSame(t, recordsOf(sink.lines), []string{"{1 tea}", "{2 cake}", "{3 cocoa}", "{4 tea}", "{5 pie}"})
	}
}

func TestAFileThatHasEndedIsStillChecked(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "long", "Minute,Item\n"+strings.Repeat("1,tea\n", 2000))
	run := func(short string) error {
		writeFile(t, "short", short)
		return runToEnd(t.Context(), timely.Config{Workers: 1, Store: durable.Options{Every: 1}.In("state")}, func(s *timely.Scope) {
			durable.Write(readSales(s, durable.Files[sale](durable.CSV, "short", "long"), nil), new(ledger[sale]))
		})
	}
	must(t, errors.Join(run("Minute,Item\n1,tea\n"), run("Minute,Item\n1,tea\n")))
	requireError(t, run("Minute,Item\n1,pie\n"), eventtime.ErrChanged, "short: ")
}

func TestARunEndsAlthoughASourceIsAheadOfItsTables(t *testing.T) {
	for _, every := range []time.Duration{1, durable.OnRequest} {
		table, view, store := differential.NewTable[sale]("sales"), differential.NewView[sale]("all"), durable.Options{Every: every}.In(t.TempDir())
		var sales []sale
		for i := range int64(100) {
			sales = append(sales, sale{i, "tea"})
		}
		read := 0
		for run := range 3 {
			build := func(s *timely.Scope) { view.Show(table.In(s).Concat(readSales(s, eventtime.Slices(sales), nil))) }
			must(t, differential.Run(t.Context(), timely.Config{Workers: 1 + run, Store: store}, build, func(flow *differential.Flow) error {
				tx := flow.Begin()
				table.Insert(tx, sale{int64(run), "cake"})
				return tx.Commit(t.Context())
			}))
			got := slices.Collect(view.All())
			teas := slices.DeleteFunc(slices.Clone(got), func(s sale) bool { return s.Item != "tea" })
			if len(got)-len(teas) != run+1 || len(teas) < read || !slices.Equal(teas, sales[:len(teas)]) {
				t.Errorf("after run %d the view has %v, and before it had %d sales of tea", run, got, read)
			}
			read = len(teas)
		}
	}
}

func TestAGrowingFileIsFollowedThroughRotations(t *testing.T) {
	for _, every := range []time.Duration{1, durable.OnRequest} {
		t.Chdir(t.TempDir())
		sink := new(ledger[sale])
		for day := 1; day <= 3; day++ {
			writeFile(t, "in", fmt.Sprintf("Minute,Item\n%d,tea\n", day))
			requireError(t, runToEnd(t.Context(), timely.Config{Workers: day, Store: durable.Options{Every: every}.In("state")}, func(s *timely.Scope) {
				durable.Write(readSales(s, durable.GrowingFiles[sale](durable.CSV, "in"), nil), quota{sink, 2*day - 1})
			}), errKilled)
			writeFile(t, fmt.Sprint("in-2024010", day), readFile(t, "in")+fmt.Sprintf("%d,toast\n", day))
		}
		requireSame(t, recordsOf(sink.lines), []string{"{1 tea}", "{1 toast}", "{2 tea}", "{2 toast}", "{3 tea}"})
	}
}

func TestPatternsAndFoldersStandForFilesThatMustStayTheSame(t *testing.T) {
	for _, path := range []string{"in", "in/*.csv"} {
		for _, every := range []time.Duration{1, durable.OnRequest} {
			t.Chdir(t.TempDir())
			must(t, os.Mkdir("in", 0o700))
			sink := new(ledger[sale])
			run := func() error {
				return runToEnd(t.Context(), timely.Config{Workers: 2, Store: durable.Options{Every: every}.In("state")}, func(s *timely.Scope) {
					durable.Write(readSales(s, durable.Files[sale](durable.CSV, path), nil), sink)
				})
			}
			requireError(t, run(), nil, "matches no file")
			writeFile(t, "in/b.csv", "Minute,Item\n8,tea\n9,tea\n")
			writeFile(t, "in/c.csv", "Item,Minute\ncake,1\n")
			writeFile(t, "in/.hidden.csv", "rubbish")
			must(t, errors.Join(run(), run()))
			for _, name := range []string{"in/a.csv", "in/d.csv"} {
				writeFile(t, name, readFile(t, "in/b.csv"))
				requireError(t, run(), eventtime.ErrChanged, "GrowingFiles")
				must(t, os.Remove(name))
			}
			writeFile(t, "in/c.csv", "Item,Minute\ncake,1\npie,2\n")
			requireError(t, run(), eventtime.ErrChanged, "GrowingFiles")
			requireSame(t, recordsOf(sink.lines), []string{"{1 cake}", "{8 tea}", "{9 tea}"})
		}
	}
}

func TestAStrayQuoteSpoilsOnlyItsLine(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "in", "Minute,Item\r1,\"tea\r2,cake\r3,\"pie\"\r4,\"jam\r5,toast")
	var sales ledger[sale]
	var letters ledger[eventtime.BadRecord]
	must(t, runToEnd(t.Context(), timely.Config{Workers: 1}, func(s *timely.Scope) {
		from := durable.Files[sale](durable.CSV, "in")
		durable.Write(readSales(s, from, func(c *differential.Collection[eventtime.BadRecord]) { durable.Write(c, &letters) }), &sales)
	}))
	requireSame(t, recordsOf(sales.lines), []string{"{2 cake}", "{3 pie}", "{5 toast}"})
	const reason = `a quoted field does not end`
	requireSame(t, recordsOf(letters.lines), []string{`{in:2 ` + reason + ` 1,"tea}`, `{in:5 ` + reason + ` 4,"jam}`})
}

func TestTheRowsOfASink(t *testing.T) {
	type record struct {
		eventtime.Result[string, float64]
		Tags   []string `csv:"tags"`
		Secret int      `csv:"-" json:"-"`
	}
	for format, want := range map[durable.Format]string{
		durable.CSV:       "epoch,diff,Key,Window.Start,Window.End,Val,tags\n" + `3,-2,"'=1,2",-5,5,-0.5,"[""a""]"` + "\n",
		durable.JSONLines: `{"epoch":3,"diff":-2,"record":{"Key":"=1,2","Window":{"Start":-5,"End":5},"Val":-0.5,"Tags":["a"]}}` + "\n",
	} {
		path := filepath.Join(t.TempDir(), "out")
		must(t, runToEnd(t.Context(), timely.Config{Workers: 1}, func(s *timely.Scope) {
			in, result := differential.NewInput[record](s), eventtime.Result[string, float64]{Key: "=1,2", Window: eventtime.Window{Start: -5, End: 5}, Val: -0.5}
			in.UpdateAt(record{result, []string{"a"}, 7}, timely.Time{3}, -2)
			durable.Write(in.Collection(), durable.FileSink[record](format, path))
		}))
		if got := readFile(t, path); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
