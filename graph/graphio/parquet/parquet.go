// Package parquet lets package graphio read Parquet files. It is apart so that only those who use it link its library.
//
//	r, err := graphio.NewReader(file, name, graphio.Options{Parquet: parquet.Text})
package parquet

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/gyre-dataflow/gyre/internal/tabular"
)

// maxSize limits a file. It is held in memory, since its index is at its end and the input may be a pipe.
const maxSize = 2 << 30

// Text returns the table in a Parquet file as CSV with a header, to be set as graphio's Options.Parquet.
// Lists and maps are left out, and a field of a struct is titled with its path, as in "edge.source".
func Text(file io.Reader) (_ io.Reader, err error) {
	data, err := io.ReadAll(io.LimitReader(file, maxSize+1))
	switch {
	case err != nil:
		return nil, err
	case len(data) > maxSize:
		return nil, fmt.Errorf("the file is larger than the limit of %d GiB for Parquet; export it as CSV", maxSize>>30)
	}
	defer explain(&err)
	f, err := parquet.OpenFile(bytes.NewReader(data), int64(len(data)), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, err
	}
	t := &table{groups: f.RowGroups(), batch: make([]parquet.Row, 256)}
	for _, path := range f.Schema().Columns() {
		leaf, _ := f.Schema().Lookup(path...) // The schema has its own columns.
		var write writer
		if leaf.MaxRepetitionLevel == 0 {
			write = writerOf(leaf.Node.Type())
			t.text = append(appendText(t.text, strings.Join(path, ".")), ',')
		}
		t.writers = append(t.writers, write)
	}
	t.endRow()
	return t, nil
}

// explain words the library's errors, and its panics, since it trusts what a file says of itself.
func explain(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%v", cause)
	}
	if *err != nil && *err != io.EOF { //nolint:errorlint // An end of file that is wrapped is a file that was cut short.
		*err = fmt.Errorf("the Parquet data is corrupt or cut short (%v)", *err) //nolint:errorlint // It must not pass for io.EOF.
	}
}

// A table writes rows as they are asked for.
type table struct {
	groups  []parquet.RowGroup
	rows    parquet.Rows // of the group at hand, or nil
	writers []writer     // nil for a column that is left out
	batch   []parquet.Row
	text    []byte
	taken   int // of text
}

func (t *table) Read(p []byte) (_ int, err error) {
	defer explain(&err)
	for t.taken == len(t.text) {
		t.text, t.taken = t.text[:0], 0
		if err := t.fill(); err != nil {
			return 0, err
		}
	}
	n := copy(p, t.text[t.taken:])
	t.taken += n
	return n, nil
}

func (t *table) fill() error {
	if t.rows == nil {
		if len(t.groups) == 0 {
			return io.EOF
		}
		t.rows, t.groups = t.groups[0].Rows(), t.groups[1:]
	}
	n, err := t.rows.ReadRows(t.batch)
	for _, row := range t.batch[:n] {
		t.appendRow(row)
	}
	switch {
	case errors.Is(err, io.EOF):
		err, t.rows = t.rows.Close(), nil
	case err == nil && n == 0:
		err = io.ErrNoProgress
	}
	return err
}

func (t *table) appendRow(row parquet.Row) {
	for _, v := range row {
		write := t.writers[v.Column()]
		if write == nil {
			continue
		}
		if !v.IsNull() {
			t.text = write(t.text, v)
		}
		t.text = append(t.text, ',')
	}
	t.endRow()
}

func (t *table) endRow() { t.text = append(bytes.TrimSuffix(t.text, []byte(",")), '\n') }

// A writer appends a value that is not null as a cell.
type writer func([]byte, parquet.Value) []byte

func writerOf(t parquet.Type) writer {
	if t.LogicalType() == nil {
		return appendPlain
	}
	switch logical := t.LogicalType().Value.(type) {
	case *format.TimestampType:
		return timestampWriter(logical.Unit)
	case *format.DateType:
		return func(row []byte, v parquet.Value) []byte { return appendTime(row, time.Unix(86400*int64(v.Int32()), 0)) }
	case *format.DecimalType:
		return func(row []byte, v parquet.Value) []byte { return appendDecimal(row, v, int(logical.Scale)) }
	case *format.UUIDType:
		return appendUUID
	case *format.Float16Type: // Its bytes must not pass for digits.
		return func(row []byte, _ parquet.Value) []byte { return append(row, "float16"...) }
	case *format.IntType:
		if !logical.IsSigned {
			return appendUnsigned
		}
	}
	return appendPlain
}

func timestampWriter(unit format.TimeUnit) writer {
	convert := func(n int64) time.Time { return time.Unix(0, n) }
	switch unit.Value.(type) {
	case *format.MilliSeconds:
		convert = time.UnixMilli
	case *format.MicroSeconds:
		convert = time.UnixMicro
	}
	return func(row []byte, v parquet.Value) []byte { return appendTime(row, convert(v.Int64())) }
}

func appendTime(row []byte, t time.Time) []byte { return t.UTC().AppendFormat(row, time.RFC3339Nano) }

func appendPlain(row []byte, v parquet.Value) []byte {
	switch v.Kind() {
	case parquet.Boolean:
		return strconv.AppendBool(row, v.Boolean())
	case parquet.Int32:
		return strconv.AppendInt(row, int64(v.Int32()), 10)
	case parquet.Int64:
		return strconv.AppendInt(row, v.Int64(), 10)
	case parquet.Int96: // Spark's timestamp is the nanoseconds of a Julian day.
		const unixEpoch = 2_440_588
		words := v.Int96()
		return appendTime(row, time.Unix(86400*(int64(words[2])-unixEpoch), int64(words[1])<<32|int64(words[0])))
	case parquet.Float:
		return strconv.AppendFloat(row, float64(v.Float()), 'f', -1, 32)
	case parquet.Double:
		return strconv.AppendFloat(row, v.Double(), 'f', -1, 64)
	}
	return appendText(row, string(v.ByteArray()))
}

// appendText quotes what could be split, or be taken for a comment. A NUL, which no text has, becomes a byte that is not UTF-8.
func appendText(row []byte, text string) []byte {
	if strings.ContainsAny(text, ",;#%\"\r\n\x00") {
		return tabular.AppendQuoted(row, strings.ReplaceAll(text, "\x00", "\xff"))
	}
	return append(row, text...)
}

func appendUnsigned(row []byte, v parquet.Value) []byte {
	if v.Kind() == parquet.Int32 {
		return strconv.AppendUint(row, uint64(v.Uint32()), 10)
	}
	return strconv.AppendUint(row, v.Uint64(), 10)
}

func appendUUID(row []byte, v parquet.Value) []byte {
	digits := hex.EncodeToString(v.ByteArray())
	return fmt.Appendf(row, "%s-%s-%s-%s-%s", digits[:8], digits[8:12], digits[12:16], digits[16:20], digits[20:])
}

func appendDecimal(row []byte, v parquet.Value, scale int) []byte {
	n := new(big.Int)
	switch v.Kind() {
	case parquet.Int32:
		n.SetInt64(int64(v.Int32()))
	case parquet.Int64:
		n.SetInt64(v.Int64())
	default:
		digits := v.ByteArray()
		n.SetBytes(digits)
		if len(digits) > 0 && digits[0] >= 0x80 { // It is in two's complement.
			n.Sub(n, new(big.Int).Lsh(big.NewInt(1), 8*uint(len(digits))))
		}
	}
	row = n.Append(row, 10)
	if scale == 0 {
		return row
	}
	return strconv.AppendInt(append(row, 'e'), int64(-scale), 10)
}
