package graphio

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/gyre-dataflow/gyre/internal/lazyregexp"
)

var (
	decimalComma = lazyregexp.New(`^-?\d+,\d+$`)
	// groupedDigits matches a number whose one mark may be decimal or may mark thousands.
	groupedDigits = lazyregexp.New(`^[1-9]\d{0,2}[.,]\d{3}$`)
)

// withDecimalPoint returns a number with any decimal comma made a point. Beside semicolons
// a comma is always decimal, beside blanks never, and elsewhere unless it may mark thousands.
func withDecimalPoint(number []byte, sep separator, scratch []byte) []byte {
	i := bytes.IndexByte(number, ',')
	if i < 0 || sep == blanks || sep == undecided || sep != semicolon && groupedDigits.Match(number) {
		return number
	}
	scratch = append(scratch, number...)
	scratch[i] = '.'
	return scratch
}

// decimalMarks is what the weights of a table have shown of their notation.
type decimalMarks struct {
	sawComma bool
	grouped  string // the first weight with a point that may mark thousands
}

var errNoWeight = errors.New("the weight is missing")

// parseWeight is like the function, but refuses a file that has both decimal commas and a weight like 1.250.
func (m *decimalMarks) parseWeight(cell []byte, sep separator) (float64, error) {
	if len(cell) == 0 {
		return 0, errNoWeight
	}
	w, err := parseWeight(cell, sep)
	switch {
	case err != nil:
		return 0, err
	case bytes.IndexByte(cell, ',') >= 0:
		m.sawComma = true
	case m.grouped == "" && len(cell) > 4 && cell[len(cell)-4] == '.' && cell[0] != '0' && groupedDigits.Match(cell):
		m.grouped = string(cell)
	}
	if m.sawComma && m.grouped != "" {
		return 0, unclearf("the file has decimal commas, so the point in the weight %q may mark thousands; write weights without points", m.grouped)
	}
	return w, nil
}

func isZero(cell []byte) bool {
	mantissa, _, _ := bytes.Cut(bytes.ToLower(cell), []byte("e"))
	return isNumber(cell) && !bytes.ContainsAny(mantissa, "123456789")
}

// parseWeight reads a finite number that is not negative.
func parseWeight(cell []byte, sep separator) (float64, error) {
	if n, ok := parseCanonical(cell); ok && n >= 0 {
		return float64(n), nil
	}
	if w, ok := parseShortDecimal(cell); ok {
		return w, nil
	}
	number := withDecimalPoint(cell, sep, make([]byte, 0, 32))
	w, err := strconv.ParseFloat(string(number), 64)
	switch {
	case err != nil && decimalComma.Match(cell):
		return 0, unclearf("the weight %s is not a number; write a decimal point, and no mark for thousands", excerpt(cell))
	case errors.Is(err, strconv.ErrSyntax) || math.IsNaN(w) || isGoNotation(cell):
		return 0, fmt.Errorf("the weight %s is not a number", excerpt(cell))
	case w < 0:
		return 0, fmt.Errorf("the weight %s is negative", excerpt(cell))
	case math.IsInf(w, 0):
		return 0, fmt.Errorf("the weight %s is not finite", excerpt(cell))
	}
	return math.Abs(w), nil // An edge of weight -0 is the edge of weight 0.
}

// parseShortDecimal reads up to 15 digits with one point. The digits and the power of ten are then exact, so their quotient is rounded correctly.
func parseShortDecimal(cell []byte) (float64, bool) {
	const mostDigits = 15
	digits, scale := int64(0), 0.0
	for _, c := range cell {
		switch {
		case isDigit(c):
			digits, scale = 10*digits+int64(c-'0'), 10*scale
		case c == '.' && scale == 0:
			scale = 1
		default:
			return 0, false
		}
	}
	return float64(digits) / scale, scale > 0 && 1 < len(cell) && len(cell) <= mostDigits+1
}

// isGoNotation reports whether a number that Go accepts is hexadecimal or has underscores.
func isGoNotation(number []byte) bool {
	for _, c := range number {
		if c == '_' || c == 'x' || c == 'X' {
			return true
		}
	}
	return false
}
