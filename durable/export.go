package durable

import (
	"context"
	"io"

	"github.com/gyre-dataflow/gyre/internal/export"
)

// Export says which table of which folder to write out. That needs no program and changes nothing, so a job may be running meanwhile.
//
// The rows are the table after one transaction: the last that had been acknowledged when the export began, or a later one. They
// are in the order of the records, and those of a keyed table are pairs. Every field is written, and methods such as MarshalText are not called.
// The table is read into memory, about as compactly as a run holds it. One that is [TableState.Partial] is refused.
type Export struct {
	Dir, Table string
	// Counts writes each record once, as a [differential.Counted]. Without it a record has as many rows as its count, and
	// a count that is below zero or above a million is an error.
	Counts bool
}

// Write writes the table in a format, for [Files] to read. Package durable/parquet writes Parquet.
func (e Export) Write(ctx context.Context, w io.Writer, format Format) error {
	return export.Table(ctx, w, e.Dir, e.Table, e.Counts, format.writeTable)
}
