package record

import (
	"math"
	"reflect"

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

// Format is how the records of one type are laid out in columns. It is safe for concurrent use.
type Format struct {
	// words holds the leading numbers, the earliest in the highest bits.
	words [][]placed
	// tail holds every field from the first string or slice on. One more
	// word then summarises it, as the role requires.
	tail []field
	role Role
	// blank is the tail in which every string and slice is empty, if it has no numbers.
	// It is the least of all tails, and is stored as nothing.
	blank  string
	fields []field // all of them
	// places gives each field's position in the order in which they are stored: those of the words, and then those of the tail.
	places []int
}

// placed is a number's position within a word.
type placed struct {
	field
	shift uint
}

// FormatOf returns the format of a type, or an error that names a field it cannot hold.
func FormatOf(t reflect.Type, role Role) (*Format, error) { return newFormat(t, 0, role) }

// FormatOfField returns a format that reads and writes only field i of a struct. Its encoding is that of the field's own type.
func FormatOfField(t reflect.Type, role Role, i int) (*Format, error) {
	return newFormat(t.Field(i).Type, t.Field(i).Offset, role)
}

// Nothing returns a format that ignores its records. Its encoding is that of struct{}.
func Nothing() *Format { return &Format{words: [][]placed{nil}} }

// newFormat returns the format of a value of type t, at an offset in each record.
func newFormat(t reflect.Type, offset uintptr, role Role) (*Format, error) {
	fields, err := layouts{}.flatten(nil, t, offset, t.String())
	if err != nil {
		return nil, err
	}
	return formatOf(fields, role, math.MaxInt), nil
}

// Capped returns the format that keeps numbers in at most so many words, and any further ones in its tail. That is how state format 1 laid records out.
func (c *Format) Capped(words int) *Format { return formatOf(c.fields, c.role, words) }

// formatOf places some fields in words and a tail.
func formatOf(fields []field, role Role, mostWords int) *Format {
	if len(fields) == 0 {
		return Nothing()
	}
	c := &Format{role: role, fields: fields}
	fields, c.places = storageOrder(fields, role)
	for len(fields) > 0 && fields[0].fixed() && len(c.words) < mostWords {
		word := fillWord(fields)
		c.words, fields = append(c.words, word), fields[len(word):]
	}
	c.tail, c.blank = fields, blankTail(fields)
	return c
}

// blankTail returns the tail in which every string and slice is empty, or "" if it has numbers.
func blankTail(fields []field) (blank string) {
	for i, f := range fields {
		switch {
		case f.fixed():
			return ""
		case f.kind == list:
			blank += string(rune(noMoreItems))
		case i < len(fields)-1:
			blank += terminator
		}
	}
	return blank
}

// fillWord places as many leading numbers as fit in one word.
func fillWord(fields []field) (word []placed) {
	var used uintptr
	for _, f := range fields {
		used += f.size
		if !f.fixed() || used > 8 {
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
func (c *Format) Shape() column.Shape {
	if len(c.tail) > 0 {
		return column.Shape{Words: len(c.words) + 1, Tail: true, Prefixed: c.role == Value}
	}
	return column.Shape{Words: len(c.words)}
}

// Encode replaces the contents of dst by some records.
func (c *Format) Encode(dst *column.Records, all Rows) {
	dst.Reset(c.Shape())
	if all.n == 0 {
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

// Decode overwrites rows, as many as src has records. Their strings and slices are fresh, and stay valid for ever.
func (c *Format) Decode(all Rows, src *column.Records) {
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

// storageOrder returns the fields in the order in which a role stores them, and the position of each there. A key has its numbers first.
func storageOrder(fields []field, role Role) (stored []field, places []int) {
	places = make([]int, len(fields))
	for _, first := range []bool{true, false} {
		for i, f := range fields {
			if first == (role == Value || f.fixed()) {
				stored, places[i] = append(stored, f), len(stored)
			}
		}
	}
	return stored, places
}
