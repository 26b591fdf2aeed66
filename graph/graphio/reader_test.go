package graphio

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"testing"
	"testing/iotest"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// readRows returns the rows up to the end or the first error.
func readRows(in io.Reader, file string, o Options) (r *Reader, rows []Row, err error) {
	if r, err = NewReader(in, file, o); err == nil {
		rows, err = drain(r)
	}
	return r, rows, err
}

func drain(r *Reader) (rows []Row, err error) {
	for err == nil {
		var row Row
		if row, err = r.Read(); err == nil {
			rows = append(rows, row)
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return rows, err
}

// describe returns the error, or else the graph as "sym|src>dst:weight@time|vertex|warning".
func describe(in io.Reader, file string, o Options) string {
	r, rows, err := readRows(in, file, o)
	if err != nil {
		return gist(err)
	}
	var parts []string
	if r.Symmetric() {
		parts = append(parts, "sym")
	}
	for _, row := range rows {
		part := row.Edge.Src.String()
		if !row.IsVertex {
			part += ">" + row.Edge.Dst.String()
		}
		if row.Weight != 1 {
			part += fmt.Sprint(":", row.Weight)
		}
		if r.Timed() {
			part += fmt.Sprint("@", row.Time)
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, "|")
}

// gist returns a message without the file's first rows, and without the advice that every bad row gets.
func gist(err error) string {
	message, _, _ := strings.Cut(err.Error(), "\n")
	return strings.TrimSuffix(message, "; --skip-bad-rows FILE sets such rows aside")
}

// An example is a file's text, and how describe should describe it.
type example struct{ text, want string }

// check also reads each example a byte at a time, since what is read must not depend on how the text arrives.
func check(t *testing.T, file string, o Options, samples []example) {
	t.Helper()
	for _, s := range samples {
		for _, in := range []io.Reader{strings.NewReader(s.text), iotest.OneByteReader(strings.NewReader(s.text))} {
			if got := describe(in, file, o); got != s.want {
				t.Errorf("%.80q:\ngot  %.300s\nwant %.300s", s.text, got, s.want)
				break
			}
		}
	}
}

var weighted = Options{Weights: true}

func TestRecognition(t *testing.T) {
	const pair = "2 1\n2\n1\n"
	for file, s := range map[string]example{
		"g.GRAPH":    {pair, "sym|1>2|2>1|1|2"},
		"g.metis.gz": {gzipped(pair), "sym|1>2|2>1|1|2"},
		"g.adj.zst":  {zstded(pair), "2>1|2|1"},
		"g.csv":      {"1 2\n", "1>2"},
		"h.csv":      {"10 20 Main St,Elm St\n", "10 20 Main St>Elm St"},
		"g.mtx":      {"c\np sp 1 0\n", "1"},
		"g.gr":       {"%%MatrixMarket matrix coordinate pattern general\n1 1 0\n", "1"},
		"out.graph":  {"% asym unweighted\n1 2\n", "1>2"},
		"empty.mtx":  {"", ""},
		"g.txt":      {"c d\ncat dog\np q\n", "c>d|cat>dog|p>q"},
	} {
		check(t, file, Options{}, []example{s})
	}
	check(t, "g.graph", Options{Format: EdgeList}, []example{{"2 1\n", "2>1"}, {"{ }\n", "{>}"}})
	check(t, "g", Options{Format: CSV}, []example{
		{"a b;c\n", "a b>c"},
		{"1 2\n", "g:1: most rows have too few columns when they are split at commas; pass --separator CHAR or --format FORMAT"},
	})
	check(t, "g.graph", withColumns(t, "dst,src"), []example{{pair, "g.graph:1: --columns is for edge lists, but the format is metis"}})
}

func TestOtherFormatsAreRefused(t *testing.T) {
	looksLike := func(format string) string {
		return "g:1: the file looks like " + format + ", which cannot be read; export an edge list, or pass --format edges if this is one"
	}
	check(t, "g", Options{}, []example{
		{"<!DOCTYPE html>\n", looksLike("HTML")},
		{"dl n=4\n", looksLike("UCINET's DL")},
		{"PAR1\x15\x04", "g:1: the file is Parquet, which needs Options.Parquet"},
		{"(1, 2)\n", looksLike("a list of Python tuples")},
		{"digraph G {\n", looksLike("DOT")},
		{"// roads\ngraph {\n", looksLike("DOT")},
		{"PK\x03\x04\x14\x00", "g:1: the file is a zip archive or a workbook; unpack it, or save it as CSV"},
		{"\xfd7zXZ\x00", "g:1: the file is compressed with xz; unpack it first"},
		{"1 2\n3\x004\n", "g:2: a NUL byte: the file is binary, or UTF-16 without a byte order mark"},
	})
	check(t, "g.dot", Options{}, []example{{"graph G\n{\n", strings.Replace(looksLike("DOT"), "g", "g.dot", 1)}})
}

func TestALineCutShortByAFailureIsNotAnEdge(t *testing.T) {
	broken := errors.New("broken")
	for _, text := range []string{"1 2\n3 4", strings.TrimSuffix(gzipped("1 2\n3 4"), "\x00")} {
		r, rows, err := readRows(io.MultiReader(strings.NewReader(text), iotest.ErrReader(broken)), "g", Options{})
		if len(rows) != 1 || !errors.Is(err, broken) || err.Error() != "g:2: broken" {
			t.Fatalf("got %v, %v", rows, err)
		}
		if _, again := r.Read(); !errors.Is(again, err) {
			t.Errorf("the next Read gives %v", again)
		}
	}
}

func TestLongLines(t *testing.T) {
	check(t, "g", Options{}, []example{
		{"1 2\n" + strings.Repeat("x", maxLineSize+1), "g:2: the line is longer than the limit of 1 MiB"},
		{"1 2" + strings.Repeat(" ", maxLineSize-3) + "\r\n3 4", "1>2|3>4"},
	})
	const degree = maxLineSize
	hub := strings.Repeat(" 1", degree)
	for file, text := range map[string]string{"g.adj": "2" + hub, "g.graph": fmt.Sprintf("1 %d\n%s", degree, hub)} {
		if _, rows, err := readRows(strings.NewReader(text), file, Options{}); err != nil || len(rows) < degree {
			t.Errorf("%s: read %d rows, %v", file, len(rows), err)
		}
	}
}

func TestAPathIsNamedOnce(t *testing.T) {
	in := iotest.ErrReader(&fs.PathError{Op: "read", Path: "g", Err: fs.ErrPermission})
	if got := describe(in, "g", Options{}); got != "g:1: permission denied" {
		t.Errorf("got %s", got)
	}
}
