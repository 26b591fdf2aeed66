package record_test

import (
	"cmp"
	"math"
	"math/rand/v2"
	"reflect"
	"time"
	"unsafe"
)

// compare is the natural order, by reflection alone.
func compare(a, b reflect.Value) int {
	switch kind := a.Kind(); {
	case kind == reflect.Bool:
		rank := map[bool]int{true: 1}
		return rank[a.Bool()] - rank[b.Bool()]
	case a.Type() == timeType:
		return a.Interface().(time.Time).Compare(b.Interface().(time.Time))
	case a.CanInt():
		return cmp.Compare(a.Int(), b.Int())
	case a.CanUint():
		return cmp.Compare(a.Uint(), b.Uint())
	case a.CanFloat():
		return cmp.Compare(a.Float(), b.Float())
	case a.CanComplex():
		x, y := a.Complex(), b.Complex()
		return cmp.Or(cmp.Compare(real(x), real(y)), cmp.Compare(imag(x), imag(y)))
	case kind == reflect.String:
		return cmp.Compare(a.String(), b.String())
	case kind == reflect.Struct:
		for i := range a.NumField() {
			if a.Type().Field(i).Name == "_" {
				continue
			}
			if order := compare(a.Field(i), b.Field(i)); order != 0 {
				return order
			}
		}
		return 0
	default:
		for i := range min(a.Len(), b.Len()) {
			if order := compare(a.Index(i), b.Index(i)); order != 0 {
				return order
			}
		}
		return cmp.Compare(a.Len(), b.Len())
	}
}

func compareValues[T any](a, b T) int { return compare(reflect.ValueOf(a), reflect.ValueOf(b)) }

var (
	floats = []float64{
		0, math.Copysign(0, -1), 1, -1, 0.1, math.Inf(1), math.Inf(-1), math.MaxFloat64, -math.MaxFloat32,
		math.SmallestNonzeroFloat64, -math.SmallestNonzeroFloat32, math.NaN(), math.Float64frombits(0xfffc_0000_0000_0001),
	}
	timeType = reflect.TypeFor[time.Time]()
	times    = []time.Time{
		{}, time.Unix(0, 0), time.Unix(-1, 999_999_999), time.Unix(1<<40, 1), time.Unix(1<<40, 1).In(time.FixedZone("far", -3600)), time.Now(),
	}
	fragments = []string{"\x00", "\x00\x00", "\xff", "\x00\xff", "\x01", "a", "eight ch"}
)

// generator makes values that tie in long prefixes: each part is zero, unless a
// chance of one in rarity says otherwise.
type generator struct {
	*rand.Rand
	rarity int
}

func pick[T any](g generator, among []T) T { return among[g.IntN(len(among))] }

func (g generator) fill(v reflect.Value, depth int) {
	v = reflect.NewAt(v.Type(), v.Addr().UnsafePointer()).Elem() // Unexported fields too.
	switch kind := v.Kind(); {
	case v.Type() == timeType:
		v.Set(reflect.ValueOf(pick(g, times)))
	case kind == reflect.Struct:
		g.fillStruct(v, depth)
	case kind == reflect.Array:
		for i := range v.Len() {
			g.fill(v.Index(i), depth)
		}
	case kind == reflect.Slice && depth < 3 && g.IntN(4) > 0:
		n := g.IntN(4)
		v.Set(reflect.MakeSlice(v.Type(), n, n))
		for i := range n {
			g.fill(v.Index(i), depth+1)
		}
	case g.IntN(g.rarity) == 0:
		g.fillScalar(v)
	}
}

// fillStruct also puts noise in the padding.
func (g generator) fillStruct(v reflect.Value, depth int) {
	memory := unsafe.Slice((*byte)(v.Addr().UnsafePointer()), v.Type().Size())
	end := uintptr(len(memory))
	for i := v.NumField() - 1; i >= 0; i-- {
		f := v.Type().Field(i)
		for at := f.Offset + f.Type.Size(); at < end; at++ {
			memory[at] = byte(g.Uint32())
		}
		end = f.Offset
		g.fill(v.Field(i), depth)
	}
}

func (g generator) fillScalar(v reflect.Value) {
	sign := uint64(1) << (8*min(v.Type().Size(), 8) - 1)
	bits := pick(g, []uint64{1, sign - 1, sign, math.MaxUint64, g.Uint64()})
	switch {
	case v.Kind() == reflect.Bool:
		v.SetBool(g.IntN(2) == 0)
	case v.CanInt():
		v.SetInt(int64(bits))
	case v.CanUint():
		v.SetUint(bits)
	case v.CanFloat():
		v.SetFloat(pick(g, floats))
	case v.CanComplex():
		v.SetComplex(complex(pick(g, floats), pick(g, floats)))
	case v.Kind() == reflect.String:
		for range g.IntN(4) {
			v.SetString(v.String() + pick(g, fragments))
		}
	}
}

func randomValues[T any](seed uint64) []T {
	g := generator{rand.New(rand.NewPCG(seed, 0)), 1 << (seed % 5)}
	values := make([]T, 1+g.IntN(30))
	for i := range values {
		g.fill(reflect.ValueOf(&values[i]).Elem(), 0)
	}
	return values
}
