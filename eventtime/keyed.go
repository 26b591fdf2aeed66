package eventtime

import (
	"reflect"
	"strings"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/internal/checkpoint/state"
	"github.com/gyre-dataflow/gyre/internal/column"
	"github.com/gyre-dataflow/gyre/internal/fault"
	"github.com/gyre-dataflow/gyre/internal/record"
	"github.com/gyre-dataflow/gyre/internal/rel"
	"github.com/gyre-dataflow/gyre/timely"
)

// The operators with state are those of package temporal, which know no Go types. This file encodes the events that go into one,
// and decodes what comes out. Only those two loops are compiled for each type.

// keyedInput is a stream of pairs, as an operator reads it.
type keyedInput struct {
	pages *timely.Stream[rel.RoutedPage]
	pace
	// pair is the type of the records.
	pair     reflect.Type
	key, val column.Shape
	// claimed says that the program has provided for the input's refusals.
	claimed bool
}

func encode[K, V any](s *Stream[differential.Pair[K, V]]) *keyedInput {
	type keyed = change[differential.Pair[K, V]]
	e := newEncoder(s.changes.Scope(), reflect.TypeFor[keyed](), reflect.TypeFor[differential.Pair[K, V]]())
	return e.input(s.pace, timely.Fuse(s.changes, "Encode", func(stamp timely.Stamp, in []keyed, emit func([]rel.RoutedPage)) {
		for i := range in {
			e.Add(in[i].At, in[i].diff)
		}
		e.send(stamp, record.RowsOf(in), emit)
	}))
}

// encoder turns changes to pairs into pages.
type encoder struct {
	*rel.EventPages
	pair     reflect.Type
	key, val *record.Format
}

func newEncoder(s *timely.Scope, change, pair reflect.Type) *encoder {
	// A change starts with an event, whose second field is the pair.
	key := mustFormat(record.FormatWithin(change, record.Key, 0, 1, 0))
	val := mustFormat(record.FormatWithin(change, record.Value, 0, 1, 1))
	return &encoder{rel.NewEventPages(s.Worker().Hooks().Partitions()), pair, key, val}
}

func mustFormat(format *record.Format, err error) *record.Format {
	if err != nil {
		fault.Raise(err)
	}
	return format
}

func (e *encoder) send(stamp timely.Stamp, changes record.Rows, emit func([]rel.RoutedPage)) {
	e.key.Encode(e.Keys, changes)
	e.val.Encode(e.Vals, changes)
	pages := e.Split(stamp.Time().Epoch())
	emit(pages)
	clear(pages)
}

func (e *encoder) input(p pace, pages *timely.Stream[rel.RoutedPage]) *keyedInput {
	timely.NodeOf(pages).Role = state.Plumbing
	return &keyedInput{pages: pages, pace: p, pair: e.pair, key: e.key.Shape(), val: e.val.Shape()}
}

// failUnlessClaimed returns what fails the run at a late event, if the program has not provided for that. Which names the input.
func (in *keyedInput) failUnlessClaimed(op *timely.Operator, which string) func(rel.KeyedChange, int64, string) {
	return func(c rel.KeyedChange, watermark int64, cause string) {
		if in.claimed {
			return
		}
		pair := reflect.New(in.pair).Elem()
		newVariable(pair.Field(0).Addr().Interface(), record.Key).set(c.Key)
		newVariable(pair.Field(1).Addr().Interface(), record.Value).set(c.Val)
		op.Fail(refusalError(describe(pair.Addr().Interface(), c.At), c.Diff, which+tooLate(watermark, in.lateness, cause)))
	}
}

// newKeyed builds an operator on one input or two, and returns it with their joint pace. The result is the type of its aggregates, or of what
// it makes of each match.
func newKeyed(name string, result reflect.Type, inputs ...*keyedInput) (*rel.Keyed, pace) {
	joint, which := inputs[0].pace, []string{""}
	if len(inputs) == 2 {
		joint, which = slowest(name, joint, inputs[1].pace), []string{"of the first input ", "of the second input "}
	}
	op := timely.NewOperator(inputs[0].pages.Scope(), name)
	spec := rel.KeyedSpec{Key: inputs[0].key, Marks: untraced(joint.marks)}
	types := []reflect.Type{inputs[0].pair.Field(0).Type}
	for i, in := range inputs {
		op.Describe(record.Signature(in.pair))
		spec.Inputs = append(spec.Inputs, rel.KeyedInput{Pages: in.pages, Val: in.val, Lateness: in.lateness, OnLate: in.failUnlessClaimed(op, which[i])})
		types = append(types, in.pair.Field(1).Type)
	}
	types = append(types, result)
	spec.Schemas, op.Node().History.Keyed = record.DescribeAll(types...), types
	return rel.NewKeyed(op, spec), joint
}

func untraced(marks *timely.Stream[tracedMark]) *timely.Stream[rel.Mark] {
	out := make([]rel.Mark, 1)
	converted := timely.Fuse(marks, "Marks", func(_ timely.Stamp, in []tracedMark, emit func([]rel.Mark)) {
		out[0] = rel.Mark{Watermark: in[0].watermark, Clock: in[0].clock, Cause: in[0].cause}
		emit(out)
	})
	timely.NodeOf(converted).Role = state.Plumbing
	return converted
}

// variable decodes codes into one Go variable. A code often comes several times in a row, and is then decoded once.
type variable struct {
	pointer any
	format  *record.Format
	code    column.Code
	// clones says to give the variable's strings their own memory. Otherwise they may keep a whole page of codes alive.
	clones bool
}

// newVariable fails the run if the type that the pointer refers to cannot be stored.
func newVariable(pointer any, role record.Role) *variable {
	return &variable{pointer: pointer, format: mustFormat(record.FormatOf(reflect.TypeOf(pointer).Elem(), role))}
}

func (v *variable) set(code column.Code) {
	if code == v.code {
		return
	}
	if v.clones {
		code = column.Code(strings.Clone(string(code)))
	}
	v.code = code
	v.format.ReadCode(v.pointer, code)
}

// decodePairs returns keyed changes with their Go types.
func decodePairs[K, V any](s *timely.Stream[rel.KeyedChange], name string) *timely.Stream[change[differential.Pair[K, V]]] {
	var c change[differential.Pair[K, V]]
	var out []change[differential.Pair[K, V]]
	key, val := newVariable(&c.Record.Key, record.Key), newVariable(&c.Record.Val, record.Value)
	return timely.Fuse(s, name, func(_ timely.Stamp, in []rel.KeyedChange, emit func([]change[differential.Pair[K, V]])) {
		out = out[:0]
		for i := range in {
			key.set(in[i].Key)
			val.set(in[i].Val)
			c.At, c.diff = in[i].At, in[i].Diff
			out = append(out, c)
		}
		emit(out)
	})
}

// refusalsOf returns those of an operator's input, which is the encoding of s.
func refusalsOf[K, V any](s *Stream[differential.Pair[K, V]], k *rel.Keyed, input int, in *keyedInput) *Refusals[differential.Pair[K, V]] {
	return &Refusals[differential.Pair[K, V]]{s.changes, decodePairs[K, V](k.Refusals(input), "Refusals"), &in.claimed}
}
