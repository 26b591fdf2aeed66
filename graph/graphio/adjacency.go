package graphio

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/gyre-dataflow/gyre/internal/lazyregexp"
)

var (
	// colonHead matches a vertex that a colon sets off from its neighbours.
	colonHead = lazyregexp.New(`^\s*[^\s,;:"]+:(\s|$)`)
	// numberList matches a field that was surely meant as several.
	numberList = lazyregexp.New(`^\d+([\s,;]+\d+)+$`)
)

// adjacency reads rows that each hold a vertex and then its out-neighbours. It cuts one
// field at a time, since a hub's row may have millions.
type adjacency struct {
	table
	started, colons bool

	src  Vertex
	rest []byte    // of src's row
	sep  separator // of that row
}

func openAdjacency(t table, o Options) (*adjacency, error) {
	t.lines.limit = maxListSize
	if o.Header == WithHeader {
		if _, err := t.nextRow(); err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
	}
	return &adjacency{table: t}, nil
}

func (a *adjacency) read(row *Row) error {
	dst, found, err := a.cutVertex()
	if !found && err == nil {
		if err := a.openRow(); err != nil {
			return err
		}
		dst, found, err = a.cutVertex()
	}
	switch {
	case err != nil:
		return a.lines.blame(err)
	case found:
		*row = Row{Edge: Edge{Src: a.src, Dst: dst}, Weight: 1}
	default:
		*row = vertexRow(a.src)
	}
	return nil
}

// openRow reads the vertex of the next row that has one.
func (a *adjacency) openRow() error {
	for {
		text, err := a.nextRow()
		if err != nil {
			return err
		}
		if !a.started {
			a.started, a.colons = true, colonHead.Match(text)
		}
		found, err := a.cutSource(text)
		if err != nil {
			return a.lines.blame(err)
		}
		if found {
			return nil
		}
	}
}

func (a *adjacency) cutSource(text []byte) (found bool, err error) {
	if !a.colons {
		a.setRest(text)
		a.src, found, err = a.cutVertex()
		return found, err
	}
	name, neighbours, found := bytes.Cut(text, []byte(":"))
	if !found {
		return false, errors.New("no colon follows the vertex, though one does in the first row")
	}
	a.setRest(neighbours)
	a.src, err = parseVertex(bytes.TrimSpace(name))
	return true, err
}

// setRest lets the first text that has a separator decide the file's.
func (a *adjacency) setRest(text []byte) {
	a.rest, a.sep = text, a.separatorOf(text).forRow(text)
	if a.separator != undecided {
		return
	}
	if _, rest, _ := cutField(text, a.sep); a.sep != blanks || isRow(rest) {
		a.separator = a.sep
	}
}

// cutVertex takes the next field that is not empty.
func (a *adjacency) cutVertex() (v Vertex, found bool, err error) {
	var field []byte
	for len(field) == 0 {
		if len(a.rest) == 0 {
			return v, false, nil
		}
		if field, a.rest, err = cutField(a.rest, a.sep); err != nil {
			return v, false, err
		}
	}
	if v, err = parseVertex(field); v.IsText {
		if err = refuseArrow(field); isDigit(field[0]) && numberList.Match(field) {
			err = fmt.Errorf("%s looks like several vertices, but the file is separated by %v", excerpt(field), a.sep)
		}
	}
	return v, true, err
}
