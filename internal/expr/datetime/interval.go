package datetime

import (
	"cmp"
	"math"

	"github.com/gyre-dataflow/gyre/internal/sqlstate"
)

// Interval keeps months, days and elapsed time apart, because the lengths of months and days depend on where they are added.
// Each part has its own sign. The infinities have every part at its least or at its greatest.
//
// Go's == tells apart intervals that SQL holds equal: use [Interval.Compare].
type Interval struct {
	Months, Days int32
	Micros       int64
}

func (iv Interval) infinity() int {
	switch iv {
	case Interval{math.MinInt32, math.MinInt32, BeforeAll}:
		return -1
	case Interval{math.MaxInt32, math.MaxInt32, AfterAll}:
		return 1
	}
	return 0
}

// infiniteInterval returns the infinity of a sign. With no sign, as when infinities cancel, there is no answer.
func infiniteInterval(sign int) (Interval, error) {
	switch {
	case sign < 0:
		return Interval{math.MinInt32, math.MinInt32, BeforeAll}, nil
	case sign > 0:
		return Interval{math.MaxInt32, math.MaxInt32, AfterAll}, nil
	}
	return Interval{}, outOfRange("interval")
}

// interval ends a calculation whose result must be finite.
func (c *checked) interval(months, days, micros int64) (Interval, error) {
	iv := Interval{int32(c.small(months)), int32(c.small(days)), micros}
	if c.overflowed || !iv.IsFinite() {
		return Interval{}, outOfRange("interval")
	}
	return iv, nil
}

// MakeInterval is make_interval.
func MakeInterval(years, months, weeks, days, hours, minutes int32, seconds float64) (Interval, error) {
	var c checked
	allMonths, allDays := c.small(c.small(12*int64(years))+int64(months)), c.small(c.small(7*int64(weeks))+int64(days))
	if !c.overflowed && math.IsInf(seconds*perSecond, 0) && !math.IsInf(seconds, 0) {
		return Interval{}, sqlstate.Errorf(sqlstate.NumericValueOutOfRange, "value out of range: overflow")
	}
	micros := c.add(int64(hours)*perHour+int64(minutes)*perMinute, c.truncate(math.RoundToEven(seconds*perSecond)))
	return c.interval(allMonths, allDays, micros)
}

// IsFinite is isfinite.
func (iv Interval) IsFinite() bool { return iv.infinity() == 0 }

// length is in microseconds, with months of 30 days and days of 24 hours. It needs 74 bits.
func (iv Interval) length() wide { return product(iv.wholeDays(), perDay).plus(widen(iv.Micros)) }

func (iv Interval) wholeDays() int64 { return int64(iv.Months)*daysPerMonth + int64(iv.Days) }

// Compare is SQL's order, in which a month is 30 days and a day is 24 hours.
func (iv Interval) Compare(other Interval) int {
	a, b := iv.length(), other.length()
	return cmp.Or(cmp.Compare(a.hi, b.hi), cmp.Compare(a.lo, b.lo))
}

// Neg is -interval.
func (iv Interval) Neg() (Interval, error) { return Interval{}.Sub(iv) }

// Add is interval + interval.
func (iv Interval) Add(other Interval) (Interval, error) {
	if !iv.IsFinite() || !other.IsFinite() {
		return infiniteInterval(iv.infinity() + other.infinity())
	}
	var c checked
	return c.interval(int64(iv.Months)+int64(other.Months), int64(iv.Days)+int64(other.Days), c.add(iv.Micros, other.Micros))
}

// Sub is interval - interval.
func (iv Interval) Sub(other Interval) (Interval, error) {
	if !iv.IsFinite() || !other.IsFinite() {
		return infiniteInterval(iv.infinity() - other.infinity())
	}
	var c checked
	return c.interval(int64(iv.Months)-int64(other.Months), int64(iv.Days)-int64(other.Days), c.sub(iv.Micros, other.Micros))
}

// Mul is interval * double precision.
func (iv Interval) Mul(x float64) (Interval, error) {
	switch {
	case math.IsNaN(x):
		return Interval{}, outOfRange("interval")
	case !iv.IsFinite() || math.IsInf(x, 0):
		return infiniteInterval(iv.Compare(Interval{}) * cmp.Compare(x, 0))
	}
	return spill(float64(float64(iv.Months)*x), float64(float64(iv.Days)*x), float64(float64(iv.Micros)*x))
}

// Div is interval / double precision.
func (iv Interval) Div(x float64) (Interval, error) {
	switch {
	case x == 0:
		return Interval{}, sqlstate.Errorf(sqlstate.DivisionByZero, "division by zero")
	case math.IsNaN(x) || !iv.IsFinite() && math.IsInf(x, 0):
		return Interval{}, outOfRange("interval")
	case !iv.IsFinite():
		return iv.Mul(x)
	}
	return spill(float64(iv.Months)/x, float64(iv.Days)/x, float64(iv.Micros)/x)
}

// spill passes the fraction of a month down to days, and the fractions of days down to time. It rounds what it
// passes to six places, so that a third of a month is ten days and not a microsecond less.
//
// Here and elsewhere a conversion around a product forbids a fused multiply-add, which would make results depend on the processor.
func spill(months, days, micros float64) (Interval, error) {
	sixPlaces := func(x float64) float64 { return math.RoundToEven(x*1e6) / 1e6 }
	var c checked
	wholeMonths, wholeDays := c.truncate(months), c.small(c.truncate(days))
	spiltDays := sixPlaces((months - math.Trunc(months)) * daysPerMonth)
	seconds := sixPlaces((days - math.Trunc(days) + spiltDays - math.Trunc(spiltDays)) * secondsPerDay)
	carry := math.Trunc(seconds / secondsPerDay)
	micros += float64((seconds - carry*secondsPerDay) * perSecond)
	return c.interval(wholeMonths, c.small(wholeDays+int64(carry))+int64(spiltDays), c.truncate(math.RoundToEven(micros)))
}

// carry moves whole units from a small part to a large one, and leaves the two with no opposite signs.
func carry(large, small, unit int64) (int64, int64) {
	large, small = large+small/unit, small%unit
	switch {
	case large > 0 && small < 0:
		return large - 1, small + unit
	case large < 0 && small > 0:
		return large + 1, small - unit
	}
	return large, small
}

// JustifyHours is justify_hours: each 24 hours become a day.
func (iv Interval) JustifyHours() (Interval, error) {
	if !iv.IsFinite() {
		return iv, nil
	}
	var c checked
	c.small(int64(iv.Days) + iv.Micros/perDay)
	days, micros := carry(int64(iv.Days), iv.Micros, perDay)
	return c.interval(int64(iv.Months), days, micros)
}

// JustifyDays is justify_days: each 30 days become a month.
func (iv Interval) JustifyDays() (Interval, error) {
	if !iv.IsFinite() {
		return iv, nil
	}
	var c checked
	c.small(int64(iv.Months) + int64(iv.Days)/daysPerMonth)
	months, days := carry(int64(iv.Months), int64(iv.Days), daysPerMonth)
	return c.interval(months, days, iv.Micros)
}

// Justify is justify_interval: it does both, and leaves all the parts with one sign.
func (iv Interval) Justify() (Interval, error) {
	if !iv.IsFinite() {
		return iv, nil
	}
	var c checked
	days, micros := carry(iv.wholeDays(), iv.Micros, perDay)
	return c.interval(days/daysPerMonth, days%daysPerMonth, micros)
}

// Time is the cast.
func (iv Interval) Time() (Time, error) { return Time(0).Add(iv) }

// Qualifier is the fields of an interval type, as in INTERVAL DAY TO MINUTE. For INTERVAL DAY both are [Day],
// and for plain INTERVAL both are zero.
type Qualifier struct{ From, To Field }

// Round is the cast to an interval type. It drops what is below the qualifier's last field, and rounds seconds to a precision.
func (iv Interval) Round(q Qualifier, precision int) (Interval, error) {
	switch {
	case !iv.IsFinite():
		return iv, nil
	case q.To != 0 && q.To != Second:
		return iv.Trunc(q.To)
	}
	micros := round(iv.Micros, precision)
	c := checked{overflowed: micros != 0 && (micros < 0) != (iv.Micros < 0)}
	return c.interval(int64(iv.Months), int64(iv.Days), micros)
}
