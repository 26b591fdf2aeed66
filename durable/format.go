package durable

import (
	"fmt"
	"io"
	"reflect"

	"github.com/gyre-dataflow/gyre/internal/rowformat"
)

// Format is a way to hold records in a file.
//
// In either, a [time.Time] is written in RFC 3339, and a [differential.Maybe] as its value, or else as null or an empty cell. A row
// that lacks any other field is a bad record. A field that is not exported is an error unless it is tagged "-".
// See docs/connectors.md for the details.
type Format int

const (
	// JSONLines has a JSON value on each line, with the tags and methods of package json. A change is {"epoch":3,"diff":-1,"record":…}.
	JSONLines Format = iota
	// CSV has a header that names the fields of a struct, in any case and order, and those of nested structs with dots. A tag
	// such as `csv:"name"` renames one. A change is a row of epoch, diff and the record's fields. Text that a spreadsheet would
	// take for a formula gets an apostrophe before it.
	CSV
)

func (f Format) decoder(t reflect.Type) (rowformat.Decoder, error) {
	switch f {
	case JSONLines:
		return rowformat.NewJSONDecoder(t)
	case CSV:
		return rowformat.NewCSVDecoder(t)
	}
	return nil, fmt.Errorf("there is no format %d", f)
}

func (f Format) encoder(t reflect.Type, version rowformat.Version) (rowformat.Encoder, error) {
	switch f {
	case JSONLines:
		return rowformat.NewJSONEncoder(t, version)
	case CSV:
		return rowformat.NewCSVEncoder(t, version)
	}
	return nil, fmt.Errorf("there is no format %d", f)
}

func (f Format) writeTable(w io.Writer, t rowformat.Table) error {
	switch f {
	case JSONLines:
		return rowformat.WriteJSON(w, t)
	case CSV:
		return rowformat.WriteCSV(w, t)
	}
	return fmt.Errorf("there is no format %d", f)
}
