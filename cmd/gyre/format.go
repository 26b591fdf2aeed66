package main

import (
	"math"
	"strconv"
	"strings"

	"github.com/gyre-dataflow/gyre/internal/tabular"
)

// A format is a way to write rows. The functions of this file append a cell in one, and may be called concurrently.
type format = tabular.Format

const (
	tsv   = tabular.TSV
	csv   = tabular.CSV
	jsonl = tabular.JSONLines
)

var formats = []format{tsv, csv, jsonl}

func appendInteger[N uint32 | int64](_ format, row []byte, n N) []byte {
	return strconv.AppendInt(row, int64(n), 10)
}

// appendReal writes the fewest digits that identify x, which must not be negative.
func appendReal(_ format, row []byte, x float64) []byte {
	switch {
	case math.IsInf(x, 1): // A sum of weights overflowed. Unlike Inf, this is a number in JSON too.
		return append(row, "1e999"...)
	case x != 0 && x < 1e-6 || x >= 1e21:
		return strconv.AppendFloat(row, x, 'e', -1, 64)
	}
	return strconv.AppendFloat(row, x, 'f', -1, 64)
}

func appendName(f format, row []byte, v vertex) []byte {
	switch {
	case !v.IsText && f == jsonl: // Many readers would round a number beyond 2⁵³.
		return append(strconv.AppendInt(append(row, '"'), v.Number, 10), '"')
	case !v.IsText:
		return strconv.AppendInt(row, v.Number, 10)
	case f == csv && strings.ContainsAny(v.Text, "\t\r\n"): // A row of the command's is one line in every format.
		return f.AppendText(row, v.String())
	}
	return f.AppendText(row, v.Text)
}
