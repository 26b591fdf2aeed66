package timely

import (
	"reflect"

	"github.com/gyre-dataflow/gyre/internal/invariants"
)

// needsWiping reports whether to clear records that have been passed on, so that a spare buffer keeps nothing alive. It
// spares plain numbers the trouble, unless the invariants are on to expose whoever has kept the buffer.
func needsWiping(t reflect.Type) bool { return invariants.Enabled || !onlyNumbers(t) }

func onlyNumbers(t reflect.Type) bool {
	if t.Kind() == reflect.Array {
		return onlyNumbers(t.Elem())
	}
	if t.Kind() != reflect.Struct {
		return t.Kind() <= reflect.Complex128
	}
	for field := range t.Fields() {
		if !onlyNumbers(field.Type) {
			return false
		}
	}
	return true
}
