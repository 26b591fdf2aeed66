package main

import (
	"encoding/json"
	"math"
	"strconv"
	"strings"

	"github.com/gyre-dataflow/gyre/internal/cell"
)

// A format is a way to write rows.
type format string

const (
	tsv   format = "tsv"
	csv   format = "csv"
	jsonl format = "jsonl"
)

var formats = []format{tsv, csv, jsonl}

// A layout is the text that stands around the fields of a table.
type layout struct {
	heading string
	before  []string // each field
	end     string
}

func (f format) layout(fields ...string) layout {
	l := layout{end: "\n"}
	for i, name := range fields {
		switch {
		case f == jsonl && i == 0:
			l.before, l.end = []string{`{"` + name + `":`}, "}\n"
		case f == jsonl:
			l.before = append(l.before, `,"`+name+`":`)
		case i == 0:
			l.before = []string{""}
		case f == csv:
			l.before, l.heading = append(l.before, ","), strings.Join(fields, ",")+"\n"
		default:
			l.before = append(l.before, "\t")
		}
	}
	return l
}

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
	case f == jsonl && v.IsText:
		quoted, _ := json.Marshal(v.Text) // A string never fails.
		return append(row, quoted...)
	case f == jsonl: // Many readers would round a number beyond 2⁵³.
		return append(v.Append(append(row, '"')), '"')
	case f == csv && v.IsText:
		return cell.Append(row, v.String())
	}
	return v.Append(row)
}
