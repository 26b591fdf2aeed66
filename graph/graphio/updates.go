package graphio

import (
	"bytes"
	"errors"
	"fmt"
	"io"
)

// Update adds or removes an edge, or only says that time has reached Time.
type Update struct {
	Time int64
	// Diff is +1 to add Edge, -1 to remove it, and 0 if there is no edge.
	Diff int64
	Edge Edge
	// Weight is 1 unless the row gives one and [UpdateReader.Weights] asks for it.
	Weight float64
}

// UpdateReader reads rows of two kinds:
//
//	TIME OP SRC DST [WEIGHT]
//	TIME
//
// OP is + or -, or else 1, +1 or -1. TIME is a number that is not negative, or an ISO 8601
// date or date-time, which is read as Unix seconds and is in UTC unless it names a zone. A
// fraction rounds up. Further columns are ignored, and times may come in any order. A
// header may name the columns. It may move the weight, but not reorder the first four.
type UpdateReader struct {
	// Weights has weights read and checked. Set it before the first Read.
	Weights bool
	// Titles, Times and BadRow are as in [Options]. A title counts only if the header has it.
	Titles Titles
	Times  Times
	BadRow func(err *Error, text []byte) error

	table   table
	started bool
	weights weightColumn

	weightAt  int // the weight's column, or absent
	maxWidth  int // the header's, if it set weightAt; else 0
	titleLine int // of a first row that may be a title
}

// weightOfUpdate is the weight's column unless a header says otherwise.
const weightOfUpdate = 4

// NewUpdateReader returns a reader of in. The file's name appears in errors.
func NewUpdateReader(in io.Reader, file string) *UpdateReader {
	lines := newLineReader(in, file)
	return &UpdateReader{table: table{lines: lines}, weights: weightColumn{lines: lines}, weightAt: weightOfUpdate}
}

// Read returns the next update. Its error is io.EOF after the last, or else an [*Error].
func (r *UpdateReader) Read() (Update, error) {
	if !r.started {
		r.started = true
		if err := r.readHeader(); err != nil {
			return Update{}, err
		}
	}
	fields, err := r.nextFields()
	if err != nil {
		return Update{}, err
	}
	update, err := r.parse(fields)
	if err != nil {
		return Update{}, r.Blame(r.advise(fields, err))
	}
	return update, nil
}

// Blame returns an [*Error] that attributes err to the line of the update last read.
func (r *UpdateReader) Blame(err error) error { return r.table.lines.blame(err) }

// Text returns the row of the update last read, without its line end. It is borrowed until the next Read.
func (r *UpdateReader) Text() []byte { return r.table.row }

// Unfinished reports whether the input ended in the row last read, with no line end.
func (r *UpdateReader) Unfinished() bool {
	return r.table.lines.unended && len(r.table.lines.held) == 0
}

// Doubt is like [Reader.Doubt], for the updates read so far.
func (r *UpdateReader) Doubt() error { return r.weights.doubt() }

// advise adds the remedy to the error of a row that is, or is below, a title.
func (r *UpdateReader) advise(fields titles, err error) error {
	switch {
	case fields.isUpdateHeader():
		return errors.New("a header must come before all updates; start any title above it with #")
	case r.table.lines.number == r.titleLine:
		return fmt.Errorf("%w; %s", err, titleAdvice)
	}
	return err
}

// nextFields keeps a time that is alone in its row from deciding the separator.
func (r *UpdateReader) nextFields() ([][]byte, error) {
	t := &r.table
	if t.separator == undecided {
		row, err := t.nextRow()
		if err != nil {
			return nil, err
		}
		if field := bytes.Trim(row, " \t\""); isTime(field) {
			t.fields, t.row = append(t.fields[:0], field), row
			return t.fields, nil
		}
		t.lines.unread(t.lines.hold(row))
	}
	fields, err := t.nextFields()
	return t.joinClock(fields, 0), err
}

func (r *UpdateReader) parse(fields [][]byte) (u Update, err error) {
	sep := r.table.separator
	if len(fields) != 1 && len(fields) < 4 {
		return u, tooFewColumns("TIME, OP, SRC and DST", sep, len(fields))
	}
	if r.maxWidth > 0 && len(fields) > r.maxWidth {
		return u, tooManyColumns(len(fields), r.maxWidth, sep)
	}
	if u.Time, err = parseTime(fields[0], sep); err != nil || len(fields) == 1 {
		return u, err
	}
	if u.Diff, err = parseOp(fields[1]); err != nil {
		return u, err
	}
	if u.Edge, err = parseEdge(fields[2], fields[3]); err != nil {
		return u, err
	}
	if u.Weight = 1; r.Weights {
		u.Weight, err = r.weights.parse(fields, r.weightAt, sep)
	}
	return u, err
}

func isTime(field []byte) bool {
	_, err := parseTime(field, undecided)
	return err == nil
}

func isOp(field []byte) bool {
	_, err := parseOp(field)
	return err == nil
}

func parseOp(field []byte) (int64, error) {
	switch string(field) {
	case "+", "1", "+1":
		return +1, nil
	case "-", "-1":
		return -1, nil
	}
	return 0, fmt.Errorf("the operation %s is neither + nor -", excerpt(field))
}
