package datetime

import (
	"math"

	"github.com/gyre-dataflow/gyre/internal/sqlstate"
)

// Time counts microseconds from midnight, up to and including 24:00:00.
type Time int64

// MaxPrecision is the number of decimal places that seconds have, unless a type says fewer.
const MaxPrecision = 6

// MakeTime is make_time.
func MakeTime(hour, minute int32, second float64) (Time, error) {
	micros := math.RoundToEven(second * perSecond)
	t := int64(hour)*perHour + int64(minute)*perMinute + int64(micros)
	if valid := uint32(hour) <= 24 && uint32(minute) < 60 && micros >= 0 && micros <= perMinute && t <= perDay; !valid {
		return 0, sqlstate.Errorf(sqlstate.DatetimeFieldOverflow, "time field value out of range: %d:%02d:%02g", hour, minute, second)
	}
	return Time(t), nil
}

// Add is time + interval. It goes round the clock, and ignores days and months.
func (t Time) Add(iv Interval) (Time, error) { return t.shift(iv, 1) }

// SubInterval is time - interval.
func (t Time) SubInterval(iv Interval) (Time, error) { return t.shift(iv, -1) }

func (t Time) shift(iv Interval, sign int64) (Time, error) {
	if !iv.IsFinite() {
		return 0, sqlstate.Errorf(sqlstate.DatetimeFieldOverflow, "a time cannot be made from an infinite interval")
	}
	_, clock := floorDiv(int64(t)+iv.Micros%perDay*sign, perDay)
	return Time(clock), nil
}

// Sub is time - time.
func (t Time) Sub(u Time) Interval { return Interval{Micros: int64(t - u)} }

// Interval is the cast.
func (t Time) Interval() Interval { return t.Sub(0) }

// Round is the cast to time(precision).
func (t Time) Round(precision int) Time { return Time(round(int64(t), precision)) }

// round takes halves away from zero. If that overflows, the sign changes.
func round(micros int64, precision int) int64 {
	unit := pow10(MaxPrecision - precision)
	if micros < 0 {
		return (micros - unit/2) / unit * unit
	}
	return (micros + unit/2) / unit * unit
}
