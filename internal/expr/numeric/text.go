package numeric

import (
	"bytes"
	"math"
	"math/big"

	"github.com/gyre-dataflow/gyre/internal/sqlstate"
)

// String returns the text of v.
func (v Value) String() string { return string(v.AppendText(nil)) }

// AppendText appends v with all the digits of its scale, and never with an exponent.
func (v Value) AppendText(dst []byte) []byte {
	var buf digitBuffer
	return v.decimal(buf[:0]).appendText(dst)
}

func (d decimal) appendText(dst []byte) []byte {
	if d.special != 0 {
		return append(dst, [...]string{negativeInfinity: "-Infinity", infinity: "Infinity", nan: "NaN"}[d.special]...)
	}
	if d.negative {
		dst = append(dst, '-')
	}
	for i := min(0, d.point-1); i < d.point+d.scale; i++ {
		if i == d.point {
			dst = append(dst, '.')
		}
		dst = append(dst, d.digit(i))
	}
	return dst
}

// Parse reads a decimal number with an optional exponent, an integer that starts with 0x, 0o or 0b, NaN, or an infinity.
// Spaces may surround it, and single underscores may separate its digits.
func Parse(text []byte) (Value, error) {
	var buf digitBuffer
	d, err := scan(text, buf[:0])
	return d.value(), err
}

// scan is [Parse], with the digits in the empty slice buf if that has room.
func scan(text, buf []byte) (decimal, error) {
	signed := bytes.Trim(text, " \t\n\v\f\r")
	rest, negative := cutSign(signed)
	var d decimal
	var ok bool
	switch {
	case len(rest) > 0 && rest[0] > '9':
		d.special, ok = scanSpecial(signed)
	case len(rest) > 2 && rest[0] == '0' && baseOf(rest[1]) != 0:
		d, ok = scanPrefixed(rest)
	default:
		d, ok = scanDecimal(rest, buf)
	}
	if !ok {
		return decimal{}, sqlstate.Errorf(sqlstate.InvalidTextRepresentation, `invalid input syntax for type numeric: "%s"`, string(text))
	}
	if d.point > MaxIntegerDigits || d.scale > MaxScale {
		return decimal{}, errOverflow()
	}
	d.negative = negative && len(d.digits) > 0
	return d, nil
}

func cutSign(text []byte) (rest []byte, negative bool) {
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		return text[1:], text[0] == '-'
	}
	return text, false
}

func scanSpecial(text []byte) (form, bool) {
	if bytes.EqualFold(text, []byte("nan")) {
		return nan, true
	}
	word, negative := cutSign(text)
	ok := bytes.EqualFold(word, []byte("inf")) || bytes.EqualFold(word, []byte("infinity"))
	if negative {
		return negativeInfinity, ok
	}
	return infinity, ok
}

func baseOf(prefix byte) int {
	switch prefix {
	case 'x', 'X':
		return 16
	case 'o', 'O':
		return 8
	case 'b', 'B':
		return 2
	}
	return 0
}

func isDigit(c byte, base int) bool {
	return c >= '0' && int(c-'0') < min(base, 10) || base == 16 && c|0x20 >= 'a' && c|0x20 <= 'f'
}

// cutDigits moves the digits at the start of text to dst. It passes an underscore that stands between two of them.
func cutDigits(dst, text []byte, base int) (digits, rest []byte) {
	for i, c := range text {
		if isDigit(c, base) {
			dst = append(dst, c)
		} else if c != '_' || i == 0 || i+1 == len(text) || !isDigit(text[i+1], base) {
			return dst, text[i:]
		}
	}
	return dst, nil
}

// tooLarge stands for a number that is well formed, but not worth spelling out.
func tooLarge() decimal { return decimal{point: math.MaxInt32} }

func scanPrefixed(text []byte) (decimal, bool) {
	base := baseOf(text[1])
	digits, rest := cutDigits(nil, bytes.TrimPrefix(text[2:], []byte("_")), base)
	if len(digits) == 0 || len(rest) > 0 {
		return decimal{}, false
	}
	if float64(len(bytes.TrimLeft(digits, "0"))-1)*math.Log10(float64(base)) > MaxIntegerDigits {
		return tooLarge(), true
	}
	n, _ := new(big.Int).SetString(string(digits), base)
	return fromBig(n, 0).decimal(nil), true
}

func scanDecimal(text, buf []byte) (decimal, bool) {
	digits, rest := cutDigits(buf, text, 10)
	point := len(digits)
	if len(rest) > 0 && rest[0] == '.' {
		digits, rest = cutDigits(digits, rest[1:], 10)
	}
	if len(digits) == 0 {
		return decimal{}, false
	}
	if len(rest) > 0 && rest[0]|0x20 == 'e' {
		unsigned, negative := cutSign(rest[1:])
		var exponentBuf digitBuffer
		written, after := cutDigits(exponentBuf[:0], unsigned, 10)
		if len(written) == 0 {
			return decimal{}, false
		}
		var exponent int64
		for _, c := range written {
			exponent = exponent*10 + int64(c-'0')
			if exponent > math.MaxInt32/2 {
				return tooLarge(), true
			}
		}
		if negative {
			exponent = -exponent
		}
		point, rest = point+int(exponent), after
	}
	return decimal{digits: digits, point: point, scale: max(len(digits)-point, 0)}.trimmed(), len(rest) == 0
}
