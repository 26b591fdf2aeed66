package graphio

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gyre-dataflow/gyre/internal/tabular"
	"github.com/gyre-dataflow/gyre/internal/testkit/effort"
)

// A writtenFile is a random graph as lines of text, with what reading them should give.
type writtenFile struct {
	name      string
	lines     []string
	rows      []Row
	symmetric bool
}

func (f *writtenFile) line(words ...string) { f.lines = append(f.lines, strings.Join(words, " ")) }

func (f *writtenFile) edge(src, dst Vertex, weight float64) {
	f.rows = append(f.rows, Row{Edge: Edge{Src: src, Dst: dst}, Weight: weight})
}

func (f *writtenFile) declare(vertices int) {
	for i := range vertices {
		f.rows = append(f.rows, vertexRow(numbered(i+1)))
	}
}

// sometimes adds one of the lines now and then.
func (f *writtenFile) sometimes(rng *rand.Rand, lines ...string) {
	if rng.IntN(5) == 0 {
		f.line(pick(rng, lines...))
	}
}

func numbered(n int) Vertex { return Vertex{Number: int64(n)} }

func randomWeight(rng *rand.Rand) float64 { return float64(rng.IntN(400)) / 4 }

func randomName(rng *rand.Rand) Vertex {
	if rng.IntN(3) > 0 {
		return numbered(rng.IntN(1000) - 10)
	}
	return Vertex{IsText: true, Text: pick(rng, "a", "c", "007", "Zoë", "東京", "New York", "Paris, TX", "x;y", "t\tu", `5" disk`, "two\nlines", "#tag")}
}

// field quotes a name if it has to, and sometimes if it need not.
func field(rng *rand.Rand, v Vertex) string {
	text := v.Text
	if !v.IsText {
		text = v.String()
	}
	if strings.ContainsAny(text, " ,;\t\"\n#") || rng.IntN(10) == 0 {
		return `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
	}
	return text
}

func writeEdgeList(rng *rand.Rand) (f writtenFile) {
	f.name = pick(rng, "g", "g.txt", "g.csv")
	sep, order := pick(rng, " ", "\t", ",", ";"), []int{0, 1, 2}
	row := func(cells ...string) { f.line(cells[order[0]] + sep + cells[order[1]] + sep + cells[order[2]]) }
	if f.symmetric = rng.IntN(4) == 0; f.symmetric {
		f.line("% sym weighted")
	}
	if rng.IntN(2) == 0 {
		f.sometimes(rng, "Routes", "Routes"+sep+sep, "All routes from Oslo to Rome")
		order = rng.Perm(3)
		recase := pick(rng, strings.ToLower, strings.ToUpper, strings.Clone)
		row(recase(pick(rng, "Source", "From")), recase(pick(rng, "Target", "To")), recase("Weight"))
	}
	for i := range rng.IntN(40) {
		f.sometimes(rng, "", sep+sep, "# note", `% a "note`)
		src, dst, weight := randomName(rng), randomName(rng), randomWeight(rng)
		if i == 0 {
			dst = numbered(1) // Two text names that do not recur could be a header.
		}
		f.edge(src, dst, weight)
		number := fmt.Sprint(weight)
		if sep == ";" {
			number = strings.Replace(number, ".", ",", 1)
		}
		row(field(rng, src), field(rng, dst), number)
	}
	return f
}

func writeAdjacency(rng *rand.Rand) (f writtenFile) {
	f.name = "g.adj"
	sep := pick(rng, " ", "\t", ",", ";")
	for range rng.IntN(20) {
		f.sometimes(rng, "", "# note")
		src, degree := randomName(rng), rng.IntN(4)
		line := field(rng, src)
		for range degree {
			dst := randomName(rng)
			f.edge(src, dst, 1)
			line += sep + field(rng, dst)
		}
		if f.line(line); degree == 0 {
			f.rows = append(f.rows, vertexRow(src))
		}
	}
	return f
}

func writeEntries(rng *rand.Rand) (f writtenFile) {
	f.name, f.symmetric = "g", rng.IntN(2) == 0
	n, m, tag, comment := 1+rng.IntN(200), 1+rng.IntN(40), "", "% note"
	symmetry, letter := "general", "a "
	if f.symmetric {
		symmetry, letter = "symmetric", "e "
	}
	if rng.IntN(2) == 0 {
		f.line(coordinate + "real " + symmetry)
		f.line(fmt.Sprint(n, n, m))
	} else {
		tag, comment = letter, "c note"
		f.sometimes(rng, comment)
		f.line("p sp", fmt.Sprint(n, m))
	}
	for range m {
		f.sometimes(rng, "", comment)
		src, dst, weight := numbered(1+rng.IntN(n)), numbered(1+rng.IntN(n)), randomWeight(rng)
		f.edge(src, dst, weight)
		f.line(tag+src.String(), dst.String(), fmt.Sprint(weight))
	}
	f.declare(n)
	return f
}

func writeMETIS(rng *rand.Rand) (f writtenFile) {
	f.name, f.symmetric = "g.graph", true
	n, m, sizes := 2+rng.IntN(20), rng.IntN(20), rng.IntN(2)
	lists := make([][]Row, n)
	for range m {
		ends, weight := rng.Perm(n), randomWeight(rng)
		for i := range 2 {
			lists[ends[i]] = append(lists[ends[i]], Row{Edge: Edge{Src: numbered(ends[i] + 1), Dst: numbered(ends[1-i] + 1)}, Weight: weight})
		}
	}
	f.line(fmt.Sprintf("%d %d %d01", n, m, sizes))
	for _, list := range lists {
		f.sometimes(rng, "% note")
		words := slices.Repeat([]string{"7"}, sizes)
		for _, row := range list {
			words = append(words, fmt.Sprint(row.Edge.Dst, row.Weight))
		}
		f.line(words...)
		f.rows = append(f.rows, list...)
	}
	f.declare(n)
	return f
}

// save picks the line ends, the encoding and the compression.
func (f *writtenFile) save(rng *rand.Rand) (name, data string) {
	data = strings.ReplaceAll(strings.Join(f.lines, "\n")+"\n", "\n", pick(rng, "\n", "\r\n", "\r"))
	data = pick(rng, data, data, tabular.ByteOrderMark+data, inUTF16(binary.LittleEndian, data), inUTF16(binary.BigEndian, data))
	switch cut := rng.IntN(len(data) + 1); rng.IntN(6) {
	case 0:
		return f.name + ".gz", gzipped(data[:cut]) + gzipped(data[cut:])
	case 1:
		return f.name + ".zst", zstded(data)
	case 2:
		return "g.tar", tarred("g/out."+f.name, data)
	}
	return f.name, data
}

func TestRandomGraphsAreReadBack(t *testing.T) {
	for seed := range effort.Pick[uint64](600, 3000) {
		rng := rand.New(rand.NewPCG(seed, 0))
		f := pick(rng, writeEdgeList, writeEdgeList, writeAdjacency, writeEntries, writeMETIS)(rng)
		name, data := f.save(rng)
		r, rows, err := readRows(strings.NewReader(data), name, weighted)
		if err != nil || !slices.Equal(rows, f.rows) || r.Symmetric() != f.symmetric {
			t.Fatalf("seed %d, %s, error %v:\n%q\ngot  %v\nwant %v", seed, name, err, f.lines, rows, f.rows)
		}
	}
}
