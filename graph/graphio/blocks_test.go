package graphio

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gyre-dataflow/gyre/internal/testkit/effort"
)

// choppy gives its text in small reads, each of which makes a block.
type choppy struct {
	io.Reader
	rng *rand.Rand
}

func (c choppy) Read(p []byte) (int, error) { return c.Reader.Read(p[:min(len(p), 1+c.rng.IntN(300))]) }

// readInParallel returns the rows in order of time, and the error that all goroutines must agree on.
func readInParallel(t *testing.T, r *Reader) ([]Row, error) {
	t.Helper()
	rows, errs := make([][]Row, 4), make([]error, 4)
	var all sync.WaitGroup
	for i := range rows {
		all.Go(func() {
			for errs[i] == nil {
				rows[i], errs[i] = r.ReadBlock(rows[i])
			}
		})
	}
	all.Wait()
	if len(slices.Compact(errs)) > 1 {
		t.Fatalf("the errors differ: %v", errs)
	}
	return slices.SortedFunc(slices.Values(slices.Concat(rows...)), func(a, b Row) int { return cmp.Compare(a.Time, b.Time) }), errs[0]
}

func TestBlocksGiveTheRowsAndFaultsOfTheFileInOrder(t *testing.T) {
	for seed := range effort.Pick[uint64](30, 300) {
		rng := rand.New(rand.NewPCG(seed, 0))
		end, skips, number := pick(rng, "\n", "\r\n", "\r"), seed%2 == 0, 1
		text := []byte("src,dst,time" + end)
		var want []Row
		var wantBad, bad []string
		for i := range int64(3 * headRows) {
			src, dst := randomName(rng), randomName(rng)
			row := fmt.Sprintf("%s,%s,%d", field(rng, src), field(rng, dst), i)
			switch n := rng.IntN(1000); {
			case n < 20:
				row = pick(rng, "", `# a "note`, ",,")
			case n < 22 && i > 10:
				row = pick(rng, "a", "a,,1", "a,b,soon", `"a"b,c,1`)
				wantBad = append(wantBad, fmt.Sprint(number+1, row))
			case skips || wantBad == nil:
				want = append(want, Row{Edge: Edge{Src: src, Dst: dst}, Weight: 1, Time: i})
			}
			text, number = append(text, strings.ReplaceAll(row+"\n", "\n", end)...), number+1+strings.Count(row, "\n")
		}
		var o Options
		if skips {
			o.BadRow = func(err *Error, text []byte) error {
				bad = append(bad, fmt.Sprint(err.Line, string(text)))
				return nil
			}
		}
		r, err := NewReader(choppy{strings.NewReader(string(text)), rng}, "g", o)
		must(err)
		rows, err := readInParallel(t, r)
		switch fault, failed := errors.AsType[*Error](err); {
		case !slices.Equal(rows, want):
			t.Fatalf("seed %d: got %d rows, want %d; %v", seed, len(rows), len(want), err)
		case skips && (failed || !slices.Equal(bad, wantBad)):
			t.Fatalf("seed %d: set aside %q, want %q; %v", seed, bad, wantBad, err)
		case !skips && wantBad != nil && (!failed || !strings.HasPrefix(wantBad[0], fmt.Sprint(fault.Line))):
			t.Fatalf("seed %d: got %v, want %s", seed, err, wantBad[0])
		}
	}
}

func TestABlockKnowsWhatEarlierOnesShowed(t *testing.T) {
	filler := strings.Repeat("1;2;3\n", 2*headRows)
	r, err := NewReader(choppy{strings.NewReader(filler + "1;2;0,5\n" + filler[:600] + "1;2;1.250\n" + filler), rand.New(rand.NewPCG(1, 2))}, "g", weighted)
	must(err)
	if rows, err := readInParallel(t, r); len(rows) != 2*headRows+101 || !strings.HasPrefix(err.Error(), "g:2102: the file has decimal commas") {
		t.Errorf("read %d rows, %v", len(rows), err)
	}
}

func TestBadRowsOfEachFormatCanBeSetAside(t *testing.T) {
	for file, c := range map[string]example{
		"g.mtx":  {coordinate + "pattern general\n2 2 2\n1 9\n1 2\n", "1>2|1|2, 3:1 9"},
		"g.gr":   {"p sp 2 2\na 1 x\na 1 2\n", "1>2|1|2, 2:a 1 x"},
		"g.adj":  {"a b \xff\nb c\n", "b>c, 1:a b \xff"},
		"g.gml":  {"graph [ directed 1 edge [ source 1 ]\nedge [ source 1 target 2 ] ]", "1>2, 1:1\t"},
		"g.json": {`{"src":1,"dst":2}` + "\n{\n", "1>2, 2:{"},
	} {
		var bad string
		got := describe(strings.NewReader(c.text), file, Options{BadRow: func(err *Error, text []byte) error {
			bad += fmt.Sprintf(", %d:%s", err.Line, text)
			return nil
		}})
		if got+bad != c.want {
			t.Errorf("%s: got %q, want %q", file, got+bad, c.want)
		}
	}
}

func TestAnErrorOfBadRowEndsTheReading(t *testing.T) {
	full := errors.New("full")
	fail := func(*Error, []byte) error { return full }
	_, rows, err := readRows(strings.NewReader("1 2\n3\n4 5\n"), "g", Options{BadRow: fail})
	vertices := NewVertexReader(strings.NewReader("\xff\n"), "v")
	vertices.BadRow = fail
	if _, vertexErr := vertices.Read(); len(rows) != 1 || !errors.Is(err, full) || !errors.Is(vertexErr, full) {
		t.Errorf("read %v, %v, %v", rows, err, vertexErr)
	}
}
