package numeric

import (
	"encoding/binary"

	"github.com/gyre-dataflow/gyre/internal/sqlstate"
)

// The wire protocol's form is a series of 16-bit fields: the number of digits, the power of 10,000 that the first one counts,
// a sign, the scale, and then the digits in base 10,000.
const (
	headerBytes = 8

	signPositive         = 0x0000
	signNegative         = 0x4000
	signNaN              = 0xC000
	signInfinity         = 0xD000
	signNegativeInfinity = 0xF000
)

// AppendBinary appends the binary form of the wire protocol.
func (v Value) AppendBinary(dst []byte) []byte {
	var buf digitBuffer
	d := v.decimal(buf[:0])
	sign := [...]int{signPositive, negativeInfinity: signNegativeInfinity, infinity: signInfinity, nan: signNaN}[d.special]
	if d.negative {
		sign = signNegative
	}
	var weight, count int
	if len(d.digits) > 0 {
		weight = (d.point - 1) >> 2
		count = weight - (d.point-len(d.digits))>>2 + 1
	}
	for _, field := range [...]int{count, weight, sign, d.scale} {
		dst = binary.BigEndian.AppendUint16(dst, uint16(field))
	}
	for i := range count {
		dst = binary.BigEndian.AppendUint16(dst, uint16(d.group(weight-i)))
	}
	return dst
}

// ParseBinary reads the binary form of the wire protocol. It drops any digits beyond the scale.
func ParseBinary(data []byte) (Value, error) {
	field := func(i int) int { return int(binary.BigEndian.Uint16(data[2*i:])) }
	if len(data) < headerBytes || len(data) != headerBytes+2*field(0) {
		return Value{}, errBinary("length")
	}
	sign := field(2)
	d := decimal{point: (int(int16(field(1))) + 1) * groupDigits, scale: field(3), negative: sign == signNegative}
	if d.scale > MaxScale {
		return Value{}, errBinary("scale")
	}
	var buf digitBuffer
	digits := buf[:0]
	for i := range field(0) {
		n := field(headerBytes/2 + i)
		if n > 9999 {
			return Value{}, errBinary("digit")
		}
		digits = append(digits, byte('0'+n/1000), byte('0'+n/100%10), byte('0'+n/10%10), byte('0'+n%10))
	}
	switch sign {
	case signPositive, signNegative:
		d.digits = digits[:min(max(d.point+d.scale, 0), len(digits))]
		return d.trimmed().value(), nil
	case signNaN:
		return NaN(), nil
	case signInfinity:
		return Inf(1), nil
	case signNegativeInfinity:
		return Inf(-1), nil
	}
	return Value{}, errBinary("sign")
}

func errBinary(part string) error {
	return sqlstate.Errorf(sqlstate.InvalidBinaryRepresentation, `invalid %s in external "numeric" value`, part)
}
