package durable

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/gyre-dataflow/gyre/differential"
)

// Format is a way to hold records in a file.
type Format int

const (
	// JSONLines has a JSON value on each line, as package json reads and writes it. A change is {"epoch":3,"diff":-1,"record":…}.
	JSONLines Format = iota
	// CSV has a header that names the fields of a struct, in any case and order, between commas, semicolons or tabs; a tag such as `csv:"name"` renames one. A change is a row of epoch, diff
	// and the record's fields, with those of nested structs under dotted names. Text that a spreadsheet would take for a formula gets an apostrophe before it.
	CSV
)

func (f Format) check() error {
	if f != JSONLines && f != CSV {
		return fmt.Errorf("there is no format %d", f)
	}
	return nil
}

// epochAfter returns the first epoch after the changes that some rows begin with, or 0 if there are none. A power failure may have left zeros among them.
func (f Format) epochAfter(rows io.Reader) (next uint64) {
	split, prefix := jsonLines[struct{}]{}.split, `{"epoch":`
	if f == CSV {
		split, prefix = (&csvDecoder[struct{}]{separator: ','}).split, ""
	}
	scanner := bufio.NewScanner(rows)
	scanner.Buffer(nil, longestRow)
	scanner.Split(func(data []byte, _ bool) (int, []byte, error) {
		if n := split(data); n > 0 {
			return n, data[:n], nil
		}
		return 0, nil, nil
	})
	for scanner.Scan() && bytes.IndexByte(scanner.Bytes(), 0) < 0 {
		digits, _, _ := bytes.Cut(bytes.TrimPrefix(scanner.Bytes(), []byte(prefix)), []byte(","))
		if epoch, err := strconv.ParseUint(string(digits), 10, 64); err == nil {
			next = epoch + 1
		}
	}
	return next
}

// A decoder makes records of a file's rows.
type decoder[T any] interface {
	// split returns the length of the first row, with its line end, or 0 if it is not complete.
	split(data []byte) int
	isBlank(row []byte) bool
	// needsHeader says that the next row is for header, and not for decode.
	needsHeader() bool
	header(row []byte) error
	decode(row []byte, into *T) error
}

// An encoder makes rows of changes.
type encoder[T any] interface {
	heading() []byte
	appendRow(dst []byte, u *differential.Update[T]) ([]byte, error)
}

func newDecoder[T any](f Format) (decoder[T], error) {
	if f == CSV {
		return newCSVDecoder[T]()
	}
	return jsonLines[T]{}, f.check()
}

func newEncoder[T any](f Format) (encoder[T], error) {
	if f == CSV {
		return newCSVEncoder[T]()
	}
	return jsonLines[T]{}, f.check()
}

type jsonLines[T any] struct{}

func (jsonLines[T]) split(data []byte) int   { return bytes.IndexByte(data, '\n') + 1 }
func (jsonLines[T]) isBlank(row []byte) bool { return len(bytes.TrimSpace(row)) == 0 }
func (jsonLines[T]) needsHeader() bool       { return false }
func (jsonLines[T]) header([]byte) error     { return nil }
func (jsonLines[T]) heading() []byte         { return nil }

func (jsonLines[T]) decode(row []byte, into *T) error {
	if string(bytes.TrimSpace(row)) == "null" {
		return errors.New("null is not a record")
	}
	return json.Unmarshal(row, into)
}

func (jsonLines[T]) appendRow(dst []byte, u *differential.Update[T]) ([]byte, error) {
	record, err := json.Marshal(&u.Record)
	return fmt.Appendf(dst, `{"epoch":%d,"diff":%d,"record":%s}`+"\n", u.Time.Epoch(), u.Diff, record), err
}
