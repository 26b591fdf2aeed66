package graphio

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/gyre-dataflow/gyre/internal/tabular"
	"github.com/gyre-dataflow/gyre/internal/testkit/effort"
)

func pick[T any](rng *rand.Rand, choices ...T) T { return choices[rng.IntN(len(choices))] }

// nearlyPlainRow returns a row that is plain, or is one slip away from it.
func nearlyPlainRow(rng *rand.Rand, sep string) (row string) {
	letter := pick(rng, "", "", "v")
	for range 2 + pick(rng, 0, rng.IntN(4)) {
		field := fmt.Sprint(letter, rng.Int64()>>rng.IntN(64))
		if rng.IntN(4) == 0 {
			field = pick(rng, "", "0", "00", "01", "-1", "+1", "1.5", "1,5", "1e2", "e", "-", "1:", "1/", "#", `"1"`, "9223372036854775808",
				"a", "a b", " a", "a!", "Zoë", "\u00a0a", "\uFEFFa", "\xff", "a\"b", "%a", ";", "->", "from", "a\x01", "1970-01-02", "12:00", `"a b"`, `" a"`, `""`, `"a""b"`, `"a,b"`, `"a"b`, "Mar", "2024", "#a", "{}", "Undirected", "a-very-long-name-indeed")
		}
		row += field + pick(rng, sep, sep, sep, sep, sep, sep, sep+sep, sep+" ", "\t", "")
	}
	return strings.TrimSuffix(row, pick(rng, sep, "")) + pick(rng, "\n", "\r", "\r\n")
}

// readGenerally is [edgeParser.appendRows] without the fast path.
func readGenerally(l *edgeList) (rows []Row, err error) {
	p := newEdgeParser(&l.layout, l.options)
	for text, err := l.lines.next(); err == nil; text, err = l.lines.next() {
		if !p.isRow(text) {
			continue
		}
		if rows, err = p.appendRow(rows, l.lines); err != nil {
			return rows, l.lines.reject(err)
		}
	}
	return rows, nil
}

func TestShortDecimalsAreRoundedAsByStrconv(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		digits := fmt.Sprint(rng.Int64() >> rng.IntN(64))
		point := rng.IntN(len(digits) + 1)
		text := digits[:point] + "." + digits[point:]
		want, _ := strconv.ParseFloat(text, 64)
		if got, err := parseWeight([]byte(text), comma); got != want || err != nil {
			t.Fatalf("%s gives %v, %v", text, got, err)
		}
	}
}

func TestTheFastPathAgreesWithTheGeneralOne(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range effort.Pick(5000, 50_000) {
		sep := pick(rng, " ", "\t", ",", ";", "|")
		text := pick(rng, "", "from"+sep+"to"+sep+pick(rng, "w\n", "type\n")) + "1" + sep + "2" + pick(rng, sep+"3\n", "\n") + nearlyPlainRow(rng, sep) + "4" + sep + "5" + sep + "6\n# The fast path stays clear of the end.\n"
		o := pick(rng, Options{}, weighted, withColumns(t, "src,dst,time,weight"), withColumns(t, "time,dst,src"), withColumns(t, "_,src,dst"))
		r, err := NewReader(strings.NewReader(text), "g", o)
		if err != nil {
			continue
		}
		rows, err := readGenerally(r.body.(*edgeList))
		_, fastRows, fastErr := readRows(strings.NewReader(text), "g", o)
		if !slices.Equal(rows, fastRows) || fmt.Sprint(err) != fmt.Sprint(fastErr) {
			t.Fatalf("%q:\ngeneral %v, %v\nfast    %v, %v", text, rows, err, fastRows, fastErr)
		}
	}
}

func TestPlainUpdatesAreReadLikeOthers(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		sep := pick(rng, " ", "\t", ",")
		row := strings.Join([]string{pick(rng, "7", "07", "7.5"), pick(rng, "+", "-", "-1", "*"), pick(rng, "1", "01", "a"), pick(rng, "123456789", "2 ", "")}, sep)
		compareWithTrickle(t, "1"+sep+"+"+sep+"1"+sep+"2\n"+row+pick(rng, "\n", "\r\n")+"8\n# The end is near.\n?", func(in io.Reader) (all string) {
			r := NewUpdateReader(in, "u")
			for u, err := r.Read(); !errors.Is(err, io.EOF); u, err = r.Read() {
				all += fmt.Sprintf("%v %v %d %q|", u, err, r.Line(), r.Text())
			}
			return all
		})
	}
}

func TestTheFastPathTakesPlainRows(t *testing.T) {
	lines := newLineReader("g")
	_, err := lines.open(strings.NewReader("#\n0,123456789012,.5e1,7\r\nNew York,Zoë,2\n# The end is near.\n"), tabular.Packing{})
	must(err)
	lines.skipThrough(1)
	p := newEdgeParser(&layout{sep: comma, columns: defaultColumns, direction: absent}, &weighted)
	if got := fmt.Sprint(p.appendPlain(nil, lines), lines.Lines()); got != "[{{0 123456789012} 5 0 false} {{New York Zoë} 2 0 false}] 3" {
		t.Errorf("got %s", got)
	}
}

// largeFiles are the header and the row of a file of n edges between vertices below 10⁷.
var largeFiles = []struct {
	name, header, row string
	options           Options
}{
	{"edges", "# %d\n", "%d\t%d\n", Options{}},
	{"weighted-csv", "# %d\nsource,target,weight\r\n", "%d,%d,12.5\r\n", weighted},
	{"mtx", "%%%%MatrixMarket matrix coordinate real general\n10000000 10000000 %d\n", "%d %d -.2788416\n", Options{}},
	{"dimacs", "p sp 10000000 %d\n", "a %d %d 535\n", weighted},
	{"adjacency", "# %d\n", "%d %d\n", Options{Format: Adjacency}},
	{"metis", "10000000 %d\n", "%d %d\n", Options{Format: METIS}},
}

func largeText(header, row string, n int) string {
	rng := rand.New(rand.NewPCG(1, 2))
	text := fmt.Appendf(nil, header, n)
	for range n {
		text = fmt.Appendf(text, row, 1+rng.IntN(2_000_000), 1+rng.IntN(2_000_000))
	}
	return string(text)
}

func TestIntegerRowsDoNotAllocate(t *testing.T) {
	const rows = 10_000
	check := func(name string, read func() error) {
		n := testing.AllocsPerRun(rows/2, func() { must(read()) })
		if n != 0 {
			t.Errorf("%s: a row allocates %v times, want 0", name, n)
		}
	}
	for _, f := range largeFiles {
		r, err := NewReader(strings.NewReader(largeText(f.header, f.row, rows)), "g", f.options)
		must(err)
		check(f.name, func() error { _, err := r.Read(); return err })
	}
	updates := NewUpdateReader(strings.NewReader(largeText("%d\n", "7 + %d -%d\n", rows)), "u")
	check("updates", func() error { _, err := updates.Read(); return err })
	vertices := NewVertexReader(strings.NewReader(largeText("%d\n", "%d\n%d\n", rows)), "v")
	check("vertices", func() error { _, err := vertices.Read(); return err })
}

func TestABlockOfNamesAllocatesOnce(t *testing.T) {
	r, err := NewReader(strings.NewReader(largeText("# %d\n", "v%d,v%d\n", 50_000)), "g", Options{})
	must(err)
	var rows []Row
	read := func() {
		rows, err = r.ReadBlock(rows[:0])
		must(err)
	}
	read()
	if n := testing.AllocsPerRun(5, read); n > 2 || len(rows) < 1000 {
		t.Errorf("a block of %d rows allocates %v times", len(rows), n)
	}
}

// benchmarkRows is how many rows a benchmark reads before it opens its file again.
const benchmarkRows = 1 << 20

func BenchmarkReader(b *testing.B) {
	run := func(name, header, row string, pack func(string) string, o Options) {
		b.Run(name, func(b *testing.B) {
			text := pack(largeText(header, row, benchmarkRows))
			var r *Reader
			var err error
			var rows []Row
			for i, left := 0, 0; b.Loop(); i++ {
				if i%benchmarkRows == 0 {
					r, err = NewReader(strings.NewReader(text), "g", o)
					must(err)
					left = 0
				}
				if left == 0 {
					rows, err = r.ReadBlock(rows[:0])
					must(err)
					left = len(rows)
				}
				left--
			}
		})
	}
	for _, f := range largeFiles {
		run(f.name, f.header, f.row, strings.Clone, f.options)
	}
	run("gzip", "# %d\n", "%d\t%d\n", gzipped, Options{})
	run("zstd", "# %d\n", "%d\t%d\n", zstded, Options{})
	run("quoted-names", "# %d\n", "\"v%d\",\"v%d\"\n", strings.Clone, Options{})
	run("index-column", "# %d\n,from,to\n", "7,%d,%d\n", strings.Clone, Options{})
	run("text-names", "# %d\n", "v%d,v%d\n", strings.Clone, Options{})
}

func BenchmarkUpdateReader(b *testing.B) {
	text := largeText("# %d\n", "1700000000 + %d %d\n", benchmarkRows)
	var r *UpdateReader
	for i := 0; b.Loop(); i++ {
		if i%benchmarkRows == 0 {
			r = NewUpdateReader(strings.NewReader(text), "u")
		}
		if _, err := r.Read(); err != nil {
			b.Fatal(err)
		}
	}
}
