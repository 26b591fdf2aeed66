package datetime

import "time"

// Lengths are in microseconds.
const (
	perMillisecond = 1000
	perSecond      = 1000 * perMillisecond
	perMinute      = 60 * perSecond
	perHour        = 60 * perMinute
	perDay         = 24 * perHour

	secondsPerDay = perDay / perSecond
	daysPerMonth  = 30 // This holds where an interval has no date to count from.
)

// Days are numbered from 2000-01-01, in the Gregorian calendar carried back. Year 0 is 1 BC.
const (
	julianDayZero = -2451545 // 4714-11-24 BC
	unixDayZero   = -10957   // 1970-01-01

	// The calendar repeats in eras of 400 years. The conversions count from a 1 March some
	// eras before any date, so that their numbers are unsigned and a leap day ends its year.
	daysPerEra  = 146097
	originYears = 400 << 24
	originDays  = daysPerEra<<24 + 730425
)

// civil returns the date of a day. The method is that of Neri and Schneider, "Euclidean affine functions and their application
// to calendar algorithms". Package time uses it too, but behind a zone and a conversion to seconds.
func civil(days int64) (year, month, day int64) {
	quarters := 4*uint64(days+originDays) + 3
	century, inCentury := quarters/daysPerEra, uint32(quarters%daysPerEra)|3
	inYear := inCentury % 1461 / 4
	packed := 2141*inYear + 197913
	year, month, day = int64(100*century)+int64(inCentury/1461)-originYears, int64(packed>>16), int64(packed&0xFFFF/2141)+1
	nextYear := (12 - month) >> 63 // This is -1 in January and February, and otherwise 0.
	return year - nextYear, month - 12&nextYear, day
}

// dayOf is the inverse of civil. The year must fit in 32 bits. A day past the month's end runs on into the next.
func dayOf(year, month, day int64) int64 {
	lastYear := (month - 3) >> 63
	y, m := uint64(year+lastYear+originYears), month+12&lastYear
	return int64(1461*y/4-y/100+y/400) + (979*m-2919)>>5 + day - 1 - originDays
}

func daysIn(year, month int64) int64 {
	switch {
	case month != 2:
		return 30 + (month+month>>3)&1
	case year%4 == 0 && (year%100 != 0 || year%400 == 0):
		return 29
	}
	return 28
}

func isDate(year, month, day int64) bool {
	return month >= 1 && month <= 12 && day >= 1 && day <= daysIn(year, month)
}

// addMonths keeps the day of the month, or takes the last day of a month that is too short.
func addMonths(days, months int64) int64 {
	year, month, day := civil(days)
	years, month := floorDiv(month-1+months, 12)
	return dayOf(year+years, month+1, min(day, daysIn(year+years, month+1)))
}

// weekday counts from 0 on Sunday.
func weekday(days int64) int64 { return int64(uint64(days+originDays+3) % 7) }

// isoWeekday counts from 1 on Monday.
func isoWeekday(days int64) int64 { return weekday(days-1) + 1 }

// yearDay counts from 1.
func yearDay(days int64) (year, day int64) {
	year, _, _ = civil(days)
	return year, days - dayOf(year, 1, 0)
}

// isoWeek relies on a week's belonging to the year of its Thursday.
func isoWeek(days int64) (year, week int64) {
	year, day := yearDay(days + 4 - isoWeekday(days))
	return year, (day + 6) / 7
}

// signedYear skips year 0, so that -1 is 1 BC.
func signedYear(year int64) int64 {
	if year <= 0 {
		return year - 1
	}
	return year
}

// ordinalOf numbers centuries or millennia, of which the first starts in the year 1 and the one before it is -1.
func ordinalOf(year, length int64) int64 {
	before, _ := floorDiv(year-1, length)
	return signedYear(before + 1)
}

func monthName(month int64) string { return time.Month(month).String() }

func weekdayName(day int64) string { return time.Weekday(day).String() }
