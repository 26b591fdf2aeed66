package datetime

import (
	"cmp"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/gyre-dataflow/gyre/internal/sqlstate"
)

// ParseDate is to_date.
func (p *Pattern) ParseDate(text string, s Session) (Date, error) {
	m, _, err := p.read(text, s)
	if err != nil {
		return 0, err
	}
	return toDate(m.days)
}

// ParseTimestampTZ is to_timestamp. What the pattern or the text lacks is taken from 0001-01-01 00:00 BC in the session's zone.
func (p *Pattern) ParseTimestampTZ(text string, s Session) (TimestampTZ, error) {
	m, precision, err := p.read(text, s)
	if err != nil {
		return 0, err
	}
	t, f := m.instant(noFault)
	return TimestampTZ(t).Round(precision), f.explain("timestamp", text)
}

// A slot holds what one or more codes have read. Codes that share a slot must agree, unless the first read 0.
type slot uint8

const (
	yearSlot slot = iota
	monthSlot
	daySlot
	dayOfYearSlot
	julianSlot
	weekdaySlot
	bcSlot
	pmSlot
	hourSlot
	minuteSlot
	secondSlot
	secondOfDaySlot
	milliSlot
	microSlot
	offsetHourSlot
	offsetMinuteSlot
	ignoredSlot
)

// patternReader matches a text with a pattern. Its methods take the text and return the rest.
type patternReader struct {
	Session
	values [ignoredSlot + 1]int64
	// Until FX makes the match exact, spaces may surround any field, and the pattern's separators are optional.
	exact bool
	// surplus is how many more characters than the pattern has have been skipped since the last field.
	surplus     int
	twelveHours bool
	precision   int
	// offsetSign is 0 unless the text has an offset.
	offsetSign int64
	zone       *Zone
	err        error
}

func (p *Pattern) read(text string, s Session) (_ moment, precision int, _ error) {
	r := patternReader{Session: s, precision: MaxPrecision}
	rest := text
	for i := 0; i < len(p.items) && rest != "" && r.err == nil; i++ {
		it := &p.items[i]
		if it.code != "FX" && (it.code != "" || i == 0) {
			rest = r.skipSpaces(rest)
		}
		if it.code == "" {
			rest = r.skipCharacter(rest, it)
			continue
		}
		afterMinus := r.surplus > 0 && strings.HasSuffix(text[:len(text)-len(rest)], "-")
		rest = r.readField(rest, it, p.isDelimited(i), afterMinus)
		r.surplus = 0
		rest = r.skipSpaces(rest)
	}
	if r.err != nil {
		return moment{}, 0, r.err
	}
	m, f := r.finish()
	return m, r.precision, f.explain("timestamp", text)
}

// isDelimited reports whether an item's number may have any length, because no digit can follow it.
func (p *Pattern) isDelimited(i int) bool {
	if it := &p.items[i]; it.trimmed || it.ordinal != "" || i == len(p.items)-1 {
		return true
	}
	next := &p.items[i+1]
	return !next.isNumeric() && !isDigit(next.text[0])
}

func (r *patternReader) fail(code sqlstate.Code, format string, it *item) {
	if r.err == nil {
		r.err = sqlstate.Errorf(code, format, strings.Clone(it.text))
	}
}

func (r *patternReader) skipSpaces(text string) string {
	if r.exact {
		return text
	}
	spaces, rest := span(text, isSpace)
	r.surplus += len(spaces)
	return rest
}

// skipCharacter passes a character of the text for one of the pattern. They need not be the same.
func (r *patternReader) skipCharacter(text string, it *item) string {
	isSeparator := func(c byte) bool { return isSpace(c) || isPunctuation(c) }
	switch separator := !it.quoted && isSeparator(it.text[0]); {
	case r.exact || separator && startsWith(text, isSeparator) || !separator && r.surplus <= 0:
		return dropCharacter(text)
	default:
		r.surplus--
		return text
	}
}

func dropCharacter(text string) string {
	_, size := utf8.DecodeRuneInString(text)
	return text[size:]
}

func (r *patternReader) set(s slot, n int64, it *item) {
	if old := r.values[s]; old != 0 && old != n && s != ignoredSlot {
		r.fail(sqlstate.InvalidDatetimeFormat, `conflicting values for "%s" field in formatting string`, it)
	}
	r.values[s] = n
}

// readField is told if a separator has just taken a '-', which may be an offset's sign.
func (r *patternReader) readField(text string, it *item, delimited, afterMinus bool) string {
	switch it.code {
	case "FX":
		r.exact = true
		return text
	case "A.D.", "B.C.":
		return r.readName(text, it, bcSlot, 0, 1, func(i int64) string { return either(i == 0, "A.D.", "B.C.") })
	case "AD", "BC":
		return r.readName(text, it, bcSlot, 0, 1, func(i int64) string { return either(i == 0, "AD", "BC") })
	case "A.M.", "P.M.":
		r.twelveHours = true
		return r.readName(text, it, pmSlot, 0, 1, func(i int64) string { return either(i == 0, "A.M.", "P.M.") })
	case "AM", "PM":
		r.twelveHours = true
		return r.readName(text, it, pmSlot, 0, 1, func(i int64) string { return either(i == 0, "AM", "PM") })
	case "MONTH":
		return r.readName(text, it, monthSlot, 1, 12, monthName)
	case "MON":
		return r.readName(text, it, monthSlot, 1, 12, func(i int64) string { return monthName(i)[:3] })
	case "DAY":
		return r.readName(text, it, weekdaySlot, 1, 7, func(i int64) string { return weekdayName(i - 1) })
	case "DY":
		return r.readName(text, it, weekdaySlot, 1, 7, func(i int64) string { return weekdayName(i - 1)[:3] })
	case "TZ", "OF", "TZH":
		return r.readZone(text, it, delimited, afterMinus)
	}
	text = r.readNumeric(text, it, delimited)
	if it.ordinal != "" {
		text = dropCharacter(dropCharacter(text))
	}
	return text
}

func (r *patternReader) readName(text string, it *item, s slot, first, last int64, name func(int64) string) string {
	for i := first; i <= last; i++ {
		if name := name(i); is(text[:min(len(text), len(name))], name) {
			r.set(s, i, it)
			return text[len(name):]
		}
	}
	r.fail(sqlstate.InvalidDatetimeFormat, `invalid value for "%s"`, it)
	return text
}

func (r *patternReader) readZone(text string, it *item, delimited, afterMinus bool) string {
	if it.code == "TZ" {
		word, _ := span(text[:min(len(text), maxAbbreviation)], isLetter)
		for ; word != ""; word = word[:len(word)-1] {
			if z := r.Zone.abbreviated(word); z != nil {
				r.zone, r.offsetSign = z, 0
				return text[len(word):]
			}
		}
	}
	r.offsetSign = either[int64](afterMinus, -1, 1)
	if startsWithAny(text, "+- ") {
		r.offsetSign, text = either[int64](text[0] == '-', -1, 1), text[1:]
	}
	hours, text := r.cutInteger(text, it, 2, delimited)
	r.set(offsetHourSlot, hours, it)
	if it.code == "TZH" || !skip(&text, ':') {
		return text
	}
	minutes, text := r.cutInteger(text, it, 2, delimited)
	r.set(offsetMinuteSlot, minutes, it)
	return text
}

func (r *patternReader) readNumeric(text string, it *item, delimited bool) string {
	s, width := ignoredSlot, len(it.code)
	switch it.code {
	case "YYYY", "YYY", "YY", "Y":
		s = yearSlot
	case "MM":
		s = monthSlot
	case "DD":
		s = daySlot
	case "DDD":
		s = dayOfYearSlot
	case "J":
		s = julianSlot
	case "D":
		s = weekdaySlot
	case "HH", "HH12", "HH24":
		s, width, r.twelveHours = hourSlot, 2, r.twelveHours || it.code != "HH24"
	case "MI":
		s = minuteSlot
	case "SS":
		s = secondSlot
	case "SSSS", "SSSSS":
		s = secondOfDaySlot
	case "MS":
		s, width = milliSlot, 3
	case "US":
		s, width = microSlot, 6
	case "FF1", "FF2", "FF3", "FF4", "FF5", "FF6":
		s, width, r.precision = microSlot, placesOf(it.code), placesOf(it.code)
	case "TZM":
		s, width, r.offsetSign = offsetMinuteSlot, 2, cmp.Or(r.offsetSign, 1)
	case "Q":
	default:
		r.fail(sqlstate.FeatureNotSupported, `pattern "%s" is not supported in to_date and to_timestamp`, it)
	}
	n, rest := r.cutInteger(text, it, width, delimited)
	r.set(s, n, it)
	switch length := len(text) - len(rest); {
	case s == yearSlot && width < 4 && length < 4:
		r.values[s] = nearYear(n)
	case s == milliSlot:
		r.values[s] *= pow10(3 - length)
	case s == microSlot:
		r.values[s] *= pow10(6 - length)
	}
	return rest
}

// cutInteger reads exactly width characters, unless the number is delimited.
func (r *patternReader) cutInteger(text string, it *item, width int, delimited bool) (n int64, rest string) {
	text = after(text, isSpace, "")
	field := text
	if !delimited {
		field = text[:min(width, len(text))]
	}
	sign, unsigned := cutSign(field)
	n, rest = cutNumber(unsigned)
	switch {
	case !delimited && len(field) < width:
		r.fail(sqlstate.InvalidDatetimeFormat, `source string too short for "%s" formatting field`, it)
	case rest == unsigned || !delimited && rest != "":
		r.fail(sqlstate.InvalidDatetimeFormat, `invalid value for "%s"`, it)
	case n > math.MaxInt32:
		r.fail(sqlstate.DatetimeFieldOverflow, `value for "%s" in source string is out of range`, it)
	}
	return sign * n, text[len(field)-len(rest):]
}

func (r *patternReader) finish() (moment, fault) {
	v := &r.values
	clock := reading{
		cmp.Or(v[hourSlot], v[secondOfDaySlot]/3600), cmp.Or(v[minuteSlot], v[secondOfDaySlot]/60%60),
		cmp.Or(v[secondSlot], v[secondOfDaySlot]%60), v[milliSlot]*perMillisecond + v[microSlot],
	}
	if r.twelveHours {
		if clock.hour < 1 || clock.hour > 12 {
			return moment{}, badSyntax
		}
		clock.hour = clock.hour%12 + 12*v[pmSlot]
	}
	days, f := r.date()
	m := moment{days: days, clock: clock.micros(new(checked)), zone: cmp.Or(r.zone, r.Zone)}
	switch {
	case f != noFault:
		return moment{}, f
	case uint64(clock.hour) >= 24 || uint64(clock.minute) >= 60 || uint64(clock.second) >= 60 || uint64(clock.micro) >= perSecond:
		return moment{}, badField
	case r.offsetSign == 0:
		return m, noFault
	case uint64(v[offsetHourSlot]) >= maxOffset/perHour || uint64(v[offsetMinuteSlot]) >= 60:
		return moment{}, badOffset
	}
	m.zone, m.offset = nil, r.offsetSign*(v[offsetHourSlot]*perHour+v[offsetMinuteSlot]*perMinute)
	return m, noFault
}

// date takes a 0 for a part that is missing. Without a year, a day past the end of its month runs on into the next.
func (r *patternReader) date() (days int64, _ fault) {
	v := &r.values
	year, month, day := either(v[bcSlot] == 1, -v[yearSlot], v[yearSlot]), int64(0), int64(0)
	if year < 0 {
		year++
	}
	if v[julianSlot] != 0 {
		year, month, day = civil(v[julianSlot] + julianDayZero)
	}
	hasYear := v[yearSlot] != 0 || v[julianSlot] != 0
	month, day = cmp.Or(v[monthSlot], month, 1), cmp.Or(v[daySlot], day, 1)
	if n := v[dayOfYearSlot]; n != 0 && (month <= 1 || day <= 1) {
		if year == 0 && v[bcSlot] == 0 {
			return 0, badSyntax
		}
		inYear, itsMonth, itsDay := civil(dayOf(year, 1, n))
		if inYear != year {
			return 0, badField
		}
		month, day = either(month <= 1, itsMonth, month), either(day <= 1, itsDay, day)
	}
	if month < 1 || month > 12 || day < 1 || day > either(hasYear, daysIn(year, month), 31) {
		return 0, badField
	}
	return dayOf(year, month, day), noFault
}
