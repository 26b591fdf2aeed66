package jsonb

import "github.com/gyre-dataflow/gyre/internal/expr/numeric"

// Bool is the cast to boolean. For JSON's null, ok is false and the result is SQL's null.
func (v Value) Bool() (b, ok bool, err error) {
	if v.Kind() != Boolean {
		return false, false, v.errCast("boolean")
	}
	return v.payload()[0] != 0, true, nil
}

// Numeric is the cast to numeric. For JSON's null, ok is false and the result is SQL's null.
// The casts to integers and floats are this one, and then that from numeric.
func (v Value) Numeric() (n numeric.Value, ok bool, err error) {
	if v.Kind() != Number {
		return numeric.Value{}, false, v.errCast("numeric")
	}
	return numeric.Stored(v.payload()).Value(), true, nil
}

func (v Value) errCast(to string) error {
	if v.Kind() == Null {
		return nil
	}
	return errInvalid("cannot cast jsonb %s to type %s", v.Kind(), to)
}
