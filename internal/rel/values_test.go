package rel_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/gyre-dataflow/gyre/internal/record"
	"github.com/gyre-dataflow/gyre/internal/rel"
)

// The oracle keeps a record as a slice of boxed values: nil, or a bool, an int64, a uint64, a float64 or a string.
type row []any

// bag is a multiset of rows, by their text, with no zero counts.
type bag map[string]counted

type counted struct {
	row   row
	count int64
}

func (r row) text() string { return fmt.Sprintf("%#v", []any(r)) }

func (r row) pick(fields []int) row { return pick(r, fields) }

func pick[T any](all []T, positions []int) (picked []T) {
	for _, i := range positions {
		picked = append(picked, all[i])
	}
	return picked
}

func (b bag) add(r row, n int64) {
	if len(r) == 0 {
		r = nil
	}
	text := r.text()
	b[text] = counted{r, b[text].count + n}
	if b[text].count == 0 {
		delete(b, text)
	}
}

func (b bag) String() string {
	var lines []string
	for text, c := range b {
		lines = append(lines, fmt.Sprint(text, " × ", c.count))
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

// compareRows is the natural order, with nulls first, in as many fields as b has.
func compareRows(a, b row) int {
	return slices.CompareFunc(a[:len(b)], b, func(x, y any) int {
		if x == nil || y == nil {
			return cmp.Compare(wordOf(x != nil), wordOf(y != nil))
		}
		switch x := x.(type) {
		case int64:
			return cmp.Compare(x, y.(int64))
		case float64:
			return cmp.Compare(x, y.(float64))
		case string:
			return cmp.Compare(x, y.(string))
		}
		return cmp.Compare(wordOf(x), wordOf(y))
	})
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var (
	integer = record.Schema{Name: "n", Kind: record.Int, Size: 8}
	scalars = []record.Schema{
		integer, integer, {Kind: record.Int, Size: 1}, {Kind: record.Int, Size: 4}, {Kind: record.Uint, Size: 2}, {Kind: record.Uint, Size: 8},
		{Kind: record.Bool}, {Kind: record.Float, Size: 4}, {Kind: record.Float, Size: 8}, {Kind: record.String}, {Kind: record.String},
	}
)

func randomField(r *rand.Rand) record.Schema {
	field := scalars[r.IntN(len(scalars))].Named(fmt.Sprint("f", r.IntN(100)))
	if r.IntN(3) == 0 {
		return record.Optional(field)
	}
	return field
}

// randomFields returns from 0 to 40 of them, and usually few.
func randomFields(r *rand.Rand) (fields []record.Schema) {
	for range r.IntN([]int{3, 6, 41}[r.IntN(3)]) {
		fields = append(fields, randomField(r))
	}
	return fields
}

func valueOf(field record.Schema) record.Schema {
	if field.IsOptional() {
		return field.Fields[1]
	}
	return field
}

// nthValue returns one of a field's few values. They include the extremes of its encoding.
func nthValue(field record.Schema, n int) any {
	if field.IsOptional() && n%3 == 0 {
		return nil
	}
	field, n = valueOf(field), n%4
	bits := min(8*field.Size, 40) // Sums must not overflow.
	switch field.Kind {
	case record.Bool:
		return n%2 == 1
	case record.Int:
		return []int64{0, -1, -1 << (bits - 1), 1<<(bits-1) - 1}[n]
	case record.Uint:
		return []uint64{0, 1, 2, 1<<bits - 1}[n]
	case record.Float:
		return []float64{0, -1.5, math.Inf(1), math.NaN()}[n]
	}
	return []string{"", "\x00", "a common prefix\x00\xff", "a common prefix"}[n]
}

func randomRow(r *rand.Rand, fields []record.Schema) (values row) {
	for _, field := range fields {
		values = append(values, nthValue(field, r.IntN(12)))
	}
	return values
}

func wordOf(value any) uint64 {
	switch x := value.(type) {
	case int64:
		return uint64(x)
	case uint64:
		return x
	case float64:
		return math.Float64bits(x)
	case bool:
		if x {
			return 1
		}
	}
	return 0
}

// appendValue leaves junk under a null, as an expression may.
func appendValue(f *rel.Field, field record.Schema, value any, junk int) {
	if field.IsOptional() {
		f.Valid.Append(wordOf(value != nil))
	}
	if value == nil {
		value = nthValue(valueOf(field), junk)
	}
	if text, ok := value.(string); ok {
		f.Values().AppendText([]byte(text))
	} else {
		f.Values().Append(wordOf(value))
	}
}

func columnsOf(of *rel.Columnar, junk int, rows ...row) *rel.Columns {
	c := of.NewColumns()
	c.Len = len(rows)
	for i, r := range rows {
		for f, field := range of.Fields()[:len(r)] {
			appendValue(c.Fields[f], field, r[f], junk+i)
		}
	}
	return c
}

func valueAt(f *rel.Field, field record.Schema, i int) any {
	if f.IsNull(i) {
		return nil
	}
	switch word := f.Values().At(i); valueOf(field).Kind {
	case record.Bool:
		return word == 1
	case record.Int:
		return int64(word)
	case record.Uint:
		return word
	case record.Float:
		return math.Float64frombits(word)
	}
	return string(f.Values().Text(i))
}

func rowAt(c *rel.Columns, fields []record.Schema, i int) (r row) {
	for f, field := range fields {
		r = append(r, valueAt(c.Fields[f], field, i))
	}
	return r
}
