package durable

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jszwec/csvutil"
)

type csvDecoder[T any] struct {
	columns []string // those that T needs
	records *csvutil.Decoder
	row     bytes.Reader
	buffer  *bufio.Reader
}

func newCSVDecoder[T any]() (*csvDecoder[T], error) {
	columns, err := csvutil.Header(new(T), "csv")
	if err == nil && len(columns) == 0 {
		err = errors.New("it has no exported field")
	}
	if err != nil {
		return nil, fmt.Errorf("a %T cannot be read from CSV: %w", *new(T), err)
	}
	return &csvDecoder[T]{columns: columns, buffer: bufio.NewReader(nil)}, nil
}

// split lets a quote open a field only at its start, so that a stray one spoils just its own line.
func (*csvDecoder[T]) split(data []byte) int {
	quoted, mayQuote := false, true
	for i, c := range data {
		switch {
		case quoted:
			quoted = c != '"'
		case c == '\n':
			return i + 1
		case c == '"' && mayQuote:
			quoted = true
		default:
			mayQuote = c == ','
		}
	}
	return 0
}

func (d *csvDecoder[T]) needsHeader() bool { return d.records == nil }

func (d *csvDecoder[T]) header(row []byte) error {
	d.row.Reset(row)
	names, err := d.Read()
	if err != nil {
		return err
	}
	for _, column := range d.columns {
		i := slices.Index(names, column)
		if i < 0 {
			i = slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(strings.TrimSpace(name), column) })
		}
		if i < 0 {
			return fmt.Errorf("the header has no column %q", column)
		}
		names[i] = column
	}
	d.records, err = csvutil.NewDecoder(d, names...)
	return err
}

func (d *csvDecoder[T]) decode(row []byte, into *T) error {
	d.row.Reset(row)
	return d.records.Decode(into)
}

// Read returns the fields of the row in hand.
func (d *csvDecoder[T]) Read() ([]string, error) {
	d.buffer.Reset(&d.row)
	fields, err := csv.NewReader(d.buffer).Read()
	if parse, ok := errors.AsType[*csv.ParseError](err); ok {
		err = parse.Err // Its line would count from this row.
	}
	return fields, err
}
