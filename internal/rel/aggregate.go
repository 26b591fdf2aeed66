package rel

import (
	"fmt"
	"slices"

	"github.com/gyre-dataflow/gyre/internal/checkpoint/state"
	"github.com/gyre-dataflow/gyre/internal/column"
	"github.com/gyre-dataflow/gyre/internal/diff"
	"github.com/gyre-dataflow/gyre/internal/fault"
	"github.com/gyre-dataflow/gyre/internal/kernel"
	"github.com/gyre-dataflow/gyre/internal/record"
	"github.com/gyre-dataflow/gyre/timely"
)

// This file has the aggregates of [Columnar] collections. Each returns pairs that are already indexed by the fields of the group.

var countField = record.Schema{Name: "count", Kind: record.Int, Size: 8}

// CountBy pairs each value of some fields with its count, an int64, unless that is zero. It stores one number for each group.
func (c *Collection) CountBy(keys ...int) *Collection {
	groups := c.Project(keys...)
	return groups.Count().Collection(ByKey, PairOf(groups.Columnar(), structOf([]record.Schema{countField})))
}

// ExtremesBy keeps, for each value of some fields, the least or the greatest values of the others, among those whose count is
// positive. Values compare field by field, with nulls first. The result has the type of [Collection.KeyBy].
func (c *Collection) ExtremesBy(x kernel.Extreme, keys ...int) *Collection {
	pairs, name := c.KeyBy(keys...), "Least"
	if x.Greatest {
		name = "Greatest"
	}
	input := pairs.Index(ByKey, name)
	op := timely.NewOperator(c.scope, name)
	if x.Count < 1 {
		op.Fail(fmt.Errorf("cannot keep %d values", x.Count))
	}
	state.AddSetting(op, fmt.Sprint(x.Count, " of each key"))
	return Extremes(op, input, x).Collection(ByKey, pairs.of)
}

// A moment is one of the numbers that a sum keeps for each group, as the count of a record in an index. Moment 0 is the
// number of records. Moment 2i+1 is the number of those in which summed field i is null, and moment 2i+2 is the field's sum.
var momentField = record.Schema{Name: "moment", Kind: record.Uint, Size: 8}

// SumBy pairs each value of the key fields with its count, and then the sum of each of some integer fields. All are int64s. A sum
// skips nulls, and is null if it has no other values. It stores a few numbers for each group, and a sum beyond int64 fails the run.
func (c *Collection) SumBy(keys, summed []int) *Collection {
	t := c.Columnar(slices.Concat(keys, summed)...)
	results := []record.Schema{countField}
	for _, f := range pick(t.fields, summed) {
		if kind := valueOf(f).Kind; kind != record.Int && kind != record.Uint {
			fault.Raise(fmt.Errorf("cannot sum the field %q, which is %v", f.Name, f))
		}
		results = append(results, record.Optional(countField.Named(f.Name)))
	}
	key, val := structOf(pick(t.fields, keys)), structOf(results)
	input := c.Project(slices.Concat(keys, summed)...).moments(key).Index(ByKey, "Sum")
	s := &summer{moments: make([]int64, 1+2*len(summed)), codec: val.codec(InOrder), row: val.NewColumns()}
	output := Reduce(timely.NewOperator(c.scope, "Sum"), input, s.codec.key.Shape(), s.apply)
	output.unsigned = true
	return output.Collection(ByKey, PairOf(key, val))
}

// valueOf returns the schema of a field's values that are not null.
func valueOf(field record.Schema) record.Schema {
	if field.IsOptional() {
		return field.Fields[1]
	}
	return field
}

// moments turns records of a key and some integers into a chunk for each moment. They share the key's columns.
func (c *Collection) moments(key *Columnar) *Collection {
	keys, moment := len(key.fields), &Field{Parts: make([]column.Column, 1)}
	summed := c.Columnar().fields[keys:]
	out, weights := new(Columns), new(column.Vector)
	return c.Derive("Moments", PairOf(key, structOf([]record.Schema{momentField})), func(in *Chunk, send func(Chunk)) {
		data := ColumnsOf(in.Data)
		out.Len, out.Fields = data.Len, append(append(out.Fields[:0], data.Fields[:keys]...), moment)
		sendMoment := func(number int, diffs *column.Vector) {
			if diffs.Bounds(column.Unsigned).Max > 0 {
				moment.Values().Vector = column.Repeated(uint64(number), data.Len)
				send(Chunk{out, in.Times, *diffs})
			}
		}
		sendMoment(0, &in.Diffs)
		for i, f := range data.Fields[keys:] {
			if f.Valid.Len() > 0 {
				weighNulls(weights, f, in)
				sendMoment(2*i+1, weights)
			}
			weighValues(weights, f, in, valueOf(summed[i]).Kind)
			sendMoment(2*i+2, weights)
		}
	}).Signed()
}

// weighNulls sets dst to the difference of each update in which a field is null, and to zero for the others.
func weighNulls(dst *column.Vector, f *Field, in *Chunk) {
	dst.Reset()
	weights := dst.Extend(in.Len())
	for i := range weights {
		weights[i] = in.Diffs.At(i) & (f.Valid.At(i) - 1)
	}
}

// weighValues sets dst to the product of each update's difference and its field, or to zero for a null.
func weighValues(dst *column.Vector, f *Field, in *Chunk, kind record.Kind) {
	dst.Reset()
	weights, values := dst.Extend(in.Len()), f.Values()
	for i := range weights {
		value := int64(values.At(i))
		if f.IsNull(i) {
			value = 0
		}
		if value < 0 && kind == record.Uint {
			fault.Raise(fmt.Errorf("cannot sum %d: %w", uint64(value), diff.ErrOverflow))
		}
		weights[i] = uint64(diff.Mul(value, in.Diff(i)))
	}
}

// summer is the logic that makes a group's result from its moments.
type summer struct {
	moments          []int64
	row              *Columns
	codec            *columnCodec
	encoded, nothing column.Records
}

func (s *summer) apply(g *kernel.Group) {
	clear(s.moments)
	for _, w := range g.In {
		s.moments[w.ID] = w.Count
	}
	count := s.moments[0]
	s.row.Reset()
	s.row.Len = 1
	s.row.Fields[0].Values().Append(uint64(count))
	for i, f := range s.row.Fields[1:] {
		nulls, sum := s.moments[2*i+1], s.moments[2*i+2]
		f.Valid.Append(uint64(column.NonZero(uint64(count^nulls) | uint64(sum))))
		f.Values().Append(uint64(sum))
	}
	s.codec.Encode(&s.encoded, &s.nothing, s.row)
	g.Emit(&s.encoded, 0, 1)
}
