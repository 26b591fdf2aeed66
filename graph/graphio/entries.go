package graphio

import (
	"errors"
	"fmt"
	"io"

	"github.com/gyre-dataflow/gyre/internal/tabular"
)

// noTag is the tag of rows that do not open with a letter.
const noTag = 0

// entries reads the body of Matrix Market and of DIMACS: a declared number of rows, each
// two vertex numbers and some values. The declared vertices follow the last.
type entries struct {
	lines *lineReader
	size  declared
	// tag opens each row, unless it is noTag. next returns a row without it.
	tag  byte
	next func() ([]byte, error)
	// A row has from minWidth to maxWidth columns, which shape names.
	minWidth, maxWidth int
	shape              string
	wantWeights        bool

	ended bool
	// The row at hand has two ends, and then its values.
	src, dst int64
	width    int
	value    []byte // the first; borrowed
}

func (e *entries) read(row *Row) error {
	if !e.ended && e.readPlain(row) {
		return nil
	}
	for !e.ended {
		text, err := e.next()
		switch {
		case errors.Is(err, io.EOF):
			return e.end(row)
		case err != nil:
			return err
		}
		if err := e.size.countEdge(); err != nil {
			return e.lines.blame(err)
		}
		if err = e.parse(text, row); err == nil {
			return nil
		}
		if err := e.lines.reject(err); err != nil {
			return err
		}
	}
	return e.size.listVertex(row)
}

func (e *entries) end(row *Row) error {
	if err := e.size.checkComplete(); err != nil {
		return e.lines.blame(err)
	}
	e.ended = true
	return e.size.listVertex(row)
}

// readPlain consumes the next line if it is buffered, plain and a good entry.
func (e *entries) readPlain(row *Row) bool {
	text, end := e.lines.Buffered(), 0
	if e.tag != noTag {
		if len(text) < 2 || text[0] != e.tag || text[1] != ' ' {
			return false
		}
		end = 2
	}
	if e.src, end = scanInteger(text, end); end == notPlain {
		return false
	}
	e.dst, end = scanInteger(text, skipSeparator(text, end, blanks))
	e.width = 2
	if end != notPlain && end < len(text) && isBlank(text[end]) {
		start := skipSeparator(text, end, blanks)
		end, _ = scanUntil(text, start, blanks)
		if end > start {
			e.width, e.value = 3, text[start:end]
		}
	}
	if end == notPlain || end == len(text) || end > e.lines.Limit || !tabular.IsLineEnd(text[end]) || e.accept(row) != nil || e.size.countEdge() != nil {
		return false
	}
	e.lines.Skip(end+1, 1)
	e.lines.number = e.lines.Lines()
	return true
}

func (e *entries) parse(text []byte, row *Row) (err error) {
	var room [5][]byte
	words := appendWords(room[:0], text, len(room))
	e.width, e.value = len(words), cellAt(words, 2)
	if e.width < 2 {
		return e.wrongWidth()
	}
	if e.src, err = parseIndex(words[0]); err != nil {
		return err
	}
	if e.dst, err = parseIndex(words[1]); err != nil {
		return err
	}
	return e.accept(row)
}

func (e *entries) accept(row *Row) (err error) {
	switch {
	case e.width < e.minWidth || e.width > e.maxWidth:
		return e.wrongWidth()
	case !e.size.has(e.src):
		return e.size.outOfRange(e.src)
	case !e.size.has(e.dst):
		return e.size.outOfRange(e.dst)
	}
	row.setEdge(e.src, e.dst, 1)
	if e.wantWeights && e.width > 2 {
		row.Weight, err = parseWeight(e.value, blanks)
	}
	return err
}

func (e *entries) wrongWidth() error {
	if e.width > e.maxWidth {
		return fmt.Errorf("too many columns: want %s", e.shape)
	}
	return tooFewColumns(e.shape, blanks, e.width)
}
