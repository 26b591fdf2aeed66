package numeric

import (
	"math"
	"strconv"

	"github.com/gyre-dataflow/gyre/internal/sqlstate"
)

// Int16 is the cast to smallint. Like the other casts to integers, it rounds halves away from zero.
func (v Value) Int16() (int16, error) { return toInteger[int16](v, "smallint") }

// Int32 is the cast to integer.
func (v Value) Int32() (int32, error) { return toInteger[int32](v, "integer") }

// Int64 is the cast to bigint. [New] is the cast from any integer.
func (v Value) Int64() (int64, error) { return toInteger[int64](v, "bigint") }

func toInteger[I int16 | int32 | int64](v Value, name string) (I, error) {
	if v.IsNaN() {
		return 0, sqlstate.Errorf(sqlstate.FeatureNotSupported, "cannot convert NaN to %s", name)
	}
	if !v.IsFinite() {
		return 0, sqlstate.Errorf(sqlstate.FeatureNotSupported, "cannot convert infinity to %s", name)
	}
	v = v.rescale(0, halfAwayFromZero)
	n, fits := v.small, true
	if v.form == wide {
		n, fits = v.large.Int64(), v.large.IsInt64()
	}
	if !fits || int64(I(n)) != n {
		return 0, sqlstate.Errorf(sqlstate.NumericValueOutOfRange, "%s out of range", name)
	}
	return I(n), nil
}

// FromFloat64 is the cast from double precision, which keeps 15 significant digits.
func FromFloat64(f float64) Value { return fromFloat(f, 15) }

// FromFloat32 is the cast from real, which keeps 6 significant digits.
func FromFloat32(f float32) Value { return fromFloat(float64(f), 6) }

func fromFloat(f float64, digits int) Value {
	var text, buf digitBuffer
	d, _ := scan(strconv.AppendFloat(text[:0], f, 'e', digits-1, 64), buf[:0]) // Every float is in range.
	d.scale = d.minScale()
	return d.value()
}

// Float64 is the cast to double precision. It is correctly rounded, and overflow and underflow are errors.
func (v Value) Float64() (float64, error) {
	if v.form == compact && magnitude(v.small) <= 1<<53 && v.Scale() < len(pow10) {
		return float64(v.small) / float64(pow10[v.scale]), nil // Both are exact, so there is one rounding.
	}
	return v.toFloat(64, "double precision")
}

// Float32 is the cast to real.
func (v Value) Float32() (float32, error) {
	f, err := v.toFloat(32, "real")
	return float32(f), err
}

func (v Value) toFloat(bits int, name string) (float64, error) {
	f := v.nearestFloat(bits)
	if v.IsFinite() && (math.IsInf(f, 0) || f == 0 && !v.isZero()) {
		return 0, sqlstate.Errorf(sqlstate.NumericValueOutOfRange, "%q is out of range for type %s", v, name)
	}
	return f, nil
}

// nearestFloat overflows to an infinity, and underflows to zero.
func (v Value) nearestFloat(bits int) float64 {
	var text digitBuffer
	f, _ := strconv.ParseFloat(string(v.AppendText(text[:0])), bits) // The only error is of range.
	return f
}
