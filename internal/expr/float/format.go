package float

import (
	"bytes"
	"math"
	"math/bits"
	"strconv"
)

// AppendText appends the shortest decimal that is nearer to f than to any other value of its type.
// It has an exponent if it is below 0.0001, or has more than 15 digits before the point, or 6 for a real.
func AppendText[F Float](dst []byte, f F) []byte {
	x, size, precision, plainBelow := float64(f), 64, 53, 1e15
	if isReal[F]() {
		size, precision, plainBelow = 32, 24, 1e6
	}
	magnitude := math.Abs(x)
	switch {
	case math.IsInf(x, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(x, -1):
		return append(dst, "-Infinity"...)
	case size == 32 && magnitude == 0x1p-12:
		return strconv.AppendFloat(dst, x, 'f', 11, size) // Two shortest decimals are equally near, and only here does Go choose the odd one.
	case x == 0 || F(magnitude) >= 1e-4 && magnitude < plainBelow:
		return strconv.AppendFloat(dst, x, 'f', -1, size)
	}
	start := len(dst)
	dst = strconv.AppendFloat(dst, x, 'e', -1, size)
	// Go's shortest decimal may be exactly halfway to a neighbour, as 1e23 is, and rely on the reader to round to even.
	// That needs the gaps between values to be at least 2.
	for magnitude >= float64(uint64(1)<<precision) {
		coefficient, digits, exponent := splitDecimal(dst[start:])
		if !isMidpoint(coefficient, exponent, precision) {
			break
		}
		dst = strconv.AppendFloat(dst[:start], x, 'e', digits, size)
	}
	return dst
}

// splitDecimal reads text of the form d.ddde+dd, whose magnitude is coefficient × 10^exponent.
func splitDecimal(text []byte) (coefficient uint64, digits, exponent int) {
	before, after, _ := bytes.Cut(text, []byte("e+"))
	for _, c := range before {
		if isDigit(c) {
			coefficient, digits = coefficient*10+uint64(c-'0'), digits+1
		}
	}
	for _, c := range after {
		exponent = exponent*10 + int(c-'0')
	}
	return coefficient, digits, exponent - digits + 1
}

// isMidpoint reports whether coefficient × 10^exponent is an integer halfway between two floats of a precision.
// It is if it has exactly one significant bit more than they do.
func isMidpoint(coefficient uint64, exponent, precision int) bool {
	odd := coefficient >> bits.TrailingZeros64(coefficient)
	for ; exponent > 0 && bits.Len64(odd) <= precision+1; exponent-- {
		odd *= 5
	}
	return exponent == 0 && bits.Len64(odd) == precision+1
}
