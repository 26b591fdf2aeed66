package numeric

import (
	"math"
	"math/big"
)

// This file approximates logarithms and powers in binary floating point, to many more digits than the result shows.

const (
	// guardDigits is how far beyond its scale a result is trusted.
	guardDigits = 20
	// slackDigits covers the errors of a computation. The largest are those of an exponent of 2^31, which costs 10 digits.
	slackDigits = 20
)

// precisionFor returns the bits to work with, for a result that shows about so many significant digits.
func precisionFor(digits int) uint {
	return uint(float64(max(digits, 0)+guardDigits+slackDigits) * bitsPerDigit)
}

func newFloat(precision uint) *big.Float { return new(big.Float).SetPrec(precision) }

// float approximates a finite value.
func (v Value) float(precision uint) *big.Float {
	return newFloat(precision).Quo(new(big.Float).SetInt(v.big()), new(big.Float).SetInt(bigPow10(v.Scale())))
}

// nearest rounds an approximation to a scale. It rounds to the guard digits first, so that a result
// which is exactly a half, such as 0.5^24 at scale 23, is rounded as one from whichever side it was approached.
func nearest(x *big.Float, scale int) Value {
	digits := scale + guardDigits + 1
	n, _ := newFloat(x.Prec()).Mul(x, new(big.Float).SetInt(bigPow10(digits))).Int(nil)
	return fromBig(n, digits).rescale(digits-1, halfAwayFromZero).rescale(scale, halfAwayFromZero)
}

// isNegligible reports whether adding a term would not change a sum.
func isNegligible(term, sum *big.Float) bool {
	return term.Sign() == 0 || term.MantExp(nil) < sum.MantExp(nil)-int(sum.Prec())
}

// exp returns e^x to the precision of x. It halves x until Taylor's series converges quickly, and squares the sum as often.
func exp(x *big.Float) *big.Float {
	halvings := max(x.MantExp(nil)+int(math.Sqrt(float64(x.Prec()))), 0)
	precision := x.Prec() + uint(halvings)
	small := new(big.Float).SetMantExp(x, -halvings)
	sum, term, divisor := newFloat(precision).SetInt64(1), newFloat(precision).Set(small), new(big.Float)
	for i := int64(2); !isNegligible(term, sum); i++ {
		sum.Add(sum, term)
		term.Quo(term.Mul(term, small), divisor.SetInt64(i))
	}
	for range halvings {
		sum.Mul(sum, sum)
	}
	return sum
}

// ln returns the natural logarithm of a positive value, to a relative precision. It takes square roots until x is
// near 1, and then sums the series ln x = 2(z + z³/3 + z⁵/5 + …), in which z = (x-1)/(x+1).
func (v Value) ln(precision uint) *big.Float {
	const nearBits = 8
	one, doublings := big.NewFloat(1), 1
	x := v.float(precision)
	excess := v.plus(New(-1, 0)).float(precision) // Subtracting before rounding keeps the precision where v is near 1.
	for ; excess.Sign() != 0 && excess.MantExp(nil) > -nearBits; doublings++ {
		x = root(x)
		excess.Sub(x, one)
	}
	z := excess.Quo(excess, x.Add(x, one))
	square, power, term := newFloat(precision).Mul(z, z), newFloat(precision).Set(z), newFloat(precision).Set(z)
	sum, divisor := newFloat(precision), new(big.Float)
	for i := int64(3); sum.Sign() == 0 && z.Sign() != 0 || !isNegligible(term, sum); i += 2 {
		sum.Add(sum, term)
		term.Quo(power.Mul(power, square), divisor.SetInt64(i))
	}
	return sum.SetMantExp(sum, doublings)
}

// root returns the square root of x. It is found in integers, because [big.Float.Sqrt] falls short of some high precisions.
func root(x *big.Float) *big.Float {
	shift := int(x.Prec()) - x.MantExp(nil)/2
	square, _ := new(big.Float).SetMantExp(x, 2*shift).Int(nil)
	r := newFloat(x.Prec()).SetInt(square.Sqrt(square))
	return r.SetMantExp(r, -shift)
}

// pow returns x^n by repeated squaring, and spoils x.
func pow(x *big.Float, n int64) *big.Float {
	power := newFloat(x.Prec()).SetInt64(1)
	for m := magnitude(n); m > 0; m /= 2 {
		if m%2 == 1 {
			power.Mul(power, x)
		}
		if m > 1 {
			x.Mul(x, x)
		}
	}
	if n < 0 {
		power.Quo(big.NewFloat(1), power)
	}
	return power
}
