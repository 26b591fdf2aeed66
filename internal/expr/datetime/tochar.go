package datetime

import (
	"cmp"
	"strings"

	"github.com/gyre-dataflow/gyre/internal/sqlstate"
)

// AppendTimestamp is to_char. For an infinity or an empty pattern the result is null, and ok is false.
func (p *Pattern) AppendTimestamp(dst []byte, t Timestamp) (_ []byte, ok bool) {
	return p.AppendTimestampTZ(dst, TimestampTZ(t), &Zone{})
}

// AppendTimestampTZ is to_char, which also takes dates by their cast to timestamptz.
// For an infinity or an empty pattern the result is null, and ok is false.
func (p *Pattern) AppendTimestampTZ(dst []byte, t TimestampTZ, z *Zone) (_ []byte, ok bool) {
	if !t.IsFinite() || len(p.items) == 0 {
		return dst, false
	}
	s := subject{offset: z.offsetAt(int64(t)), abbreviation: z.abbreviationAt(int64(t))}
	s.days, s.clock = z.local(int64(t))
	s.year, s.month, s.day = civil(s.days)
	s.dayOfYear = s.days - dayOf(s.year, 1, 0)
	for i := range p.items {
		dst = s.append(dst, &p.items[i])
	}
	return dst, true
}

// AppendInterval is to_char, which also takes times by their cast to interval.
// For an infinity or an empty pattern the result is null, and ok is false.
func (p *Pattern) AppendInterval(dst []byte, iv Interval) (_ []byte, ok bool, _ error) {
	if !iv.IsFinite() || len(p.items) == 0 {
		return dst, false, nil
	}
	s := subject{isInterval: true, year: int64(iv.Months / 12), month: int64(iv.Months % 12), day: int64(iv.Days), dayOfYear: iv.wholeDays(), clock: iv.Micros}
	for i := range p.items {
		switch it := &p.items[i]; it.code {
		case "A.D.", "AD", "B.C.", "BC", "DAY", "DY", "D", "ID", "MONTH", "MON", "OF", "TZ", "TZH", "TZM":
			return dst, false, sqlstate.Errorf(sqlstate.InvalidDatetimeFormat, "invalid format specification for an interval value")
		case "I", "IY", "IYY", "IYYY", "IW", "IDDD", "J", "RM":
			return dst, false, sqlstate.Errorf(sqlstate.FeatureNotSupported, `pattern "%s" is not supported for an interval`, it.text)
		default:
			dst = s.append(dst, it)
		}
	}
	return dst, true, nil
}

// A subject is what to_char prints. An interval's parts may be negative, and it has no days, offset or abbreviation.
type subject struct {
	isInterval                  bool
	days, clock                 int64
	year, month, day, dayOfYear int64
	offset                      int64
	abbreviation                string
}

func (s *subject) append(dst []byte, it *item) []byte {
	if it.isNumeric() {
		return s.appendNumber(dst, it)
	}
	switch it.code {
	case "":
		return append(dst, it.text...)
	case "A.D.", "B.C.":
		return it.appendName(dst, either(s.year > 0, "A.D.", "B.C."), 0)
	case "AD", "BC":
		return it.appendName(dst, either(s.year > 0, "AD", "BC"), 0)
	case "A.M.", "P.M.":
		return it.appendName(dst, either(s.clock%perDay < perDay/2, "A.M.", "P.M."), 0)
	case "AM", "PM":
		return it.appendName(dst, either(s.clock%perDay < perDay/2, "AM", "PM"), 0)
	case "MONTH":
		return it.appendName(dst, monthName(s.month), len("September"))
	case "MON":
		return it.appendName(dst, monthName(s.month)[:3], 0)
	case "DAY":
		return it.appendName(dst, weekdayName(weekday(s.days)), len("Wednesday"))
	case "DY":
		return it.appendName(dst, weekdayName(weekday(s.days))[:3], 0)
	case "RM":
		return it.appendName(dst, [...]string{"I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X", "XI", "XII"}[s.month-1], len("VIII"))
	case "TZ":
		return it.appendName(dst, s.abbreviation, 0)
	case "TZH":
		return appendPadded(appendSign(dst, s.offset), abs(s.offset)/perHour, 2)
	case "OF":
		dst = appendPadded(appendSign(dst, s.offset), abs(s.offset)/perHour, either(it.trimmed, 0, 2))
		if s.offset%perHour != 0 {
			dst = appendPair(dst, ':', abs(s.offset)/perMinute%60)
		}
	}
	return dst
}

func either[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}

// appendName gives a name the case of its code, and pads it with spaces.
func (it *item) appendName(dst []byte, name string, width int) []byte {
	for i := range len(name) {
		c := toLower(name[i])
		if isLetter(c) && (it.text == it.code || i == 0 && it.text[0] == it.code[0]) {
			c -= 'a' - 'A'
		}
		dst = append(dst, c)
	}
	if it.trimmed || it.localized && it.code != "RM" {
		return dst
	}
	return append(dst, "         "[:max(0, width-len(name))]...)
}

func (s *subject) appendNumber(dst []byte, it *item) []byte {
	n, digits, fixed := s.number(it.code)
	switch {
	case it.code == "Y,YYY":
		dst = appendPadded(append(appendPadded(dst, n/1000, 0), ','), n%1000, either(n%1000 < 0, 2, 3))
	case it.code == "Q" && s.month == 0:
		return dst
	case it.trimmed && !fixed:
		dst = appendPadded(dst, n, 0)
	default:
		dst = appendPadded(dst, n, digits)
	}
	if it.ordinal == "" || it.code == "TZM" {
		return dst
	}
	suffix := "th"
	if last := abs(n) % 10; last >= 1 && last <= 3 && abs(n)%100/10 != 1 {
		suffix = "stndrd"[2*last-2 : 2*last]
	}
	return (&item{code: "TH", text: it.ordinal}).appendName(dst, suffix, 0)
}

// number returns the value of a numeric code, the digits that it is padded to, and whether it is padded in spite of FM.
func (s *subject) number(code string) (n int64, digits int, fixed bool) {
	// With some codes the sign of an interval takes the place of a digit.
	signed := func(n int64, width int) int { return either(n < 0, width-1, width) }
	switch code {
	case "HH", "HH12":
		return cmp.Or(s.clock/perHour%12, 12), either(s.clock <= -perHour && s.clock/perHour%12 == 0, 3, 2), false
	case "HH24":
		return s.clock / perHour, 2, false
	case "MI":
		return s.clock / perMinute % 60, 2, false
	case "SS":
		return s.clock / perSecond % 60, 2, false
	case "SSSS", "SSSSS":
		return s.clock / perSecond, 0, false
	case "MS", "US", "FF1", "FF2", "FF3", "FF4", "FF5", "FF6":
		n = s.clock % perSecond / pow10(MaxPrecision-placesOf(code))
		return n, signed(n, placesOf(code)), true
	case "TZM":
		return abs(s.offset) / perMinute % 60, 2, true
	case "MM":
		return s.month, 2, false
	case "Q":
		return (s.month-1)/3 + 1, 0, false
	case "DD":
		return s.day, signed(s.day, 2), false
	case "W":
		return (s.day-1)/7 + 1, 0, false
	case "DDD":
		return s.dayOfYear, signed(s.dayOfYear, 3), false
	case "WW":
		n = (s.dayOfYear-1)/7 + 1
		return n, signed(n, 2), false
	case "D":
		return weekday(s.days) + 1, 0, false
	case "ID":
		return isoWeekday(s.days), 0, false
	case "IW":
		return dayField(Week, s.days), 2, false
	case "IDDD":
		return 7*(dayField(Week, s.days)-1) + isoWeekday(s.days), 3, false
	case "J":
		return s.days - julianDayZero, 0, false
	case "CC":
		return either(s.isInterval, s.year/100, ordinalOf(s.year, 100)), 2, false
	}
	year := either(s.isInterval, s.year, abs(signedYear(s.year)))
	if strings.HasPrefix(code, "I") {
		year = abs(dayField(ISOYear, s.days))
	}
	if len(code) >= 4 {
		return year, 4, false
	}
	n = year % pow10(len(code))
	return n, either(year < 0 && n == 0 && len(code) > 1, len(code)+1, len(code)), false
}

// placesOf returns the decimal places of MS, US or FF1 to FF6.
func placesOf(code string) int {
	switch code {
	case "MS":
		return 3
	case "US":
		return 6
	}
	return int(code[2] - '0')
}
