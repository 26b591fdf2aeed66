package datetime

import (
	"math"
	"math/big"
	"strconv"
)

// Number is the result of extract, which in SQL is numeric. It may be null or infinite.
type Number struct {
	// A finite value is whole + part/per, to scale places. If per is 0, it is infinite with the sign of part, or null if that is 0.
	whole, part, per int64
	scale            int
}

func integer(n int64) Number { return Number{whole: n, per: 1} }

// infiniteField returns a field of an infinity, which is null unless it grows without bound.
func infiniteField(grows bool, sign int) Number {
	if grows {
		return Number{part: int64(sign)}
	}
	return Number{}
}

// IsNull reports whether the field has no value, as the month of an infinite date has none.
func (n Number) IsNull() bool { return n.per == 0 && n.part == 0 }

// Scaled returns the value as coefficient / 10^scale. Only for an infinity, a null, the Julian date of
// a timestamp and the epoch of an enormous value is ok false; [Number.Append] gives those.
func (n Number) Scaled() (coefficient int64, scale int, ok bool) {
	if n.per == 1 {
		return n.whole, 0, true
	}
	var c checked
	coefficient = c.add(c.mul(n.whole, n.per), n.part)
	return coefficient, n.scale, n.per != 0 && n.scale <= MaxPrecision && !c.overflowed
}

// Append appends the text of the numeric value, which must not be null.
func (n Number) Append(dst []byte) []byte {
	coefficient, scale, ok := n.Scaled()
	switch {
	case n.per == 0 && n.part < 0:
		return append(dst, "-Infinity"...)
	case n.per == 0:
		return append(dst, "Infinity"...)
	case !ok:
		value := big.NewRat(n.part, n.per)
		return append(dst, value.Add(value, big.NewRat(n.whole, 1)).FloatString(scale)...)
	case scale == 0:
		return strconv.AppendInt(dst, coefficient, 10)
	case coefficient < 0:
		dst = append(dst, '-')
	}
	return appendPadded(append(strconv.AppendInt(dst, abs(coefficient/n.per), 10), '.'), abs(coefficient%n.per), scale)
}

// Float returns the value as date_part gives it. It must not be null.
func (n Number) Float() float64 {
	switch n.per {
	case 0:
		return math.Inf(int(n.part))
	case 1:
		return float64(n.whole)
	case perDay:
		return float64(n.whole) + (float64(n.part/perSecond)+float64(n.part%perSecond)/perSecond)/secondsPerDay
	}
	return float64(n.whole) + float64(n.part)/float64(n.per)
}
