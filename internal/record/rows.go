package record

import (
	"reflect"
	"unsafe"
)

// Rows is a slice without its type, for code that should be compiled only once. Whoever holds it must know the type.
type Rows struct {
	first  unsafe.Pointer
	stride uintptr
	n      int
}

// RowsOf shares the memory of values.
func RowsOf[T any](values []T) Rows {
	return Rows{unsafe.Pointer(unsafe.SliceData(values)), unsafe.Sizeof(values[0]), len(values)}
}

// SliceOf undoes [RowsOf], which must have been given the same T.
func SliceOf[T any](r Rows) []T { return unsafe.Slice((*T)(r.first), r.n) }

// RowsIn is [RowsOf] for a reflected slice.
func RowsIn(slice reflect.Value) Rows {
	return Rows{slice.UnsafePointer(), slice.Type().Elem().Size(), slice.Len()}
}

// Len returns the number of rows.
func (r Rows) Len() int { return r.n }

// Slice returns the rows from i up to j.
func (r Rows) Slice(i, j int) Rows {
	if i < 0 || i > j || j > r.n {
		panic("record: rows out of range")
	}
	r.n = j - i
	if i < j { // Otherwise the pointer might be past the end.
		r.first = r.at(i)
	}
	return r
}

// Pointer returns the address of row i, whose type is t.
func (r Rows) Pointer(t reflect.Type, i int) reflect.Value { return reflect.NewAt(t, r.at(i)) }

// Clone returns a shallow copy of rows of type t.
func (r Rows) Clone(t reflect.Type) Rows {
	return RowsIn(reflect.AppendSlice(reflect.Zero(reflect.SliceOf(t)), reflect.SliceAt(t, r.first, r.n)))
}

func (r Rows) at(i int) unsafe.Pointer { return unsafe.Add(r.first, uintptr(i)*r.stride) }

// field returns the rows of one field of r.
func (r Rows) field(f field) Rows {
	r.first = unsafe.Add(r.first, f.offset)
	return r
}

// Clear zeroes rows of type t.
func (r Rows) Clear(t reflect.Type) { reflect.SliceAt(t, r.first, r.n).Clear() }
