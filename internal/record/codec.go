package record

import (
	"reflect"
	"unsafe"

	"github.com/gyre-dataflow/gyre/internal/column"
)

// Codec is a [Format] with its type.
type Codec[T any] Format

// For returns the codec of T, as [FormatOf] does.
func For[T any](role Role) (*Codec[T], error) {
	format, err := FormatOf(reflect.TypeFor[T](), role)
	return (*Codec[T])(format), err
}

// ForField returns the codec of field i of the struct T, as [FormatOfField] does.
func ForField[T any](role Role, i int) (*Codec[T], error) {
	format, err := FormatOfField(reflect.TypeFor[T](), role, i)
	return (*Codec[T])(format), err
}

// Shape returns the form of the encoded records.
func (c *Codec[T]) Shape() column.Shape { return (*Format)(c).Shape() }

// Encode replaces the contents of dst by values.
func (c *Codec[T]) Encode(dst *column.Records, values []T) { (*Format)(c).Encode(dst, RowsOf(values)) }

// Decode returns the values of src, in the storage of dst if it has room. Their
// strings and slices are fresh, and stay valid for ever.
func (c *Codec[T]) Decode(dst []T, src *column.Records) []T {
	n := src.Len()
	if cap(dst) < n {
		dst = make([]T, n, max(n, 2*cap(dst)))
	}
	(*Format)(c).Decode(RowsOf(dst[:n]), src)
	return dst[:n]
}

// AppendOrdered appends an encoding of a value that sorts bytewise in the natural order, and that is
// no prefix of another value's. That of a struct is those of its fields, end to end.
func (c *Codec[T]) AppendOrdered(dst []byte, value *T) []byte {
	return appendFields(dst, unsafe.Pointer(value), c.fields, false)
}

// DecodeOrdered returns the value that [Codec.AppendOrdered] encoded. Its strings are parts of code.
func (c *Codec[T]) DecodeOrdered(code string) (value T) {
	readFields(unsafe.Pointer(&value), code, c.fields, false)
	return value
}

// Hash returns the hash that a key has in columns. The codec's role must be [Key]. Scratch is any buffer, which it may grow.
func (c *Codec[T]) Hash(key *T, scratch *[]byte) uint64 {
	return (*Format)(c).hash(unsafe.Pointer(key), scratch)
}
