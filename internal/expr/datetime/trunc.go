package datetime

import "github.com/gyre-dataflow/gyre/internal/sqlstate"

// Trunc is date_trunc.
func (t Timestamp) Trunc(unit Field) (Timestamp, error) { return trunc(t, unit, UTC) }

// Trunc is date_trunc. A unit below a day keeps the offset that t has, so an hour that the zone's clocks showed twice stays two hours.
func (t TimestampTZ) Trunc(unit Field, z *Zone) (TimestampTZ, error) { return trunc(t, unit, z) }

func trunc[T stamp](t T, unit Field, z *Zone) (T, error) {
	switch {
	case unit > Millennium:
		return 0, notAUnit(unit, "timestamp")
	case infinity(t) != 0:
		return t, nil
	}
	days, clock := z.local(int64(t))
	if unit < Day {
		return toTimestamp[T](int64(t) - clock%unit.micros())
	}
	return toTimestamp[T](z.instant(firstDay(unit, days), 0))
}

func firstDay(unit Field, days int64) int64 {
	switch unit {
	case Day:
		return days
	case Week:
		return days + 1 - isoWeekday(days)
	}
	year, month, day := civil(days)
	var excess int64
	switch unit {
	case Month:
		return days + 1 - day
	case Quarter:
		return dayOf(year, month-(month-1)%3, 1)
	case Decade:
		_, excess = floorDiv(year, 10)
	case Century, Millennium:
		_, excess = floorDiv(year-1, unit.months()/12)
	}
	return dayOf(year-excess, 1, 1)
}

// Trunc is date_trunc. It goes towards zero.
func (iv Interval) Trunc(unit Field) (Interval, error) {
	switch {
	case unit > Millennium || unit == Week:
		return Interval{}, notAUnit(unit, "interval")
	case !iv.IsFinite():
		return iv, nil
	case unit < Day:
		return Interval{iv.Months, iv.Days, iv.Micros - iv.Micros%unit.micros()}, nil
	case unit == Day:
		return Interval{Months: iv.Months, Days: iv.Days}, nil
	}
	return Interval{Months: iv.Months - iv.Months%int32(unit.months())}, nil
}

func notAUnit(f Field, typ string) error {
	if f > TimezoneMinute {
		return sqlstate.Errorf(sqlstate.InvalidParameterValue, `unit "%s" not recognized for type %s`, f, typ)
	}
	return f.unsupported(typ)
}
