package record

import (
	"reflect"
	"slices"
	"unsafe"

	"github.com/gyre-dataflow/gyre/internal/column"
)

// Role says what a record is encoded for.
type Role uint8

const (
	// Value keeps the natural order.
	Value Role = iota
	// Key keeps only equality, and makes the words alone fit to sort and hash by:
	// the last of them is a hash of the tail, if there is one. Numbers go in words even
	// if they follow a string.
	Key
)

// mostWords bounds the columns of a record. Further fields go in its tail.
const mostWords = 8

// Codec encodes and decodes slices of T. It is safe for concurrent use.
type Codec[T any] struct{ format format }

// format is all of a codec that does not need T, and so is compiled only once.
type format struct {
	// words holds the leading numbers, the earliest in the highest bits.
	words [][]placed
	// tail holds every field from the first that does not fit in words. One more
	// word then summarises it, as the role requires.
	tail []field
	role Role
	// blank is the tail in which every string and slice is empty, if it has no numbers.
	// It is the least of all tails, and is stored as nothing.
	blank  string
	fields []field // all of them
}

// placed is a number's position within a word.
type placed struct {
	field
	shift uint
}

// For returns the codec of T, or an error that names a field it cannot hold.
func For[T any](role Role) (*Codec[T], error) { return forPart[T](reflect.TypeFor[T](), 0, role) }

// ForField returns a codec that reads and writes only field i of the struct T. Its encoding is that of the field's own type.
func ForField[T any](role Role, i int) (*Codec[T], error) {
	f := reflect.TypeFor[T]().Field(i)
	return forPart[T](f.Type, f.Offset, role)
}

func forPart[T any](t reflect.Type, offset uintptr, role Role) (*Codec[T], error) {
	c := new(Codec[T])
	if err := c.format.derive(t, offset, role); err != nil {
		return nil, err
	}
	return c, nil
}

// Nothing returns a codec that ignores T. Its encoding is that of struct{}.
func Nothing[T any]() *Codec[T] { return &Codec[T]{format{words: [][]placed{nil}}} }

// derive makes c the format of a value of type t, at an offset in each record.
func (c *format) derive(t reflect.Type, offset uintptr, role Role) error {
	fields, err := layouts{}.flatten(nil, t, offset, t.String())
	if err != nil || len(fields) == 0 {
		c.words = [][]placed{nil}
		return err
	}
	c.role, c.fields = role, fields
	if role == Key {
		fields = numbersFirst(fields)
	}
	for len(fields) > 0 && fields[0].fixed() && len(c.words) < mostWords {
		word := fillWord(fields)
		c.words, fields = append(c.words, word), fields[len(word):]
	}
	if c.tail = fields; !slices.ContainsFunc(fields, field.fixed) {
		zero := make([]uint64, (offset+t.Size())/8+1)
		c.blank = string(appendFields(nil, unsafe.Pointer(&zero[0]), fields, true))
	}
	return nil
}

func numbersFirst(fields []field) []field {
	var numbers, others []field
	for _, f := range fields {
		if f.fixed() {
			numbers = append(numbers, f)
		} else {
			others = append(others, f)
		}
	}
	return append(numbers, others...)
}

// fillWord places as many leading numbers as fit in one word.
func fillWord(fields []field) (word []placed) {
	var used uintptr
	for _, f := range fields {
		if used += f.size; !f.fixed() || used > 8 {
			break
		}
		for i := range word {
			word[i].shift += 8 * uint(f.size)
		}
		word = append(word, placed{field: f})
	}
	return word
}

// Shape returns the form of the encoded records.
func (c *Codec[T]) Shape() column.Shape { return c.format.shape() }

func (c *format) shape() column.Shape {
	if len(c.tail) > 0 {
		return column.Shape{Words: len(c.words) + 1, Tail: true}
	}
	return column.Shape{Words: len(c.words)}
}

// Encode replaces the contents of dst by values.
func (c *Codec[T]) Encode(dst *column.Records, values []T) { c.format.encode(dst, rowsOf(values)) }

func (c *format) encode(dst *column.Records, all rows) {
	if dst.Reset(c.shape()); all.n == 0 {
		return
	}
	for w, word := range c.words {
		if len(word) == 0 {
			dst.Words[w].Repeat(0, all.n)
			continue
		}
		words := dst.Words[w].Extend(all.n)
		clear(words)
		for _, p := range word {
			p.load(words, all)
		}
	}
	if len(c.tail) > 0 {
		encodeTails(dst, all, c.tail, c.blank, c.role)
	}
}

// Decode returns the values of src, in the storage of dst if it has room. Their
// strings and slices are fresh, and stay valid for ever.
func (c *Codec[T]) Decode(dst []T, src *column.Records) []T {
	n := src.Len()
	if cap(dst) < n {
		dst = make([]T, n, max(n, 2*cap(dst)))
	}
	c.format.decode(rowsOf(dst[:n]), src)
	return dst[:n]
}

func (c *format) decode(all rows, src *column.Records) {
	if all.n == 0 {
		return
	}
	for w, word := range c.words {
		for _, p := range word {
			p.store(all, &src.Words[w])
		}
	}
	if len(c.tail) > 0 {
		decodeTails(all, src, c.tail, c.blank)
	}
}

// AppendOrdered appends an encoding of a value that sorts bytewise in the natural order, and that is
// no prefix of another value's. That of a struct is those of its fields, end to end.
func (c *Codec[T]) AppendOrdered(dst []byte, value *T) []byte {
	return appendFields(dst, unsafe.Pointer(value), c.format.fields, false)
}

// DecodeOrdered returns the value that [Codec.AppendOrdered] encoded. Its strings are parts of code.
func (c *Codec[T]) DecodeOrdered(code string) (value T) {
	readFields(unsafe.Pointer(&value), code, c.format.fields, false)
	return value
}

// rows is a slice without its type.
type rows struct {
	first  unsafe.Pointer
	stride uintptr
	n      int
}

func rowsOf[T any](values []T) rows {
	return rows{unsafe.Pointer(unsafe.SliceData(values)), unsafe.Sizeof(values[0]), len(values)}
}

func (r rows) at(i int) unsafe.Pointer { return unsafe.Add(r.first, uintptr(i)*r.stride) }

// field returns the rows of one field of r.
func (r rows) field(f field) rows {
	r.first = unsafe.Add(r.first, f.offset)
	return r
}
