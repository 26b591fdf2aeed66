package graphio

import (
	"fmt"
	"io"
)

// VertexReader reads a list of vertices, one a row. A name may hold spaces, and in double
// quotes any separator.
//
// A row near the top that has the title id, vertex, node or name is a header, and the rows above it are a title. The rows below
// may then have other columns too. To find it, the first Read waits for 20 rows, but stops at a first row that is an integer, or at the third such row.
type VertexReader struct {
	// BadRow is as in [Options]. Set it before the first Read.
	BadRow func(err *Error, text []byte) error

	in      io.Reader // until the first Read
	failure error     // to read the header
	lines   *lineReader
	layout
	column int // under the header; absent without one
	cells  [][]byte
}

// NewVertexReader returns a reader of in. The file's name appears in errors.
func NewVertexReader(in io.Reader, file string) *VertexReader {
	return &VertexReader{in: in, lines: newLineReader(file), column: absent}
}

// Read returns the next vertex. Its error is io.EOF after the last, or else an [*Error].
func (r *VertexReader) Read() (Vertex, error) {
	if r.in != nil {
		r.failure, r.in = r.readHeader(), nil
	}
	for r.failure == nil {
		text, err := r.lines.next()
		if err != nil {
			return Vertex{}, err
		}
		if !r.isRow(text) {
			continue
		}
		r.cells, _, err = r.sep.split(r.cells[:0], r.lines.extend(r.sep))
		if err == nil && len(r.cells) > 0 {
			var v Vertex
			if v, err = r.parse(r.cells); err == nil {
				return v, nil
			}
		}
		if err := r.lines.reject(err); err != nil {
			return Vertex{}, err
		}
	}
	return Vertex{}, r.failure
}

// Doubt returns nil, since a list whose meaning is not plain is refused.
func (*VertexReader) Doubt() error { return nil }

func (r *VertexReader) parse(cells [][]byte) (Vertex, error) {
	switch {
	case r.column >= len(cells):
		return Vertex{}, tooFewColumns(fmt.Sprint(r.column+1), r.sep, len(cells))
	case r.column != absent && len(cells) > r.maxWidth:
		return Vertex{}, tooManyColumns(len(cells), r.maxWidth, r.sep)
	case r.column != absent:
		return parseVertex(cells[r.column])
	case len(cells) > 1 || !isInteger(cells[0]) && numberList.Match(cells[0]):
		return Vertex{}, unclearf("the row has several columns; put one vertex on each, or add a header that titles their column id")
	}
	return parseVertex(cells[0])
}
