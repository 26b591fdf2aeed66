package record

import (
	"encoding"
	"encoding/binary"
	"reflect"
	"slices"

	"github.com/gyre-dataflow/gyre/internal/fault"
	"github.com/gyre-dataflow/gyre/internal/wire"
)

// Copier copies the rows of one type to bytes and back, for another process with the same byte order and word
// size. Unlike a [Format] it has no order, and keeps -0, NaN's payload and nil slices as they are.
// It is safe for concurrent use.
type Copier interface {
	// Append appends the encoding of some rows.
	Append(dst []byte, all Rows) []byte
	// ReadCount starts to read what Append wrote, and returns the number of rows.
	ReadCount(*wire.Reader) int
	// Read then fills as many, which must be zeroed unless they have only numbers.
	Read(all Rows, r *wire.Reader)
}

// NewCopier copies a type verbatim if it has a [Format], or else by its own encoding. A type that holds a time and has its own
// encoding also uses that, since it may keep more of the zone. The methods of a struct that embeds a field are not trusted,
// because they may encode that field alone.
func NewCopier(t reflect.Type) (Copier, error) {
	verbatim, err := planOf(t)
	encodesItself := reflect.PointerTo(t).Implements(reflect.TypeFor[selfEncoder]()) && !embeds(t)
	switch {
	case encodesItself && Layout(t) == opaque:
		return selfEncoded{t}, nil
	case err != nil:
		return nil, err
	}
	return verbatim, nil
}

func embeds(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && slices.ContainsFunc(reflect.VisibleFields(t), func(f reflect.StructField) bool { return f.Anonymous })
}

// Read returns the values of one call of Append, or nil if there were none. The copier must be that of T.
func Read[T any](c Copier, r *wire.Reader) (values []T) {
	if n := c.ReadCount(r); n > 0 {
		values = make([]T, n)
		c.Read(RowsOf(values), r)
	}
	return values
}

// selfEncoder is a pointer to a record that has its own encoding.
type selfEncoder interface {
	encoding.BinaryAppender
	encoding.BinaryUnmarshaler
}

// selfEncoded gives each record a length of four bytes, and then its own encoding.
type selfEncoded struct{ record reflect.Type }

func (s selfEncoded) at(all Rows, i int) selfEncoder {
	return all.Pointer(s.record, i).Interface().(selfEncoder)
}

func (s selfEncoded) Append(dst []byte, all Rows) []byte {
	dst = wire.AppendInt(dst, all.n)
	for i := range all.n {
		start := len(dst)
		var err error
		if dst, err = s.at(all, i).AppendBinary(append(dst, 0, 0, 0, 0)); err != nil {
			fault.Raise(err)
		}
		binary.LittleEndian.PutUint32(dst[start:], uint32(len(dst)-start-4))
	}
	return dst
}

func (selfEncoded) ReadCount(r *wire.Reader) int { return r.Count(4) }

func (s selfEncoded) Read(all Rows, r *wire.Reader) {
	for i := 0; i < all.n && r.Err() == nil; i++ {
		data := r.Take(r.Uint32())
		if r.Err() == nil {
			all.Pointer(s.record, i).Elem().SetZero() // A row of numbers may be stale, and its method need not set them all.
			r.Fail(s.at(all, i).UnmarshalBinary(data))
		}
	}
}
