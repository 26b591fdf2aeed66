package jsonb

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"github.com/gyre-dataflow/gyre/internal/expr/float"
	"github.com/gyre-dataflow/gyre/internal/expr/numeric"
	"github.com/gyre-dataflow/gyre/internal/sqlstate"
)

// Builder writes one value after another. Its zero is ready, and once it has grown it does not allocate.
//
// Each method but [Builder.Finish] adds a value, to the container that is open if there is one, or opens or ends a container.
// An object takes a string and then a value for each field, in any order; the last value for a key wins.
// So jsonb_build_array and jsonb_agg are BeginArray, a call for each argument or row, and End; and likewise for objects.
// The first error is kept for Finish.
type Builder struct {
	out  []byte
	open []container
	// ends has the place in out at which each child of an open container ends.
	ends []int
	err  error

	// These are scratch space.
	fields []field
	spare  []byte
}

// container is an open array or object, whose first byte is at out[start] and whose children are at ends[first:].
type container struct{ start, first int }

// field has the places in out of an object's key and value.
type field struct{ start, middle, end int }

// Finish returns the value that was added, and makes the builder ready for another. The value is borrowed: it is good only
// until the builder is next used, and must not be given to it. Unless there was an error, all containers must have ended.
func (b *Builder) Finish() (Value, error) {
	v, err, whole := b.out, b.err, len(b.open) == 0 && len(b.ends) == 1
	b.out, b.open, b.ends, b.err = b.out[:0], b.open[:0], b.ends[:0], nil
	if err != nil {
		return nil, err
	}
	if !whole {
		panic("jsonb: a builder must be given exactly one whole value")
	}
	return v, nil
}

func (b *Builder) fail(err error) {
	if b.err == nil {
		b.err = err
	}
}

// added records that a value ends here. After an error it drops all that was written, so that a caller who goes on uses no memory.
func (b *Builder) added() {
	b.ends = append(b.ends, len(b.out))
	if len(b.out) > MaxSize {
		b.fail(sqlstate.Errorf(sqlstate.ProgramLimitExceeded, "jsonb value exceeds the maximum of %d bytes", MaxSize))
	}
	if b.err != nil {
		b.out, b.open, b.ends = b.out[:0], b.open[:0], b.ends[:0]
	}
}

// Null adds JSON's null.
func (b *Builder) Null() {
	b.out = append(b.out, byte(Null))
	b.added()
}

// Bool adds a boolean.
func (b *Builder) Bool(v bool) {
	b.out = append(b.out, byte(Boolean), 0)
	if v {
		b.out[len(b.out)-1] = 1
	}
	b.added()
}

// String adds a string or a key. Like any text of SQL, it must be UTF-8 without U+0000.
func (b *Builder) String(s []byte) {
	b.out = append(append(b.out, byte(String)), s...)
	b.added()
}

// Numeric adds a number. JSON has no NaN or infinities, so those become strings.
func (b *Builder) Numeric(n numeric.Value) {
	if n.IsFinite() {
		b.out = n.AppendStored(append(b.out, byte(Number)))
	} else {
		b.out = n.AppendText(append(b.out, byte(String)))
	}
	b.added()
}

// Float64 adds the number that the text of f spells, as [Builder.Numeric] does.
func (b *Builder) Float64(f float64) { addFloat(b, f) }

// Float32 is [Builder.Float64] for a real.
func (b *Builder) Float32(f float32) { addFloat(b, f) }

func addFloat[F float.Float](b *Builder, f F) {
	b.spare = float.AppendText(b.spare[:0], f)
	if math.Abs(float64(f)) <= math.MaxFloat64 {
		b.number(b.spare)
	} else {
		b.String(b.spare)
	}
}

func (b *Builder) number(text []byte) {
	var err error
	b.out, err = numeric.AppendParsed(append(b.out, byte(Number)), text)
	b.fail(err)
	b.added()
}

// Value adds a copy of v, or JSON's null if v is nil.
func (b *Builder) Value(v Value) {
	if v == nil {
		b.Null()
		return
	}
	if len(b.open) > 0 && v.isDeeperThan(MaxDepth-len(b.open)) {
		b.fail(errTooDeep())
	}
	b.out = append(b.out, v...)
	b.added()
}

// isDeeperThan looks only into values that are large enough to be, since each level takes at least two bytes.
func (v Value) isDeeperThan(levels int) bool {
	if v.isScalar() || len(v) <= 2*levels {
		return false
	}
	if levels == 0 {
		return true
	}
	for _, child := range v.all() {
		if child.isDeeperThan(levels - 1) {
			return true
		}
	}
	return false
}

func errTooDeep() error {
	return sqlstate.Errorf(sqlstate.StatementTooComplex, "jsonb value is nested more than %d levels deep", MaxDepth)
}

// BeginArray opens an array.
func (b *Builder) BeginArray() { b.begin(Array) }

// BeginObject opens an object.
func (b *Builder) BeginObject() { b.begin(Object) }

func (b *Builder) begin(kind Kind) {
	if len(b.open) == MaxDepth {
		b.fail(errTooDeep())
	}
	if b.err == nil {
		b.open = append(b.open, container{len(b.out), len(b.ends)})
		b.out = append(b.out, byte(kind))
	}
}

// End ends the container that was opened last. It is an error if an object has a key with no value, or one that is not a string.
func (b *Builder) End() {
	if b.err != nil {
		return
	}
	c := b.open[len(b.open)-1]
	if Kind(b.out[c.start]) == Object {
		b.sortFields(c)
	}
	ends, width := b.ends[c.first:], 4
	if size := len(b.out) - c.start; size <= math.MaxUint8 {
		width = 1
	} else if size <= math.MaxUint16 {
		width = 2
	}
	b.out[c.start] |= byte(width << kindBits)
	for _, end := range ends {
		b.out = appendOffset(b.out, end-c.start, width)
	}
	b.out = appendOffset(b.out, len(ends), width)
	b.open, b.ends = b.open[:len(b.open)-1], b.ends[:c.first]
	b.added()
}

func appendOffset(dst []byte, n, width int) []byte {
	return binary.LittleEndian.AppendUint32(dst, uint32(n))[:len(dst)+width]
}

// sortFields puts an object's fields in order of key, and keeps the last for each.
func (b *Builder) sortFields(c container) {
	compare := func(f, g field) int { return compareKeys(b.out[f.start:f.middle], b.out[g.start:g.middle]) }
	b.fields = b.fields[:0]
	start, inOrder := c.start+1, true
	for i := c.first; i < len(b.ends); i += 2 {
		if i+1 == len(b.ends) || b.out[start] != byte(String) {
			b.fail(errInvalid("an object needs a string and a value for each field"))
			return
		}
		f := field{start, b.ends[i], b.ends[i+1]}
		inOrder = inOrder && (i == c.first || compare(b.fields[len(b.fields)-1], f) < 0)
		b.fields, start = append(b.fields, f), f.end
	}
	if inOrder {
		return
	}
	slices.SortFunc(b.fields, func(f, g field) int { return cmp.Or(compare(f, g), f.start-g.start) })
	b.spare, b.ends = b.spare[:0], b.ends[:c.first]
	for i, f := range b.fields {
		if i+1 == len(b.fields) || compare(f, b.fields[i+1]) != 0 {
			moved := c.start + 1 + len(b.spare) - f.start
			b.spare, b.ends = append(b.spare, b.out[f.start:f.end]...), append(b.ends, f.middle+moved, f.end+moved)
		}
	}
	b.out = append(b.out[:c.start+1], b.spare...)
}
