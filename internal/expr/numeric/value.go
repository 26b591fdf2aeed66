// Package numeric is SQL's type of exact decimal numbers, with the results, scales and errors that PostgreSQL gives.
//
// A finite [Value] is an integer coefficient and a scale, which is the number of digits shown after the point. While coefficients
// fit in an int64, arithmetic takes a few instructions and does not allocate. Larger ones are in math/big.
// A number may have [MaxIntegerDigits] before the point and [MaxScale] after it; more is error 22003.
//
// Roots, logarithms and powers are rounded from 20 more digits than they show. PostgreSQL keeps fewer,
// so its last digit can differ when the true result is very near a half, as exp(-1e-8) is.
//
// # In columns
//
//   - A word. Where the type fixes the scale and allows at most 18 digits, the coefficient has SQL's order and equality by itself.
//     See [Value.Coefficient] and [New]. Such a column may also hold NaN, for which no coefficient stands.
//   - A key, from [Value.AppendKey]. Keys compare bytewise as their numbers do, so 1.0 and 1.00 have the same one. No key is a prefix of another.
//   - The [Stored] form is the key, followed by the scale. It loses nothing. It sorts by number and then by scale, so it can
//     order an index; but equality, grouping and hashing must use only [Stored.Key].
//
// # Aggregates
//
// [Value.AppendTerms] splits a value as package limb describes, and [Sum], [Avg] and [Variance] finish from the limbs' sums.
package numeric

import (
	"cmp"
	"math"
	"math/big"

	"github.com/gyre-dataflow/gyre/internal/sqlstate"
)

// These are the most digits that a number has before and after its point.
const (
	MaxIntegerDigits = 131072
	MaxScale         = 16383
)

type form uint8

const (
	compact form = iota
	wide
	negativeInfinity
	infinity
	nan
)

// Value is an immutable number, an infinity or NaN. Its zero is 0. Compare values with [Value.Cmp], and not with ==.
type Value struct {
	// Invariant: a finite value is compact, with its coefficient in small, exactly if the magnitude of that is less than 2^63.
	// Otherwise it is wide, with its coefficient in large.
	small int64
	large *big.Int
	// Invariant: scale is not negative, and is 0 for a value that is not finite.
	scale int32
	form  form
}

// New returns coefficient × 10^-scale. The scale must be from 0 to [MaxScale].
func New(coefficient int64, scale int) Value {
	if coefficient == math.MinInt64 {
		return Value{large: big.NewInt(coefficient), scale: int32(scale), form: wide}
	}
	return Value{small: coefficient, scale: int32(scale)}
}

// NaN returns the value that is not a number. It equals itself, and is greater than all others.
func NaN() Value { return Value{form: nan} }

// Inf returns the infinity that has the given sign.
func Inf(sign int) Value {
	if sign < 0 {
		return Value{form: negativeInfinity}
	}
	return Value{form: infinity}
}

// fromBig takes ownership of a coefficient.
func fromBig(coefficient *big.Int, scale int) Value {
	if coefficient.BitLen() < 64 {
		return Value{small: coefficient.Int64(), scale: int32(scale)}
	}
	return Value{large: coefficient, scale: int32(scale), form: wide}
}

// IsNaN reports whether v is NaN.
func (v Value) IsNaN() bool { return v.form == nan }

// IsFinite reports whether v is neither NaN nor an infinity.
func (v Value) IsFinite() bool { return v.form <= wide }

func (v Value) isZero() bool { return v.form == compact && v.small == 0 }

// Scale returns the number of digits after the point. SQL's scale is null where v is not finite, and this is 0.
func (v Value) Scale() int { return int(v.scale) }

// Coefficient returns v × 10^scale, if that is an integer of a magnitude less than 2^63.
func (v Value) Coefficient(scale int) (int64, bool) {
	if v.Scale() != scale && v.IsFinite() {
		rescaled := v.rescale(scale, towardZero)
		return rescaled.small, rescaled.form == compact && rescaled.Cmp(v) == 0
	}
	return v.small, v.form == compact
}

// bigAt returns the coefficient of a finite value at a scale no less than its own. The caller must not change it.
func (v Value) bigAt(scale int) *big.Int {
	n := v.large
	if v.form == compact {
		n = big.NewInt(v.small)
	}
	if scale == v.Scale() {
		return n
	}
	return new(big.Int).Mul(n, bigPow10(scale-v.Scale()))
}

func (v Value) big() *big.Int { return v.bigAt(v.Scale()) }

// sign is -1, 0 or 1. That of NaN is 1.
func (v Value) sign() int {
	switch v.form {
	case compact:
		return cmp.Compare(v.small, 0)
	case wide:
		return v.large.Sign()
	case negativeInfinity:
		return -1
	}
	return 1
}

// Cmp returns -1, 0 or 1 as v is less than, equal to or greater than w. Scales do not matter.
func (v Value) Cmp(w Value) int {
	if a, b, ok := align(v, w); ok {
		return cmp.Compare(a, b)
	}
	if !v.IsFinite() || !w.IsFinite() {
		return cmp.Compare(v.rank(), w.rank())
	}
	scale := max(v.Scale(), w.Scale())
	return v.bigAt(scale).Cmp(w.bigAt(scale))
}

// rank orders the values that are not finite about those that are.
func (v Value) rank() int {
	return [...]int{negativeInfinity: -1, infinity: 1, nan: 2}[v.form]
}

// checked returns v, unless it has too many digits before the point.
func (v Value) checked() (Value, error) {
	if v.form == wide && !v.isBelowPow10(MaxIntegerDigits) {
		return Value{}, errOverflow()
	}
	return v, nil
}

// isBelowPow10 reports whether the magnitude of a finite value is less than 10^n.
func (v Value) isBelowPow10(n int) bool {
	n += v.Scale()
	switch {
	case n <= 0:
		return v.isZero()
	case v.form == compact:
		return n >= len(pow10) || magnitude(v.small) < pow10[n]
	}
	return float64(v.large.BitLen()+1) < float64(n)*bitsPerDigit || v.large.CmpAbs(bigPow10(n)) < 0
}

func errOverflow() error {
	return sqlstate.Errorf(sqlstate.NumericValueOutOfRange, "value overflows numeric format")
}

func errDivisionByZero() error { return sqlstate.Errorf(sqlstate.DivisionByZero, "division by zero") }
