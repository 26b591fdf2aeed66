package rowformat

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"iter"
	"reflect"
	"slices"
)

// Table is records of one type.
type Table struct {
	Type reflect.Type
	// Rows lends each record, which is addressable. A [Writer] may range over it more than once.
	Rows iter.Seq[reflect.Value]
}

// A Writer writes a table in one format, with a row for each record. It writes nothing if the type does not suit the format.
type Writer func(io.Writer, Table) error

// WriteJSON is the [Writer] of what [NewJSONDecoder] reads.
func WriteJSON(w io.Writer, t Table) error {
	appendValue, err := JSONOf(t.Type)
	if err != nil {
		return err
	}
	return writeRows(w, nil, t, func(row []byte, record reflect.Value) ([]byte, error) {
		row, err := appendValue(row, record)
		return append(row, '\n'), err
	})
}

// WriteCSV is the [Writer] of what [NewCSVDecoder] reads.
func WriteCSV(w io.Writer, t Table) error {
	e, err := newCSVEncoder(t.Type, Version2)
	if err != nil {
		return err
	}
	if len(e.columns) == 0 {
		return errors.New("the records have no fields, so they have no columns in CSV")
	}
	header := e.appendNames(nil)[1:]
	return writeRows(w, header, t, func(row []byte, record reflect.Value) ([]byte, error) {
		row, err := e.appendCells(row, record)
		if err != nil {
			return nil, err
		}
		return unskippable(slices.Delete(row, 0, 1), header), nil
	})
}

// unskippable puts a row's first cell in quotes if a reader would otherwise skip the row, as blank or as a repetition of the header.
func unskippable(row, header []byte) []byte {
	isBlank := len(bytes.TrimLeft(row, ", \t\n")) == 0
	if row[0] == '"' || !isBlank && !bytes.Equal(bytes.Trim(row, "\ufeff\n"), header[:len(header)-1]) {
		return row
	}
	return slices.Insert(slices.Insert(row, bytes.IndexAny(row, ",\n"), '"'), 0, '"')
}

// writeRows gives appendRow an empty row each time.
func writeRows(w io.Writer, header []byte, t Table, appendRow func([]byte, reflect.Value) ([]byte, error)) (err error) {
	out := bufio.NewWriterSize(w, 64<<10)
	_, _ = out.Write(header) // The next write or the flush reports its error.
	var row []byte
	for record := range t.Rows {
		if row, err = appendRow(row[:0], record); err != nil {
			return err
		}
		if _, err := out.Write(row); err != nil {
			return err
		}
	}
	return out.Flush()
}

// JSONOf returns what appends an addressable value of a type as JSON.
func JSONOf(t reflect.Type) (func([]byte, reflect.Value) ([]byte, error), error) {
	e, err := newJSONEncoder(t, Version2)
	return func(dst []byte, v reflect.Value) ([]byte, error) { return e.appendValue(dst, e.record, v) }, err
}

// FieldsOf returns the name, type and index of each field of a struct as JSON has them, with those of embedded structs among them.
func FieldsOf(t reflect.Type) ([]reflect.StructField, error) {
	planned, err := newPlanner("json", Version2, writesJSON).fieldsOf(t)
	fields := make([]reflect.StructField, len(planned))
	for i, f := range planned {
		fields[i] = reflect.StructField{Name: f.name, Type: f.typ, Index: f.index}
	}
	return fields, err
}
