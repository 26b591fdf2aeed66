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

// A file's separator is the one that its header has most of.
const separators = ",;\t"

type csvDecoder[T any] struct {
	columns   []string // those that T needs
	separator byte     // 0 until the header has been read
	records   *csvutil.Decoder
	row       bytes.Reader
	buffer    *bufio.Reader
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
func (d *csvDecoder[T]) split(data []byte) int {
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
			mayQuote = c == d.separator || d.separator == 0 && strings.IndexByte(separators, c) >= 0
		}
	}
	return 0
}

func (d *csvDecoder[T]) needsHeader() bool { return d.records == nil }

func (d *csvDecoder[T]) header(row []byte) error {
	d.separator = slices.MaxFunc([]byte(separators), func(a, b byte) int { return bytes.Count(row, []byte{a}) - bytes.Count(row, []byte{b}) })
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
			return fmt.Errorf("the header has no column %q, only %.40q", column, names[:min(len(names), 12)])
		}
		names[i] = column
	}
	if d.records, err = csvutil.NewDecoder(d, names...); err == nil {
		d.records.Map = trimUnlessText
	}
	return err
}

func trimUnlessText(field, _ string, zero any) string {
	if _, isText := zero.(string); isText {
		return field
	}
	return strings.TrimSpace(field)
}

func (*csvDecoder[T]) isBlank(row []byte) bool {
	return len(bytes.TrimLeft(row, separators+" \r\n")) == 0
}

func (d *csvDecoder[T]) decode(row []byte, into *T) error {
	d.row.Reset(row)
	return d.records.Decode(into)
}

// Read returns the fields of the row in hand.
func (d *csvDecoder[T]) Read() ([]string, error) {
	d.buffer.Reset(&d.row)
	reader := csv.NewReader(d.buffer)
	reader.Comma = rune(d.separator)
	fields, err := reader.Read()
	if parse, ok := errors.AsType[*csv.ParseError](err); ok {
		err = parse.Err // Its line would count from this row.
	}
	return fields, err
}
