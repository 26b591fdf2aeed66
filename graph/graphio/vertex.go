package graphio

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/gyre-dataflow/gyre/graph"
	"github.com/gyre-dataflow/gyre/internal/tabular"
)

// Vertex is a name: a 64-bit integer, or text. The field that is not in use is zero.
//
// The fields are in this order so that a dataflow, which orders records field by field,
// agrees with [Vertex.Compare].
type Vertex struct {
	IsText bool
	Number int64
	Text   string
}

// Edge leads from one named vertex to another.
type Edge = graph.Edge[Vertex]

// ParseVertex reads a name, less surrounding spaces. Only a canonical decimal is an
// integer, so 007 and +7 are text, and every name prints as it was typed.
func ParseVertex(name string) (Vertex, error) {
	return parseVertex(bytes.TrimSpace([]byte(name)))
}

func parseVertex(name []byte) (Vertex, error) { return new(namePool).vertex(name) }

func (p *namePool) vertex(name []byte) (Vertex, error) {
	if n, ok := parseCanonical(name); ok {
		return Vertex{Number: n}, nil
	}
	switch {
	case len(name) == 0:
		return Vertex{}, errors.New("a vertex name is empty")
	case bytes.IndexByte(name, 0) >= 0:
		return Vertex{}, fmt.Errorf("the name %s has a zero byte", excerpt(name))
	case !utf8.Valid(name):
		return Vertex{}, fmt.Errorf("the name %s is not UTF-8; save the file as UTF-8", excerpt(name))
	}
	return Vertex{IsText: true, Text: p.add(name)}, nil
}

func parseEdge(src, dst []byte) (e Edge, err error) {
	if e.Src, err = parseVertex(src); err == nil {
		e.Dst, err = parseVertex(dst)
	}
	return e, err
}

// parseCanonical accepts exactly what [strconv.FormatInt] produces.
func parseCanonical(text []byte) (int64, bool) {
	const maxDigits = 19 // Any more could overflow a uint64.
	negative := len(text) > 0 && text[0] == '-'
	digits := text
	if negative {
		digits = text[1:]
	}
	if len(digits) == 0 || len(digits) > maxDigits || digits[0] == '0' && len(text) > 1 {
		return 0, false
	}
	var n uint64
	for _, c := range digits {
		if c < '0' || c > '9' {
			return 0, false
		}
		n = 10*n + uint64(c-'0')
	}
	if negative {
		return int64(-n), n <= -math.MinInt64
	}
	return int64(n), n <= math.MaxInt64
}

// Compare orders integers by value, before all text, which is ordered by bytes.
func (v Vertex) Compare(w Vertex) int {
	switch {
	case v.IsText && w.IsText:
		return strings.Compare(v.Text, w.Text)
	case v.IsText:
		return +1
	case w.IsText:
		return -1
	}
	return cmp.Compare(v.Number, w.Number)
}

// Append adds the name to buf as one field of a tab-separated row: as typed, but with
// tabs and line ends as \t, \n and \r.
func (v Vertex) Append(buf []byte) []byte {
	if v.IsText {
		return tabular.TSV.AppendText(buf, v.Text)
	}
	return strconv.AppendInt(buf, v.Number, 10)
}

// String returns what [Vertex.Append] adds.
func (v Vertex) String() string { return string(v.Append(nil)) }
