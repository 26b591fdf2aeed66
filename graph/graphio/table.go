package graphio

import (
	"bytes"
	"errors"
	"io"
	"slices"
)

// maxRowLines limits the lines that quoted fields may spread one row over, so that a
// stray quote is soon reported.
const maxRowLines = 100

// table reads rows of separated fields.
type table struct {
	lines     *lineReader
	separator separator // if undecided, that of the first row to be split
	noBlanks  bool      // blanks cannot be the separator
	fields    [][]byte  // scratch
	row       []byte    // the last that nextFields split; borrowed
}

// nextRow is like [lineReader.nextRow], but joins the lines of a quoted field with LF.
func (t *table) nextRow() ([]byte, error) {
	row, err := t.lines.nextRow()
	if err != nil || !t.endsInQuotes(row) {
		return row, err
	}
	first := t.lines.hold(row)
	row = first.text
	for range maxRowLines - 1 {
		line, err := t.lines.next()
		if errors.Is(err, io.EOF) || len(row)+len(line) > maxLineSize {
			break
		}
		if err != nil {
			return nil, err
		}
		if row = append(append(row, '\n'), line...); !t.endsInQuotes(row) {
			t.lines.number = first.number
			return row, nil
		}
	}
	return nil, t.lines.blameLine(first.number, errOpenQuote)
}

func (t *table) endsInQuotes(row []byte) bool {
	if bytes.IndexByte(row, '"') < 0 {
		return false
	}
	var err error
	for sep := t.separatorOf(row).forRow(row); len(row) > 0; {
		_, row, err = cutField(row, sep)
	}
	return errors.Is(err, errOpenQuote)
}

// separatorOf returns the separator that split would use.
func (t *table) separatorOf(row []byte) separator {
	switch {
	case t.separator != undecided:
		return t.separator
	case t.noBlanks:
		return detectDelimiter(row, comma)
	}
	return detectSeparator(row)
}

// split returns a row's fields, less any empty ones at the end. They are borrowed until
// the table's next call.
func (t *table) split(row []byte) (fields [][]byte, err error) {
	t.separator = t.separatorOf(row)
	t.fields, err = appendFields(t.fields[:0], row, t.separator)
	return trimEmpty(t.fields), err
}

// nextFields splits the next row that has a field that is not empty.
func (t *table) nextFields() ([][]byte, error) {
	for {
		row, err := t.nextRow()
		if err != nil {
			return nil, err
		}
		t.row = row
		switch fields, err := t.split(row); {
		case err != nil:
			return nil, t.lines.blame(err)
		case len(fields) > 0:
			return fields, nil
		}
	}
}

// readFirstRow reads the preamble and the row after it.
func (t *table) readFirstRow() (headRow, error) {
	p, err := readPreamble(t.lines)
	if err != nil {
		return headRow{}, err
	}
	t.separator = p.separator
	return t.nextHeadRow()
}

// joinClock mends a date-time in column i that blanks have cut in two.
func (t *table) joinClock(fields [][]byte, i int) [][]byte {
	if t.separator != blanks || i < 0 || i+1 >= len(fields) || !isDateAndClock(fields[i], fields[i+1]) {
		return fields
	}
	return slices.Replace(fields, i, i+2, slices.Concat(fields[i], []byte(" "), fields[i+1]))
}
