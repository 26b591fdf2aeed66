package tabular

import (
	"bytes"
	"errors"
	"fmt"
)

// Blanks is the separator that stands for any run of spaces and tabs. Under it, a lone # opens a remark that runs to the end of the row.
const Blanks = ' '

// A Dialect says how rows are split into cells. In each, a cell may be in double quotes, and then hold separators, line ends,
// and "" for a quote.
type Dialect struct {
	Separator byte
	// Padded drops the blanks that open a cell.
	Padded bool
	// Loose is for text that people type. It drops the space around a cell, even within its quotes, and lets a cell that does
	// not open with a quote hold one. Without it, cells follow RFC 4180.
	Loose bool
}

var (
	errOpenQuote = errors.New("a quoted field does not end")
	errBareQuote = errors.New(`bare " in a field that is not quoted`)
)

// An ending is what follows a cell.
type ending uint8

const (
	atSeparator ending = iota
	atLineEnd
	atTextEnd
)

// A cut is the first cell of some text.
type cut struct {
	cell   []byte // without the quotes around it, but with those in it still doubled
	quoted bool
	next   int // the offset after the separator or the first byte of the line end
	ending ending
}

// Split appends the cells of the first row of a text. They may share its memory. A CRLF in quotes becomes LF.
// If the row is malformed, the last cell is all that could not be split.
func (d Dialect) Split(cells [][]byte, row []byte) ([][]byte, error) {
	if bytes.IndexByte(row, '"') < 0 && d.Loose {
		return d.splitUnquoted(cells, row), nil
	}
	for {
		c, err := d.cut(row)
		if err != nil {
			return append(cells, row), err
		}
		if d.Separator != Blanks || c.quoted || len(c.cell) > 0 {
			cells = append(cells, d.clean(c))
		}
		if c.ending != atSeparator {
			return cells, nil
		}
		row = row[c.next:]
	}
}

// splitUnquoted is a quicker Split for a loose row that has no quote.
func (d Dialect) splitUnquoted(cells [][]byte, row []byte) [][]byte {
	for start, i := 0, 0; ; i++ {
		for i < len(row) && row[i] > ' ' && row[i] != d.Separator {
			i++
		}
		isLast := i == len(row) || IsLineEnd(row[i])
		if !isLast && !d.separates(row[i]) {
			continue
		}
		switch cell := row[start:i]; {
		case d.Separator == Blanks && string(cell) == "#":
			return cells
		case d.Separator != Blanks || len(cell) > 0:
			cells = append(cells, bytes.TrimSpace(cell))
		}
		if isLast {
			return cells
		}
		start = i + 1
	}
}

func (d Dialect) separates(c byte) bool {
	return c == d.Separator || c == '\t' && d.Separator == Blanks
}

// Cut returns the first cell of a row and the rest of the row, for rows that are too long to split at once.
func (d Dialect) Cut(row []byte) (cell, rest []byte, err error) {
	c, err := d.cut(row)
	if err != nil || c.ending != atSeparator {
		return d.clean(c), nil, err
	}
	return d.clean(c), row[c.next:], nil
}

// Measure returns the length of the first row of a text, with one byte of its line end, and the number of its cells.
// The length is 0 if the row is not complete. Ended says that nothing follows the text.
//
// It stops with no cells where the row is malformed or has more than maxCells, so that stray quotes do not each cost a pass over the text.
func (d Dialect) Measure(text []byte, maxCells int, ended bool) (length, cells int) {
	for cells < maxCells {
		c, err := d.cut(text[length:])
		length, cells = length+c.next, cells+1
		switch {
		case errors.Is(err, errOpenQuote), err == nil && c.ending == atTextEnd && !ended:
			return 0, 0
		case err != nil:
			return length, 0
		case c.ending != atSeparator:
			return length, cells
		}
	}
	return length, 0
}

// closedLength returns the length of a prefix of some lines in which no quoted cell holds a line end. It is quicker than Measure,
// and stops at the first quote that it cannot pair with the next.
func (d Dialect) closedLength(text []byte) int {
	open, closed := -1, -1
	first := bytes.IndexByte(text, '"')
	for i := first; first >= 0 && i < len(text); i++ {
		switch c := text[i]; {
		case c > '"':
		case open >= 0 && IsLineEnd(c):
			return open
		case c != '"':
		case open >= 0:
			open, closed = -1, i
		case i == 0 || i-1 == closed || text[i-1] == d.Separator || IsLineEnd(text[i-1]):
			open = i
		default:
			return i
		}
	}
	return len(text)
}

func (d Dialect) cut(text []byte) (cut, error) {
	start := 0
	for (d.Padded || d.Loose) && start < len(text) && (text[start] == ' ' || text[start] == '\t' && d.Separator != '\t') {
		start++
	}
	if start < len(text) && text[start] == '"' {
		return d.cutQuoted(text, start+1)
	}
	c := d.cutBare(text, start)
	switch {
	case !d.Loose && bytes.IndexByte(c.cell, '"') >= 0:
		return c, errBareQuote
	case d.Separator == Blanks && string(c.cell) == "#":
		c = Dialect{Separator: '\n'}.cutBare(text, start)
		c.cell = nil
	}
	return c, nil
}

func (d Dialect) cutBare(text []byte, start int) cut {
	for i := start; i < len(text); i++ {
		switch c := text[i]; {
		case IsLineEnd(c):
			return cut{cell: text[start:i], next: i + 1, ending: atLineEnd}
		case d.separates(c):
			return cut{cell: text[start:i], next: i + 1, ending: atSeparator}
		}
	}
	return cut{cell: text[start:], next: len(text), ending: atTextEnd}
}

func (d Dialect) cutQuoted(text []byte, start int) (cut, error) {
	end := start
	for {
		i := bytes.IndexByte(text[end:], '"')
		if i < 0 {
			return cut{}, errOpenQuote
		}
		end += i
		if end+1 == len(text) || text[end+1] != '"' {
			break
		}
		end += 2
	}
	c := d.cutBare(text, end+1)
	stray := c.cell
	c.cell, c.quoted = text[start:end], true
	if len(stray) > 0 && (!d.Loose || len(bytes.TrimSpace(stray)) > 0) {
		return c, fmt.Errorf("%.40q follows a closing quote", stray)
	}
	return c, nil
}

func (d Dialect) clean(c cut) []byte {
	if c.quoted && bytes.IndexByte(c.cell, '"') >= 0 {
		c.cell = bytes.ReplaceAll(c.cell, []byte(`""`), []byte(`"`))
	}
	if c.quoted && bytes.IndexByte(c.cell, '\r') >= 0 {
		c.cell = bytes.ReplaceAll(c.cell, []byte("\r\n"), []byte("\n"))
	}
	if d.Loose {
		return bytes.TrimSpace(c.cell)
	}
	return c.cell
}

// IsLineEnd reports whether c is LF or CR.
func IsLineEnd(c byte) bool { return c == '\n' || c == '\r' }
