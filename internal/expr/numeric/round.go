package numeric

import (
	"fmt"

	"github.com/gyre-dataflow/gyre/internal/sqlstate"
)

// rescale rounds a finite value to a multiple of 10^-scale, with no limit on the result. A negative scale gives an integer.
func (v Value) rescale(scale int, mode rounding) Value {
	switch {
	case scale == v.Scale():
		return v
	case scale >= 0:
		return v.over(New(1, 0), scale, mode)
	case v.isBelowPow10(-scale - 1):
		return Value{}
	}
	unit := tenTo(-scale)
	return v.over(unit, 0, mode).times(unit)
}

func tenTo(n int) Value {
	if n <= compactDigits {
		return New(int64(pow10[n]), 0)
	}
	return fromBig(bigPow10(n), 0)
}

// Round rounds to a scale, with halves away from zero. A negative scale rounds to tens, hundreds and so on.
func (v Value) Round(scale int) (Value, error) { return v.toScale(scale, halfAwayFromZero).checked() }

// Trunc is like [Value.Round], but rounds toward zero.
func (v Value) Trunc(scale int) Value { return v.toScale(scale, towardZero) }

// toScale is rescale for any value and any scale.
func (v Value) toScale(scale int, mode rounding) Value {
	if !v.IsFinite() {
		return v
	}
	return v.rescale(min(max(scale, -MaxIntegerDigits-1), MaxScale), mode)
}

// Ceil returns the least integer that is not less than v.
func (v Value) Ceil() (Value, error) { return v.integerToward(1) }

// Floor returns the greatest integer that is not greater than v.
func (v Value) Floor() (Value, error) { return v.integerToward(-1) }

func (v Value) integerToward(direction int) (Value, error) {
	whole := v.Trunc(0)
	if v.Cmp(whole) == direction {
		return whole.Add(New(int64(direction), 0))
	}
	return whole, nil
}

// MinScale returns the least scale that shows v exactly. SQL's min_scale is null where v is not finite, and this is 0.
func (v Value) MinScale() int {
	var buf digitBuffer
	return v.decimal(buf[:0]).minScale()
}

// TrimScale drops the zeros at the end of the fraction.
func (v Value) TrimScale() Value { return v.Trunc(v.MinScale()) }

// Type is numeric(Precision, Scale): the multiples of 10^-Scale that have at most Precision digits, and NaN.
type Type struct{ Precision, Scale int }

const maxPrecision = 1000

// Check returns an error unless t may be declared.
func (t Type) Check() error {
	if t.Precision < 1 || t.Precision > maxPrecision {
		return sqlstate.Errorf(sqlstate.InvalidParameterValue, "NUMERIC precision %d must be between 1 and %d", t.Precision, maxPrecision)
	}
	if t.Scale < -maxPrecision || t.Scale > maxPrecision {
		return sqlstate.Errorf(sqlstate.InvalidParameterValue, "NUMERIC scale %d must be between %d and %d", t.Scale, -maxPrecision, maxPrecision)
	}
	return nil
}

// Cast rounds v to the scale of t, and returns an error if it then has too many digits.
func (t Type) Cast(v Value) (Value, error) {
	v = v.toScale(t.Scale, halfAwayFromZero)
	if v.IsNaN() || v.IsFinite() && v.isBelowPow10(t.Precision-t.Scale) {
		return v, nil
	}
	err := sqlstate.Errorf(sqlstate.NumericValueOutOfRange, "numeric field overflow")
	err.Detail = fmt.Sprintf("The type numeric(%d,%d) holds only magnitudes that round to less than 10^%d.", t.Precision, t.Scale, t.Precision-t.Scale)
	return Value{}, err
}

// WidthBucket divides the range from first to last into count equal buckets, numbered from 1, and returns that of v.
// Values before the range are in bucket 0, and those at or after its end in count+1.
func (v Value) WidthBucket(first, last Value, count int32) (int32, error) {
	direction, problem := last.Cmp(first), ""
	switch {
	case count <= 0:
		problem = "count must be greater than zero"
	case v.IsNaN() || first.IsNaN() || last.IsNaN():
		problem = "operand, lower bound, and upper bound cannot be NaN"
	case !first.IsFinite() || !last.IsFinite():
		problem = "lower and upper bounds must be finite"
	case direction == 0:
		problem = "lower bound cannot equal upper bound"
	}
	if problem != "" {
		return 0, sqlstate.Errorf(sqlstate.InvalidArgumentForWidthBucket, "%s", problem)
	}
	if first.Cmp(v) == direction {
		return 0, nil
	}
	before := New(int64(count), 0)
	if last.Cmp(v) == direction {
		before = v.plus(first.Neg()).times(before).over(last.plus(first.Neg()), 0, towardZero)
	}
	return before.plus(New(1, 0)).Int32()
}
