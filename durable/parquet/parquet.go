// Package parquet exports a stored table as Parquet. It is a package of its own so that other programs do not link a library for that.
package parquet

import (
	"context"
	"io"

	"github.com/gyre-dataflow/gyre/durable"
	"github.com/gyre-dataflow/gyre/internal/export"
	"github.com/gyre-dataflow/gyre/internal/rowformat/parquet"
)

// Write is [durable.Export.Write] for Parquet. Structs nest, a Maybe is optional, and a slice or an array is a list. No value
// is rounded or replaced, so the type of a column of strings or times depends on what it holds; docs/command.md has the rules.
func Write(ctx context.Context, w io.Writer, e durable.Export) error {
	return export.Table(ctx, w, e.Dir, e.Table, e.Counts, parquet.Write)
}
