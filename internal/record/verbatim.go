package record

import (
	"encoding/binary"
	"errors"
	"math"
	"reflect"
	"time"
	"unsafe"

	"github.com/gyre-dataflow/gyre/internal/wire"
)

// plan is how to copy the values of one type verbatim.
type plan struct {
	slice reflect.Type
	size  uintptr
	// In steps, numbers that are adjacent in memory are one field.
	steps []step
	// leastBytes is the size of the shortest encoding. If flat, the encoding is the value's memory.
	leastBytes int
	flat       bool
}

type step struct {
	field
	elements *plan // of a list
}

// isMemory reports whether the step's encoding is the bytes that it has in memory.
func (s step) isMemory() bool { return s.kind <= float }

// deepestList bounds the recursion that a type with slices of itself could be led into.
const deepestList = 10_000

var errTooDeep = errors.New("slices are nested more than 10,000 deep")

// planOf fails as [FormatOf] does.
func planOf(t reflect.Type) (*plan, error) {
	e, err := layouts{}.elementsOf(reflect.SliceOf(t), t.String())
	if err != nil {
		_, err = FormatOf(t, Value) // It names the field without an index.
		return nil, err
	}
	return plans{}.of(e), nil
}

type plans map[*elements]*plan

func (known plans) of(e *elements) *plan {
	if known[e] != nil {
		return known[e]
	}
	p := &plan{slice: e.slice, size: e.size}
	known[e] = p
	for _, f := range e.fields {
		switch last := len(p.steps) - 1; {
		case f.kind == list:
			p.steps, p.leastBytes = append(p.steps, step{f, known.of(f.elements)}), p.leastBytes+1
		case f.kind == text || f.kind == seconds:
			p.steps, p.leastBytes = append(p.steps, step{field: f}), p.leastBytes+1
		case f.kind == nanoseconds: // The step for the seconds copies the whole time.
		case last >= 0 && p.steps[last].isMemory() && p.steps[last].offset+p.steps[last].size == f.offset:
			p.steps[last].size, p.leastBytes = p.steps[last].size+f.size, p.leastBytes+int(f.size)
		default:
			p.steps, p.leastBytes = append(p.steps, step{field: f}), p.leastBytes+int(f.size)
		}
	}
	p.flat = p.size == 0 || len(p.steps) == 1 && p.steps[0].isMemory() && p.steps[0].size == p.size
	return p
}

func memory(p unsafe.Pointer, size uintptr) []byte { return unsafe.Slice((*byte)(p), size) }

func (p *plan) Append(dst []byte, all Rows) []byte {
	return p.appendRows(wire.AppendInt(dst, all.n), all)
}

func (p *plan) appendRows(dst []byte, all Rows) []byte {
	if p.flat {
		return append(dst, memory(all.first, p.size*uintptr(all.n))...)
	}
	for i := range all.n {
		for _, s := range p.steps {
			switch at := unsafe.Add(all.at(i), s.offset); s.kind {
			case text:
				dst = wire.AppendBytes(dst, *(*string)(at))
			case seconds:
				dst = appendTime(dst, *(*time.Time)(at))
			case list:
				dst = s.elements.appendList(dst, s.field.elements.rowsAt(at))
			default:
				dst = append(dst, memory(at, s.size)...)
			}
		}
	}
	return dst
}

func (p *plan) appendList(dst []byte, items Rows) []byte {
	if items.first == nil {
		return append(dst, 0)
	}
	return p.Append(append(dst, 1), items)
}

func (p *plan) ReadCount(r *wire.Reader) int {
	if p.leastBytes == 0 { // The items have no fields, though blank ones may take memory.
		return r.Below(math.MaxInt32 >> min(p.size, 11))
	}
	return r.Count(p.leastBytes)
}

func (p *plan) Read(all Rows, r *wire.Reader) { p.readRows(all, r, 0) }

func (p *plan) readRows(all Rows, r *wire.Reader, depth int) {
	if p.flat {
		size := p.size * uintptr(all.n)
		copy(memory(all.first, size), r.Take(int(size)))
		return
	}
	for i := range all.n {
		for _, s := range p.steps {
			switch at := unsafe.Add(all.at(i), s.offset); s.kind {
			case text:
				*(*string)(at) = string(r.Bytes())
			case seconds:
				*(*time.Time)(at) = readTime(r)
			case list:
				s.elements.readList(at, r, depth+1)
			default:
				copy(memory(at, s.size), r.Take(int(s.size)))
			}
		}
	}
}

func (p *plan) readList(slice unsafe.Pointer, r *wire.Reader, depth int) {
	if depth > deepestList {
		r.Fail(errTooDeep)
	}
	if isNil := r.Below(2) == 0; !isNil {
		n := p.ReadCount(r)
		items := reflect.MakeSlice(p.slice, n, n)
		reflect.NewAt(p.slice, slice).Elem().Set(items)
		p.readRows(RowsIn(items), r, depth)
	}
}

// appendTime keeps the instant, and the offset of its zone but not the name.
func appendTime(dst []byte, t time.Time) []byte {
	_, offset := t.Zone()
	dst = binary.AppendVarint(dst, t.Unix())
	dst = wire.AppendInt(dst, t.Nanosecond())
	return binary.AppendVarint(dst, int64(offset))
}

func readTime(r *wire.Reader) time.Time {
	t := time.Unix(r.Int(), int64(r.Below(1e9)))
	if offset := r.Int(); offset != 0 {
		return t.In(time.FixedZone("", int(offset)))
	}
	return t.UTC()
}
