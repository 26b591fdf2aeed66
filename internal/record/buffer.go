package record

import "reflect"

// Buffer is a growing slice without its type. It needs the same [Allocator] in every call. The zero value is empty.
type Buffer struct {
	storage Rows
	n       int
}

// Allocator makes and clears the storage of one type of record.
type Allocator struct {
	slice reflect.Type
	// append returns all the storage of the result.
	append func(storage Rows, n int, more Rows) Rows
	clear  func(Rows)
}

// AllocatorFor returns the allocator of T.
func AllocatorFor[T any]() *Allocator {
	return &Allocator{
		slice: reflect.TypeFor[[]T](),
		append: func(storage Rows, n int, more Rows) Rows {
			all := append(SliceOf[T](storage)[:n], SliceOf[T](more)...)
			return RowsOf(all[:cap(all)])
		},
		clear: func(r Rows) { clear(SliceOf[T](r)) },
	}
}

// Make returns n zeroed rows.
func (a *Allocator) Make(n int) Rows { return RowsIn(reflect.MakeSlice(a.slice, n, n)) }

// Clear zeroes rows.
func (a *Allocator) Clear(r Rows) { a.clear(r) }

// Len returns the number of rows.
func (b *Buffer) Len() int { return b.n }

// Cap returns the number of rows that there is room for.
func (b *Buffer) Cap() int { return b.storage.n }

// Rows returns the contents, which are valid until the buffer changes.
func (b *Buffer) Rows() Rows { return b.storage.Slice(0, b.n) }

// Append adds a copy of some rows.
func (b *Buffer) Append(a *Allocator, more Rows) {
	b.storage, b.n = a.append(b.storage, b.n, more), b.n+more.n
}

// Resize gives the buffer n rows of any value.
func (b *Buffer) Resize(a *Allocator, n int) {
	b.n = n
	if n > b.storage.n {
		b.storage = a.Make(n)
	}
}
