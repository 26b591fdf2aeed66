package numeric

import (
	"math"
	"math/big"
)

// Neg returns -v.
func (v Value) Neg() Value {
	switch v.form {
	case compact:
		v.small = -v.small
	case wide:
		v.large = new(big.Int).Neg(v.large)
	case infinity, negativeInfinity:
		return Inf(-v.sign())
	}
	return v
}

// Abs returns the magnitude of v.
func (v Value) Abs() Value {
	if v.sign() < 0 {
		return v.Neg()
	}
	return v
}

// Sign returns -1, 0, 1 or NaN.
func (v Value) Sign() Value {
	if v.IsNaN() {
		return v
	}
	return New(int64(v.sign()), 0)
}

// Add returns v + w, at the greater of their scales.
func (v Value) Add(w Value) (Value, error) {
	if sum, ok := add64(v.small, w.small); ok && v.form|w.form == compact && v.scale == w.scale {
		return Value{small: sum, scale: v.scale}, nil
	}
	switch {
	case v.IsFinite() && w.IsFinite():
		return v.plus(w).checked()
	case v.IsFinite():
		return w, nil
	case w.IsFinite() || v.form == w.form:
		return v, nil
	}
	return NaN(), nil
}

// add64 returns a + b, and whether that is compact.
func add64(a, b int64) (int64, bool) {
	sum := a + b
	return sum, (a^sum)&(b^sum) >= 0 && sum != math.MinInt64
}

// plus adds finite values, with no limit on the result.
func (v Value) plus(w Value) Value {
	scale := max(v.scale, w.scale)
	if a, b, ok := align(v, w); ok {
		if sum, ok := add64(a, b); ok {
			return Value{small: sum, scale: scale}
		}
	}
	return fromBig(new(big.Int).Add(v.bigAt(int(scale)), w.bigAt(int(scale))), int(scale))
}

// Sub returns v - w, at the greater of their scales.
func (v Value) Sub(w Value) (Value, error) {
	if w.form == compact {
		return v.Add(Value{small: -w.small, scale: w.scale})
	}
	return v.Add(w.Neg())
}

// Mul returns v × w, at the sum of their scales. It rounds only if that is beyond [MaxScale].
func (v Value) Mul(w Value) (Value, error) {
	scale := v.scale + w.scale
	if product, ok := mul64(v.small, w.small); ok && v.form|w.form == compact && scale <= MaxScale {
		return Value{small: product, scale: scale}, nil
	}
	switch {
	case v.IsFinite() && w.IsFinite():
		return v.times(w).rescale(int(min(scale, MaxScale)), halfAwayFromZero).checked()
	case v.IsNaN() || w.IsNaN() || v.isZero() || w.isZero():
		return NaN(), nil
	}
	return Inf(v.sign() * w.sign()), nil
}

// times multiplies finite values, with no limit on the result.
func (v Value) times(w Value) Value {
	if product, ok := mul64(v.small, w.small); ok && v.form|w.form == compact {
		return Value{small: product, scale: v.scale + w.scale}
	}
	return fromBig(new(big.Int).Mul(v.big(), w.big()), v.Scale()+w.Scale())
}

// Quo is the operator /. Its result has at least 16 significant digits, and no less a scale than v or w, up to a scale of 1,000.
// It may have 20 digits even if the operands are small, and then it costs one allocation.
func (v Value) Quo(w Value) (Value, error) {
	if !v.IsFinite() || !w.IsFinite() || w.isZero() {
		return unusualQuotient(v, w)
	}
	return v.over(w, quotientScale(v, w), halfAwayFromZero).checked()
}

// Div is the function div: the quotient, truncated to an integer.
func (v Value) Div(w Value) (Value, error) {
	if !v.IsFinite() || !w.IsFinite() || w.isZero() {
		return unusualQuotient(v, w)
	}
	return v.over(w, 0, towardZero).checked()
}

func unusualQuotient(v, w Value) (Value, error) {
	switch {
	case v.IsNaN() || w.IsNaN() || !v.IsFinite() && !w.IsFinite():
		return NaN(), nil
	case w.isZero():
		return Value{}, errDivisionByZero()
	case v.IsFinite():
		return Value{}, nil
	}
	return Inf(v.sign() * w.sign()), nil
}

// over divides finite values to a given scale, with no limit on the result. The divisor must not be zero.
func (v Value) over(w Value, scale int, mode rounding) Value {
	shift := scale + w.Scale() - v.Scale()
	if b, ok := shift64(w.small, max(-shift, 0)); ok && v.form|w.form == compact {
		if q, ok := quo128(v.small, b, max(shift, 0), mode); ok {
			q.scale = int32(scale)
			return q
		}
	}
	return fromBig(quoBig(v.bigAt(v.Scale()+max(shift, 0)), w.bigAt(w.Scale()+max(-shift, 0)), mode), scale)
}

// Mod is the operator %. Its result has the sign of v, and the greater of the scales.
func (v Value) Mod(w Value) (Value, error) {
	switch {
	case w.isZero() && !v.IsNaN():
		return Value{}, errDivisionByZero()
	case !v.IsFinite() || w.IsNaN():
		return NaN(), nil
	case !w.IsFinite():
		return v, nil
	}
	scale := max(v.Scale(), w.Scale())
	if a, b, ok := align(v, w); ok {
		return New(a%b, scale), nil
	}
	return fromBig(new(big.Int).Rem(v.bigAt(scale), w.bigAt(scale)), scale), nil
}
