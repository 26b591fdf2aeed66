package graphio

import (
	"errors"
	"fmt"
	"io"
)

// VertexReader reads a list of vertices, one a row. A name may hold spaces, and in double
// quotes any separator.
//
// A row near the top that has the title id, vertex, node or name is a header, and the rows
// above it are a title. The rows below may then have other columns too.
// To find it, the first Read waits for 20 rows, or for one that starts with an integer.
type VertexReader struct {
	// BadRow is as in [Options]. Set it before the first Read.
	BadRow func(err *Error, text []byte) error

	table    table
	started  bool
	column   int // under the header; absent without one
	maxWidth int // the header's

	noted    error // the first doubt about a header
	hashtags hashtags
	count    int // of the vertices read
	oddLine  int // of the first vertex, while only it has a text name
}

// NewVertexReader returns a reader of in. The file's name appears in errors.
func NewVertexReader(in io.Reader, file string) *VertexReader {
	return &VertexReader{table: table{lines: newLineReader(in, file), noBlanks: true}, column: absent}
}

// Read returns the next vertex. Its error is io.EOF after the last, or else an [*Error].
func (r *VertexReader) Read() (Vertex, error) {
	if !r.started {
		r.started = true
		if err := r.readHeader(); err != nil {
			return Vertex{}, err
		}
	}
	fields, err := r.table.nextFields()
	if err != nil {
		return Vertex{}, err
	}
	v, err := r.parse(fields)
	if err != nil {
		return Vertex{}, r.table.lines.blame(err)
	}
	if r.count++; v.IsText && r.column == absent {
		r.seeText(v.Text)
	}
	return v, nil
}

// seeText looks for a title or a header among the text names of a list that has no header.
func (r *VertexReader) seeText(name string) {
	line := r.table.lines.number
	if r.oddLine = 0; r.count == 1 {
		r.oddLine = line
	}
	if r.count < lateHeaderReach && (idTitle.MatchString(name) || nameTitle.MatchString(name)) {
		r.note(line, "read as a vertex, but it looks like a header; "+vertexHeaderAdvice)
	}
}

// Doubt is like [Reader.Doubt]. Call it after the last vertex.
func (r *VertexReader) Doubt() error {
	if r.oddLine > 0 && r.count >= 3 {
		r.note(r.oddLine, "read as a vertex, but all other names are integers; "+vertexHeaderAdvice)
	}
	return errors.Join(r.noted, r.hashtags.doubt)
}

func (r *VertexReader) parse(fields [][]byte) (Vertex, error) {
	switch {
	case r.column >= len(fields):
		return Vertex{}, tooFewColumns(fmt.Sprint(r.column+1), r.table.separator, len(fields))
	case r.column != absent && len(fields) > r.maxWidth:
		return Vertex{}, tooManyColumns(len(fields), r.maxWidth, r.table.separator)
	case r.column != absent:
		return parseVertex(fields[r.column])
	case len(fields) > 1 || !isInteger(fields[0]) && numberList.Match(fields[0]):
		return Vertex{}, errors.New("the row has several columns; put one vertex on each, or add a header that titles their column id")
	}
	return parseVertex(fields[0])
}
