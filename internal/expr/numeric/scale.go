package numeric

import "math"

// This file chooses the scales of results that cannot be exact. Each aims at 16 significant digits, from an estimate of the result's
// size. Users see the scale, so the estimates have to be as coarse as PostgreSQL's, which sees numbers in groups of four digits.

const (
	significantDigits = 16
	maxInexactScale   = 1000
	groupDigits       = 4
)

// inexactScale returns the scale for a result of about 10^exponent.
func inexactScale(exponent int, operands ...Value) int {
	scale := max(significantDigits-exponent, 0)
	for _, v := range operands {
		scale = max(scale, v.Scale())
	}
	return min(scale, maxInexactScale)
}

// leadingGroup returns the first digit of a finite value in base 10,000, and the power of that base which it counts. Both are 0 for zero.
func (v Value) leadingGroup() (group uint64, weight int) {
	if v.isZero() {
		return 0, 0
	}
	if v.form == wide {
		d := v.decimal(nil)
		weight = (d.point - 1) >> 2
		return uint64(d.group(weight)), weight
	}
	m := magnitude(v.small)
	weight = (digitCount(m) - v.Scale() - 1) >> 2
	below := weight*groupDigits + v.Scale()
	if below < 0 {
		return m * pow10[-below], weight
	}
	return m / pow10[below], weight
}

func quotientScale(v, w Value) int {
	a, above := v.leadingGroup()
	b, below := w.leadingGroup()
	if a <= b {
		above--
	}
	return inexactScale((above-below)*groupDigits, v, w)
}

func sqrtScale(v Value) int {
	_, weight := v.leadingGroup()
	return inexactScale(weight*groupDigits/2+1, v)
}

// log10 estimates the common logarithm of the magnitude of a finite value, from its first few groups. The value must not be zero.
func (v Value) log10(groups int) float64 {
	d := v.decimal(nil)
	weight := (d.point - 1) >> 2
	leading := float64(d.group(weight))
	for ; groups > 1 && weight*groupDigits > d.point-len(d.digits); groups-- {
		weight--
		leading = leading*1e4 + float64(d.group(weight))
	}
	whole := digitCount(uint64(leading)) - 1 // math.Log10 alone is not exact at powers of ten.
	return float64(whole) + math.Log10(leading/float64(pow10[whole])) + float64(weight*groupDigits)
}

// lnExponent estimates the power of ten of the natural logarithm of a positive value.
func (v Value) lnExponent() int {
	excess := v.plus(New(-1, 0))
	switch {
	case excess.isZero():
		return 0
	case excess.Abs().Cmp(New(1, 1)) <= 0:
		return excess.decimal(nil).point - 1
	}
	return int(math.Log10(math.Abs(v.log10(2) * math.Ln10)))
}
