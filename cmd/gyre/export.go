package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gyre-dataflow/gyre/durable"
	"github.com/gyre-dataflow/gyre/durable/parquet"
	"github.com/gyre-dataflow/gyre/internal/disk"
	"github.com/gyre-dataflow/gyre/internal/export"
	"github.com/gyre-dataflow/gyre/internal/userfile"
)

const parquetFormat format = "parquet"

// exporting is the flags that write out a stored table.
type exporting struct {
	table, output string
	format        format
	counts        bool
}

func (e *exporting) declare(command *cobra.Command) {
	e.output = userfile.Standard
	command.Flags().StringVar(&e.table, "export", "", "write the rows of `TABLE`")
	command.Flags().BoolVar(&e.counts, "counts", false, "write each record once, beside its count")
	pathFlag(command, &e.output, "output", "o", "write the rows to `FILE`")
	choiceFlag(command, "output-format", "write the rows as `FORMAT`, by default as FILE's name says or else as csv", []format{csv, jsonl, parquetFormat}, func(f format) error {
		e.format = f
		return nil
	})
}

func (e *exporting) check(command *cobra.Command, dir string) error {
	for _, name := range []string{"counts", "output", "output-format"} {
		if command.Flags().Changed(name) && !command.Flags().Changed("export") {
			return fmt.Errorf("--%s needs --export", name)
		}
	}
	switch {
	case userfile.IsTopic(e.output):
		return errors.New("a table is exported to a file, not to a topic")
	case e.output != userfile.Standard && isSameFolder(filepath.Dir(disk.FollowLinks(e.output)), dir):
		return errors.New("--output must be outside DIR, whose files are the job's")
	}
	return nil
}

func isSameFolder(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

func (e *exporting) write(ctx context.Context, dir string, c console) error {
	table := durable.Export{Dir: dir, Table: e.table, Counts: e.counts}
	err := c.streams().WriteWhole(ctx, e.output, func(w *bufio.Writer) error {
		switch cmp.Or(e.format, formatNamedBy(e.output)) {
		case parquetFormat:
			return parquet.Write(ctx, w, table)
		case jsonl:
			return table.Write(ctx, w, durable.JSONLines)
		}
		return table.Write(ctx, w, durable.CSV)
	})
	if errors.Is(err, export.ErrNeedsCounts) {
		return fmt.Errorf("%w, by --counts", err)
	}
	return userfile.NamedIfSystem(dir, c.unlessReaderLeft(err, e.output))
}

func formatNamedBy(path string) format {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".parquet":
		return parquetFormat
	case ".jsonl", ".ndjson", ".json":
		return jsonl
	}
	return csv
}
