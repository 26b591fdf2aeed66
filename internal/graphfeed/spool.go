package graphfeed

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/gyre-dataflow/gyre/graph/graphio"
	"github.com/gyre-dataflow/gyre/internal/named"
	"github.com/gyre-dataflow/gyre/internal/wire"
)

// A spool holds GRAPH's timed rows until they are due. Each takes 16 bytes, and about as many for its link as it had in the file.
type spool struct {
	rows []spooled
	// pages have the links. All have the same direction, or lack of one.
	pages  [][]byte
	mutual bool
}

type spooled struct {
	time        int64
	page, start uint32
}

func (s *spool) len() int { return len(s.rows) }

func (s *spool) add(time int64, l *named.Link) {
	const pageSize, longestNumbers = 1 << 20, 3 * (1 + binary.MaxVarintLen64)
	last := len(s.pages) - 1
	if last < 0 || len(s.pages[last])+len(l.Src.Text)+len(l.Dst.Text)+longestNumbers > pageSize {
		s.pages, last = append(s.pages, make([]byte, 0, pageSize)), last+1
	}
	page := s.pages[last]
	s.rows, s.mutual = append(s.rows, spooled{time, uint32(last), uint32(len(page))}), l.Mutual
	// The bytes of a weight are reversed, since round numbers end in zeros.
	s.pages[last] = binary.AppendUvarint(appendVertex(appendVertex(page, l.Src), l.Dst), bits.ReverseBytes64(math.Float64bits(l.Weight)))
}

// appendVertex writes a name as its text, and an integer as empty text and the number. No name is empty.
func appendVertex(page []byte, v graphio.Vertex) []byte {
	page = wire.AppendBytes(page, v.Text)
	if v.IsText {
		return page
	}
	return binary.AppendVarint(page, v.Number)
}

func readVertex(r *wire.Reader) graphio.Vertex {
	if text := r.Bytes(); len(text) > 0 {
		return graphio.Vertex{IsText: true, Text: string(text)}
	}
	return graphio.Vertex{Number: r.Int()}
}

// compareNext reads a vertex from each reader, and agrees with [graphio.Vertex.Compare].
func compareNext(x, y *wire.Reader) int {
	a, b := x.Bytes(), y.Bytes()
	var m, n int64
	if len(a) == 0 {
		m = x.Int()
	}
	if len(b) == 0 {
		n = y.Int()
	}
	return cmp.Or(bytes.Compare(a, b), cmp.Compare(m, n))
}

func readWeight(r *wire.Reader) float64 { return math.Float64frombits(bits.ReverseBytes64(r.Uint())) }

func (s *spool) decode(row spooled) named.Link {
	r := wire.NewReader(s.pages[row.page][row.start:])
	return named.Link{Mutual: s.mutual, Src: readVertex(r), Dst: readVertex(r), Weight: readWeight(r)}
}

// sort follows the last call of add. The order is total, since a position counts the rows that have been released.
func (s *spool) sort() {
	slices.SortFunc(s.rows, func(a, b spooled) int {
		if a.time != b.time {
			return cmp.Compare(a.time, b.time)
		}
		x, y := wire.NewReader(s.pages[a.page][a.start:]), wire.NewReader(s.pages[b.page][b.start:])
		return cmp.Or(compareNext(x, y), compareNext(x, y), cmp.Compare(readWeight(x), readWeight(y)))
	})
}

// timeOf and linkOf describe a row, by its place in the order.
func (s *spool) timeOf(i int64) int64 { return s.rows[i].time }

func (s *spool) linkOf(i int64) named.Link { return s.decode(s.rows[i]) }
