package graphio

import (
	"errors"
	"fmt"
	"io"
	"sync"
)

// Row is an edge, or a vertex that the file declares whether or not it has edges.
type Row struct {
	Edge Edge
	// Weight is 1 unless the file gives one and [Options.Weights] asks for it.
	Weight float64
	// Time is when the edge is added. It is 0 unless the reader is [Reader.Timed].
	Time int64
	// IsVertex says that the row only declares the vertex Edge.Src.
	IsVertex bool
}

// Reader reads a graph in any [Format]. It needs no closing.
type Reader struct {
	mu        sync.Mutex // guards the rest in ReadBlock
	body      body
	symmetric bool
	row       Row   // here rather than on the stack, from which it would escape
	err       error // that ended the reading
}

// A body reads the rows of one format, once its constructor has read the header.
type body interface {
	// read overwrites row. Its error is io.EOF or an [*Error], and it is not called again
	// after one.
	read(row *Row) error
}

// NewReader reads enough of in to know its format and its header. The file's name helps
// with that, and appears in errors, which are of type [*Error].
func NewReader(in io.Reader, file string, o Options) (*Reader, error) {
	lines := newLineReader(in, file)
	lines.allowArchive = true
	if o.Format == Adjacency || o.Format == AutoFormat && formatOfName(file) == Adjacency {
		lines.limit = maxListSize // The very first row may be a hub's.
	}
	p, err := readPreamble(lines)
	if err != nil {
		return nil, err
	}
	format := o.Format
	if format == AutoFormat {
		if format, err = recognise(lines, p); err != nil {
			return nil, err
		}
	}
	r := new(Reader)
	if r.body, r.symmetric, err = openBody(format, lines, p, o); err != nil {
		return nil, err
	}
	return r, nil
}

func openBody(format Format, lines *lineReader, p preamble, o Options) (b body, symmetric bool, err error) {
	switch {
	case format == EdgeList || format == CSV:
		return openEdgeList(table{lines: lines, separator: p.separator, noBlanks: format == CSV}, p, o)
	case o.Columns.given:
		return nil, false, lines.blameLine(1, fmt.Errorf("--columns is for edge lists, but the format is %v", format))
	case format == MatrixMarket:
		return openMatrixMarket(lines, p.banner, o)
	case format == DIMACS:
		return openDIMACS(lines, o)
	case format == METIS:
		return openMETIS(lines, o)
	case format == Adjacency:
		b, err = openAdjacency(table{lines: lines, separator: p.separator}, o)
		return b, false, err
	}
	panic(fmt.Sprintf("graphio: %d is not a Format", int(format)))
}

// Symmetric reports whether the file declares that its edges have no direction. Such an
// edge may be read in one direction or in both.
func (r *Reader) Symmetric() bool { return r.symmetric }

// Timed reports whether the file is an edge list with a time column.
func (r *Reader) Timed() bool {
	list, ok := r.body.(*edgeList)
	return ok && list.columns.time != absent
}

// Read returns the next row. Its error is io.EOF after the last, or else an [*Error], and
// later calls repeat it. Some faults, such as a wrong count or checksum, show only at the
// end, so the rows are not known to be the file's graph before io.EOF.
func (r *Reader) Read() (Row, error) {
	if r.err == nil {
		r.err = r.body.read(&r.row)
	}
	if r.err != nil {
		return Row{}, r.err
	}
	return r.row, nil
}

// ReadBlock appends the rows of the next block of text to dst. It appends at least one unless it fails, and its error is that of [Reader.Read].
//
// Several goroutines may call it at once, and then parse in parallel. Whatever their schedule, the error is that of the earliest bad line.
// The names of a block may share one string, so clone a name to keep it for long.
func (r *Reader) ReadBlock(dst []Row) ([]Row, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for i := range 4096 {
		row, err := r.Read()
		if err != nil && i == 0 {
			return dst, err
		} else if err != nil {
			break
		}
		dst = append(dst, row)
	}
	return dst, nil
}

// Doubt returns nil, or warnings joined by [errors.Join]. Each is an [*Error] of one line that
// says where an edge list could have been meant another way, and what settles that. Call it
// after the last row.
func (r *Reader) Doubt() error {
	if list, ok := r.body.(*edgeList); ok {
		return list.doubt(errors.Is(r.err, io.EOF))
	}
	return nil
}

// setEdge makes r an untimed edge between numbered vertices.
func (r *Row) setEdge(src, dst int64, weight float64) {
	*r = Row{}
	r.Edge.Src.Number, r.Edge.Dst.Number, r.Weight = src, dst, weight
}

func vertexRow(v Vertex) Row { return Row{Edge: Edge{Src: v}, Weight: 1, IsVertex: true} }
