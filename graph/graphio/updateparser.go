package graphio

import (
	"bytes"
	"cmp"
	"fmt"
)

// An updateParser makes updates of rows.
type updateParser struct {
	// sep is undecided until a row has an edge.
	sep     separator
	columns Columns
	op      int // absent if every row adds an edge
	// Either every edge has a weight or none has. A header that names the weight settles which, and otherwise the first edge does.
	weighted, unweighted bool
	// untitled is the header, if it names no weight. A number in one of its further columns could be one.
	untitled titles
	maxWidth int // the header's, or 0

	wantWeights bool
	times       timeParser
	decimals    decimalMarks
	cells       [][]byte // scratch
}

func newUpdateParser(t Times, weights bool) updateParser {
	return updateParser{columns: Columns{time: 0, src: 2, dst: 3, weight: 4}, op: 1, wantWeights: weights, times: timeParser{Times: t}}
}

func (p *updateParser) minWidth() int { return max(p.columns.minWidth(), p.op+1) }

func (p *updateParser) isJSON(row []byte) bool {
	return p.sep == undecided && bytes.HasPrefix(bytes.TrimSpace(row), []byte("{"))
}

// split returns cells that are borrowed until its next call. The first row that has an operation decides the separator.
func (p *updateParser) split(row []byte) (cells [][]byte, width int, err error) {
	sep := p.sep
	switch {
	case sep != undecided:
	case p.isJSON(row):
		cells, err = splitObject(row)
		return cells, len(cells), err
	default:
		if alone := bytes.Trim(row, " \t\""); p.isTime(alone) {
			return append(p.cells[:0], alone), 1, nil
		}
		p.sep = p.separatorWithOp(row)
		sep = p.separatorOf(row)
	}
	return p.splitAt(sep, row)
}

func (p *updateParser) splitAt(sep separator, row []byte) (_ [][]byte, width int, err error) {
	p.cells, width, err = sep.split(p.cells[:0], row)
	if sep != blanks || len(p.cells) < 2 {
		return p.cells, width, err
	}
	if len(p.cells) == p.times.countWords(p.cells) && p.isTime(bytes.TrimSpace(row)) {
		return append(p.cells[:0], bytes.TrimSpace(row)), 1, nil
	}
	return p.times.join(p.cells, sep, p.columns.time, p.minWidth()), width, err
}

// separatorOf returns the file's separator if it is known, and otherwise the likeliest of one row.
func (p *updateParser) separatorOf(row []byte) separator {
	if p.sep != undecided {
		return p.sep
	}
	return cmp.Or(p.separatorWithOp(row), chooseSeparator([]line{{text: row}}, separators))
}

// separatorWithOp returns the first under which a row has the cells of an update, or undecided.
func (p *updateParser) separatorWithOp(row []byte) separator {
	for _, sep := range separators {
		if cells, _, _ := p.splitAt(sep, row); len(cells) >= p.minWidth() && isOp(cells[p.op]) && sep.forRow(row) == sep {
			return sep
		}
	}
	return undecided
}

func (p *updateParser) isTime(cell []byte) bool {
	_, _, err := p.times.read(cell, undecided)
	return err == nil
}

func (p *updateParser) parse(cells [][]byte, width int) (u Update, err error) {
	c := &p.columns
	switch {
	case width == 1 && len(cells) == 1:
		u.Time, err = p.times.parse(cells[0], p.sep)
		return u, err
	case len(cells) == c.time+1 && every(cells[:c.time], func(cell []byte) bool { return len(cell) == 0 }):
		u.Time, err = p.times.parse(cells[c.time], p.sep)
		return u, err
	case len(cells) < p.minWidth():
		return u, tooFewColumns("TIME, OP, SRC and DST", cmp.Or(p.sep, blanks), len(cells))
	case p.maxWidth > 0 && len(cells) > p.maxWidth:
		return u, tooManyColumns(len(cells), p.maxWidth, p.sep)
	}
	if u.Time, err = p.times.parse(cells[c.time], p.sep); err != nil {
		return u, err
	}
	u.Diff = +1
	if p.op != absent {
		if u.Diff, err = parseOp(cells[p.op]); err != nil {
			return u, err
		}
	}
	if u.Edge, err = parseEdge(cells[c.src], cells[c.dst]); err != nil {
		return u, err
	}
	u.Weight, err = p.parseWeight(cells)
	return u, err
}

func (p *updateParser) parseWeight(cells [][]byte) (float64, error) {
	if !p.wantWeights {
		return 1, nil
	}
	for i, title := range p.untitled {
		if i != p.op && !p.columns.uses(i) && !indexTitle.Match(title) && isNumber(cellAt(cells, i)) {
			return 0, unclearf("no column is titled weight, but %s holds numbers; pass --weight TITLE, or title it weight", excerpt(title))
		}
	}
	cell := cellAt(cells, p.columns.weight)
	switch {
	case len(cell) == 0 && !p.weighted:
		p.unweighted = true
		return 1, nil
	case len(cell) == 0 && p.times.rereading:
		return 1, nil
	case p.unweighted && !p.times.rereading:
		return 0, unclearf("the row has a weight, but the updates before it have none; give every update one")
	}
	p.weighted, p.unweighted = true, false
	return p.decimals.parseWeight(cell, p.sep)
}

func isOp(cell []byte) bool {
	_, err := parseOp(cell)
	return err == nil
}

func parseOp(cell []byte) (int64, error) {
	switch string(cell) {
	case "+", "1", "+1":
		return +1, nil
	case "-", "-1":
		return -1, nil
	}
	return 0, fmt.Errorf("the operation %s is neither + nor -", excerpt(cell))
}
