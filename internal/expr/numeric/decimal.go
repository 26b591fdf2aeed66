package numeric

import (
	"bytes"
	"math/big"
	"strconv"
)

// decimal is a value spelled out in digits. Text, keys and the binary form are all read into it and written from it,
// so that converting among those costs no arithmetic on large numbers.
type decimal struct {
	// A finite number's magnitude is 0.digits × 10^point. The digits are ASCII.
	// Invariant: neither the first digit nor the last is 0. Zero has no digits and a point of 0, and is not negative.
	digits       []byte
	point, scale int
	negative     bool
	// special is the form of a value that is not finite, and otherwise 0.
	special form
}

// digitBuffer keeps the digits of everyday numbers on the stack.
type digitBuffer [32]byte

// decimal spells v out, in the empty slice buf if that has room.
func (v Value) decimal(buf []byte) decimal {
	switch v.form {
	case compact:
		buf = strconv.AppendUint(buf, magnitude(v.small), 10)
	case wide:
		buf = bytes.TrimPrefix(v.large.Append(buf, 10), []byte("-"))
	default:
		return decimal{special: v.form}
	}
	return decimal{digits: buf, point: len(buf) - v.Scale(), scale: v.Scale(), negative: v.sign() < 0}.trimmed()
}

// trimmed establishes the invariant.
func (d decimal) trimmed() decimal {
	first, end := 0, len(d.digits)
	for end > 0 && d.digits[end-1] == '0' {
		end--
	}
	if end == 0 {
		return decimal{scale: d.scale}
	}
	for d.digits[first] == '0' {
		first++
	}
	d.digits, d.point = d.digits[first:end], d.point-first
	return d
}

func (d decimal) minScale() int { return max(len(d.digits)-d.point, 0) }

// value requires that the scale hides no digits.
func (d decimal) value() Value {
	if d.special != 0 || len(d.digits) == 0 {
		return Value{form: d.special, scale: int32(d.scale)}
	}
	var v Value
	if len(d.digits) <= compactDigits {
		for _, c := range d.digits {
			v.small = v.small*10 + int64(c-'0')
		}
	} else {
		n, _ := new(big.Int).SetString(string(d.digits), 10)
		v = fromBig(n, 0)
	}
	if zeros := d.point + d.scale - len(d.digits); zeros > 0 {
		v = v.times(tenTo(zeros))
	}
	v.scale = int32(d.scale)
	if d.negative {
		return v.Neg()
	}
	return v
}

// digit returns the character at an index, which may be beyond the digits on either side.
func (d decimal) digit(i int) byte {
	if uint(i) < uint(len(d.digits)) {
		return d.digits[i]
	}
	return '0'
}

// group returns the digit in base 10,000 that counts the given power of that base.
func (d decimal) group(weight int) (n int) {
	first := d.point - (weight+1)*groupDigits
	for i := range groupDigits {
		n = n*10 + int(d.digit(first+i)-'0')
	}
	return n
}
