package numeric

import (
	"math"
	"math/big"

	"github.com/gyre-dataflow/gyre/internal/sqlstate"
)

// maxExp bounds the powers of e. From there up they overflow, and from its negative down they are zero.
const maxExp = 6000

// Sqrt returns the square root of v.
func (v Value) Sqrt() (Value, error) {
	if v.sign() < 0 {
		return Value{}, sqlstate.Errorf(sqlstate.InvalidArgumentForPower, "cannot take square root of a negative number")
	}
	if !v.IsFinite() {
		return v, nil
	}
	return v.sqrt(sqrtScale(v)), nil
}

// sqrt is correctly rounded, because a root that is truncated after one more digit is on the same side of every half.
func (v Value) sqrt(scale int) Value {
	square := v.rescale(2*(scale+1), towardZero)
	return fromBig(new(big.Int).Sqrt(square.big()), scale+1).rescale(scale, halfAwayFromZero)
}

// Exp returns e to the power of v.
func (v Value) Exp() (Value, error) {
	if v.form == negativeInfinity {
		return Value{}, nil
	}
	if !v.IsFinite() {
		return v, nil
	}
	x := v.nearestFloat(64)
	if x >= maxExp {
		return Value{}, errOverflow()
	}
	if x <= -maxExp {
		return New(0, maxInexactScale), nil
	}
	exponent := int(x * math.Log10E)
	scale := inexactScale(exponent, v)
	return nearest(exp(v.float(precisionFor(exponent+scale))), scale), nil
}

// Ln returns the natural logarithm of v.
func (v Value) Ln() (Value, error) {
	if err := checkLogarithm(v); err != nil {
		return Value{}, err
	}
	if !v.IsFinite() {
		return v, nil
	}
	return v.lnTo(inexactScale(v.lnExponent(), v)), nil
}

func (v Value) lnTo(scale int) Value { return nearest(v.ln(precisionFor(scale)), scale) }

// Log returns the logarithm of v to a base.
func (v Value) Log(base Value) (Value, error) {
	if v.IsNaN() || base.IsNaN() {
		return NaN(), nil
	}
	if err := checkLogarithm(v, base); err != nil {
		return Value{}, err
	}
	switch {
	case !v.IsFinite() && base.IsFinite():
		return v, nil
	case !base.IsFinite():
		return unusualQuotient(v, base)
	case base.Cmp(New(1, 0)) == 0:
		return Value{}, errDivisionByZero()
	}
	exponent := v.lnExponent() - base.lnExponent()
	scale := inexactScale(exponent, v, base)
	precision := precisionFor(exponent + scale)
	return nearest(newFloat(precision).Quo(v.ln(precision), base.ln(precision)), scale), nil
}

func checkLogarithm(operands ...Value) error {
	for _, v := range operands {
		if v.sign() < 0 {
			return sqlstate.Errorf(sqlstate.InvalidArgumentForLogarithm, "cannot take logarithm of a negative number")
		}
		if v.isZero() {
			return sqlstate.Errorf(sqlstate.InvalidArgumentForLogarithm, "cannot take logarithm of zero")
		}
	}
	return nil
}

// Pow returns v to the power of w.
func (v Value) Pow(w Value) (Value, error) {
	switch {
	case v.IsNaN() && w.isZero(), w.IsNaN() && v.Cmp(New(1, 0)) == 0:
		return New(1, 0), nil
	case v.IsNaN() || w.IsNaN():
		return NaN(), nil
	case v.isZero() && w.sign() < 0:
		return Value{}, sqlstate.Errorf(sqlstate.InvalidArgumentForPower, "zero raised to a negative power is undefined")
	case v.sign() < 0 && w.MinScale() > 0:
		return Value{}, sqlstate.Errorf(sqlstate.InvalidArgumentForPower, "a negative number raised to a non-integer power yields a complex result")
	}
	power, err := v.Abs().powOfMagnitude(w)
	if v.sign() < 0 && w.IsFinite() && w.Trunc(0).big().Bit(0) == 1 {
		power = power.Neg()
	}
	return power, err
}

func (v Value) powOfMagnitude(w Value) (Value, error) {
	if !v.IsFinite() || !w.IsFinite() {
		growth := v.Cmp(New(1, 0)) * w.sign()
		return [...]Value{{}, New(1, 0), Inf(1)}[growth+1], nil
	}
	if n, ok := w.Coefficient(0); ok && n == int64(int32(n)) {
		return v.integerPower(n, w)
	}
	if v.isZero() {
		return New(0, significantDigits), nil
	}
	// The scale comes from a logarithm of eight digits, which decides it where the result is a power of ten.
	roughScale := max(8-v.lnExponent(), 0)
	x := v.lnTo(roughScale).times(w).rescale(roughScale, halfAwayFromZero).nearestFloat(64)
	if x >= maxExp {
		return Value{}, errOverflow()
	}
	if x <= -maxExp {
		return New(0, maxInexactScale), nil
	}
	exponent := int(x * math.Log10E)
	scale := inexactScale(exponent, v, w)
	precision := precisionFor(exponent + scale)
	return nearest(exp(newFloat(precision).Mul(v.ln(precision), w.float(precision))), scale), nil
}

// integerPower raises v, which is not negative, to the power n, which is written as w.
func (v Value) integerPower(n int64, w Value) (Value, error) {
	var exponent float64
	if !v.isZero() {
		exponent = float64(n) * v.log10(4)
	}
	if exponent > MaxIntegerDigits {
		return Value{}, errOverflow()
	}
	if exponent < -maxInexactScale-1 {
		return New(0, maxInexactScale), nil
	}
	scale := inexactScale(int(exponent), v, w)
	return nearest(pow(v.float(precisionFor(int(exponent)+scale)), n), scale).checked()
}
