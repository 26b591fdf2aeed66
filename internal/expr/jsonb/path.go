package jsonb

import (
	"bytes"
	"strconv"

	"github.com/gyre-dataflow/gyre/internal/sqlstate"
)

// Text is an element of SQL's text[]. As a step of a path it is an object's key, or an array's index in decimal,
// which counts from the end if it is negative.
type Text struct {
	Bytes []byte
	Null  bool
}

func (t Text) index() (int, bool) {
	i, err := strconv.ParseInt(string(bytes.TrimLeft(t.Bytes, " \t\n\v\f\r")), 10, 32)
	return int(i), err == nil
}

// At is the operator #>. It returns nil if there is nothing at the path.
func (v Value) At(path []Text) Value {
	for _, step := range path {
		if v == nil || step.Null {
			return nil
		}
		if v.Kind() != Array {
			v = v.Field(step.Bytes)
		} else if i, ok := step.index(); ok {
			v = v.Index(i)
		} else {
			return nil
		}
	}
	return v
}

// Set is jsonb_set. It adds v with another value at a path. If just the last step leads nowhere, and create is set, the value
// becomes a new field, or a new element at the nearer end of its array. Otherwise a path that leads nowhere changes nothing.
func (b *Builder) Set(v Value, path []Text, value Value, create bool) {
	e := edit{path, value, replace}
	if create {
		e.action = replaceOrCreate
	}
	b.editRoot(v, e)
}

// Insert is jsonb_insert. It is like [Builder.Set] with create, but puts the value before or after an element, and refuses to replace a field.
func (b *Builder) Insert(v Value, path []Text, value Value, after bool) {
	e := edit{path, value, insertBefore}
	if after {
		e.action = insertAfter
	}
	b.editRoot(v, e)
}

// DeletePath is the operator #-.
func (b *Builder) DeletePath(v Value, path []Text) { b.editRoot(v, edit{path: path, action: remove}) }

// An edit is what to do at the end of a path.
type edit struct {
	path   []Text
	value  Value
	action action
}

type action uint8

const (
	remove action = iota
	replace
	replaceOrCreate
	insertBefore
	insertAfter
)

func (a action) creates() bool { return a >= replaceOrCreate }

func (a action) inserts() bool { return a >= insertBefore }

func (b *Builder) editRoot(v Value, e edit) {
	switch {
	case v.isScalar():
		b.fail(errInvalid("cannot change a path in a scalar"))
	case len(e.path) == 0, v.children().n == 0 && !e.action.creates():
		b.Value(v)
	default:
		b.editAt(v, e, 0)
	}
}

// editAt adds v, which is so many steps along the path, as the edit changes it.
func (b *Builder) editAt(v Value, e edit, level int) {
	switch step := e.path[level]; {
	case step.Null:
		b.fail(sqlstate.Errorf(sqlstate.NullValueNotAllowed, "path element at position %d is null", level+1))
	case v.isScalar():
		b.Value(v)
	case v.Kind() == Object:
		b.editObject(v, step.Bytes, e, level)
	default:
		index, ok := step.index()
		if !ok {
			b.fail(sqlstate.Errorf(sqlstate.InvalidTextRepresentation, `path element at position %d is not an integer: "%s"`, level+1, step.Bytes))
			return
		}
		b.editArray(v, index, e, level)
	}
}

func (b *Builder) editObject(v Value, key []byte, e edit, level int) {
	last, old := level+1 == len(e.path), v.Field(key)
	b.BeginObject()
	for k, value := range v.fields() {
		if !bytes.Equal(k, key) {
			b.String(k)
			b.Value(value)
		}
	}
	switch {
	case old != nil && !last:
		b.String(key)
		b.editAt(old, e, level+1)
	case old != nil && e.action.inserts():
		b.fail(errInvalid("cannot replace existing key"))
	case last && e.action.creates(), old != nil && e.action == replace:
		b.String(key)
		b.Value(e.value)
	}
	b.End()
}

func (b *Builder) editArray(v Value, index int, e edit, level int) {
	c, last := v.children(), level+1 >= len(e.path)
	if index < 0 {
		index += c.n
	}
	// The elements from first up to end give way to whatever the edit adds.
	first, end := min(max(index, 0), c.n), min(max(index+1, 0), c.n)
	found := first < end
	if last && e.action == insertBefore {
		end = first
	} else if last && e.action == insertAfter {
		first = end
	}
	b.BeginArray()
	b.copyRange(&c, 0, first)
	switch {
	case found && !last:
		b.editAt(c.at(index), e, level+1)
	case last && e.action.creates(), found && e.action == replace:
		b.Value(e.value)
	}
	b.copyRange(&c, end, c.n)
	b.End()
}
