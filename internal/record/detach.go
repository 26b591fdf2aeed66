package record

import (
	"reflect"
	"unsafe"

	"github.com/gyre-dataflow/gyre/internal/fault"
)

// Detacher gives records their own copies of the slices that they hold, so that whoever made them may reuse the
// originals. It does not follow pointers, maps or interfaces. It is for one goroutine at a time.
type Detacher struct{ slices []sliceField }

// sliceField is a slice somewhere inside a value.
type sliceField struct {
	offset uintptr
	*sliceCopier
}

// sliceCopier copies the slices of one type.
type sliceCopier struct {
	slice reflect.Type
	size  uintptr      // of an element
	inner []sliceField // within an element
	// spare is what is left of the last allocation. Short slices share one, and each allocation is twice the last up to a limit.
	spare    Rows
	lastSize int
	// move copies elements, with write barriers if they need them.
	move func(dst, src Rows)
}

// NewDetacher returns the detacher of a type, or nil if the type holds no slices.
func NewDetacher(t reflect.Type) *Detacher {
	slices := sliceCopiers{}.appendSlices(nil, t, 0)
	if len(slices) == 0 {
		return nil
	}
	return &Detacher{slices}
}

// sliceCopiers remembers slice types, so that a type may contain slices of itself.
type sliceCopiers map[reflect.Type]*sliceCopier

func (known sliceCopiers) appendSlices(dst []sliceField, t reflect.Type, offset uintptr) []sliceField {
	switch t.Kind() {
	case reflect.Slice:
		dst = append(dst, sliceField{offset, known.copierOf(t)})
	case reflect.Array:
		element := known.appendSlices(nil, t.Elem(), 0)
		for i := 0; i < t.Len() && len(element) > 0; i++ {
			for _, f := range element {
				dst = append(dst, sliceField{offset + uintptr(i)*t.Elem().Size() + f.offset, f.sliceCopier})
			}
		}
	case reflect.Struct:
		for f := range t.Fields() {
			dst = known.appendSlices(dst, f.Type, offset+f.Offset)
		}
	}
	return dst
}

func (known sliceCopiers) copierOf(slice reflect.Type) *sliceCopier {
	if c := known[slice]; c != nil {
		return c
	}
	element := slice.Elem()
	c := &sliceCopier{slice: slice, size: element.Size()}
	known[slice] = c
	c.inner = known.appendSlices(nil, element, 0)
	c.move = func(dst, src Rows) {
		reflect.Copy(reflect.SliceAt(element, dst.first, dst.n), reflect.SliceAt(element, src.first, src.n))
	}
	if OnlyNumbers(element) {
		c.move = func(dst, src Rows) { copy(dst.bytes(), src.bytes()) }
	}
	return c
}

// OnlyNumbers reports whether the values of a type hold no reference to other memory.
func OnlyNumbers(t reflect.Type) bool {
	if t.Kind() == reflect.Array {
		return OnlyNumbers(t.Elem())
	}
	if t.Kind() != reflect.Struct {
		return t.Kind() <= reflect.Complex128
	}
	for field := range t.Fields() {
		if !OnlyNumbers(field.Type) {
			return false
		}
	}
	return true
}

// Detach replaces every slice in the rows by a copy. It fails the run if slices are nested more than 10,000 deep, as
// they are if one contains itself.
func (d *Detacher) Detach(all Rows) { detach(all, d.slices, 0) }

// DetachLast is [Detacher.Detach] for the last of some values. The detacher may be nil.
func DetachLast[T any](d *Detacher, values []T) {
	if d != nil {
		d.Detach(RowsOf(values[len(values)-1:]))
	}
}

func detach(all Rows, slices []sliceField, depth int) {
	if depth > deepestList {
		fault.Raise(errTooDeep)
	}
	for _, f := range slices {
		for i := range all.n {
			header := (*[]struct{})(unsafe.Add(all.at(i), f.offset)) // Every slice has the same header.
			items := f.take(len(*header))
			if items.n == 0 {
				*header = (*header)[:0:0]
				continue
			}
			f.move(items, Rows{unsafe.Pointer(unsafe.SliceData(*header)), f.size, items.n})
			*header = unsafe.Slice((*struct{})(items.first), items.n)
			if len(f.inner) > 0 {
				detach(items, f.inner, depth+1)
			}
		}
	}
}

// take returns n elements that nothing else refers to.
func (c *sliceCopier) take(n int) Rows {
	const mostSharedBytes = 4 << 10
	if n > c.spare.n {
		c.lastSize = min(2*c.lastSize, mostSharedBytes/max(1, int(c.size)))
		c.lastSize = max(n, c.lastSize)
		c.spare = RowsIn(reflect.MakeSlice(c.slice, c.lastSize, c.lastSize))
	}
	taken := c.spare.Slice(0, n)
	c.spare = c.spare.Slice(n, c.spare.n)
	return taken
}

func (r Rows) bytes() []byte { return memory(r.first, r.stride*uintptr(r.n)) }

// MapInto sets each of dst to f of the same element of src. If the detacher is not nil it copies the slices of each
// result before the next call, which may reuse them.
func MapInto[A, B any](dst []B, src []A, f func(A) B, d *Detacher) {
	dst = dst[:len(src)]
	if d == nil {
		for i, a := range src {
			dst[i] = f(a)
		}
		return
	}
	for i, a := range src {
		dst[i] = f(a)
		d.Detach(RowsOf(dst[i : i+1]))
	}
}
