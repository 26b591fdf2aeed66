package timely

import (
	"reflect"
	"testing"
)

func TestOnlyPlainNumbersGoUnwiped(t *testing.T) {
	for typ, want := range map[reflect.Type]bool{
		reflect.TypeFor[uint64]():                    true,
		reflect.TypeFor[[2]struct{ A, B float32 }](): true,
		reflect.TypeFor[string]():                    false,
		reflect.TypeFor[[]int]():                     false,
		reflect.TypeFor[error]():                     false,
		reflect.TypeFor[[2]struct {
			A *int
			B int
		}](): false,
	} {
		if got := onlyNumbers(typ); got != want {
			t.Errorf("%v: got %t, want %t", typ, got, want)
		}
	}
}
