package datetime

// ParseDate reads a date, in any form that [Session.ParseTimestampTZ] takes, and drops any time and zone.
func (s Session) ParseDate(text string) (Date, error) {
	m, f := s.readMoment(text)
	switch {
	case f != noFault:
		return 0, f.explain("date", text)
	case m.infinite != 0:
		return Timestamp(m.infinite).Date(), nil
	case m.days < julianDayZero || m.days >= endOfDates:
		return 0, badValue.explain("date", text)
	}
	return Date(m.days), nil
}

// ParseTime reads a time of day, and drops any date and zone.
func (s Session) ParseTime(text string) (Time, error) {
	r := momentReader{Session: s, timeOnly: true}
	m, f := r.read(text)
	return Time(m.clock), f.explain("time", text)
}

// ParseTimestamp reads a timestamp, in any form that [Session.ParseTimestampTZ] takes, and drops any zone.
func (s Session) ParseTimestamp(text string) (Timestamp, error) {
	m, f := s.readMoment(text)
	m.zone, m.offset = nil, 0
	t, f := m.instant(f)
	return Timestamp(t), f.explain("timestamp", text)
}

// ParseTimestampTZ reads a date with an optional time and zone. The zone is otherwise the session's.
//
//	dates   1999-01-08   19990108   1/8/99   January 8, 1999   8-Jan-1999   1999.008   J2451187   today   0044-03-15 BC
//	times   04:05   T04:05:06.789   040506   4:05 PM
//	zones   Z   -08   +05:30   -0800   PST   America/New_York   UTC+3
//	alone   now   epoch   infinity   -infinity
//
// Numbers are month, day and year, unless the first has three digits or more. A year of one or two digits is from 1970 to 2069.
// A text has at most 25 such pieces, of 256 bytes together.
func (s Session) ParseTimestampTZ(text string) (TimestampTZ, error) {
	m, f := s.readMoment(text)
	t, f := m.instant(f)
	return TimestampTZ(t), f.explain("timestamp with time zone", text)
}

// A moment is what the text of a date, a time or a timestamp says.
type moment struct {
	// infinite is 0, BeforeAll or AfterAll.
	infinite    int64
	days, clock int64
	// If zone is nil, the text has the offset itself.
	zone   *Zone
	offset int64
}

// instant passes on an earlier fault.
func (m moment) instant(earlier fault) (int64, fault) {
	if earlier != noFault || m.infinite != 0 {
		return m.infinite, earlier
	}
	if m.zone == nil {
		m.zone = UTC
	}
	days, clock := floorDiv(m.clock-m.offset, perDay)
	t := m.zone.instant(m.days+days, clock)
	if !inRange(t) {
		return 0, badValue
	}
	return t, noFault
}

func (s Session) readMoment(text string) (moment, fault) {
	if m, ok := readISO(text, s.Zone); ok {
		return m, noFault
	}
	r := momentReader{Session: s}
	return r.read(text)
}

// readISO is a short cut for what programs write: 1999-01-08, and then perhaps 04:05:06.789 and an offset.
// It leaves every other text, and every error, to [momentReader].
func readISO(text string, zone *Zone) (_ moment, ok bool) {
	pair := func(i int) int64 {
		if !isDigit(text[i]) || !isDigit(text[i+1]) {
			return 1 << 20
		}
		return int64(text[i]-'0')*10 + int64(text[i+1]-'0')
	}
	if len(text) < 10 || text[4] != '-' || text[7] != '-' {
		return moment{}, false
	}
	year, month, day := 100*pair(0)+pair(2), pair(5), pair(8)
	if year == 0 || year > 9999 || !isDate(year, month, day) {
		return moment{}, false
	}
	m := moment{days: dayOf(year, month, day), zone: zone}
	if len(text) < 19 || text[10] != ' ' && text[10] != 'T' || text[13] != ':' || text[16] != ':' {
		return m, len(text) == 10
	}
	hour, minute, second, rest := pair(11), pair(14), pair(17), text[19:]
	m.clock = hour*perHour + minute*perMinute + second*perSecond
	if skip(&rest, '.') {
		for unit := int64(perSecond / 10); unit > 0 && startsWith(rest, isDigit); unit /= 10 {
			m.clock, rest = m.clock+int64(rest[0]-'0')*unit, rest[1:]
		}
	}
	ok = hour < 24 && minute < 60 && second < 60
	switch {
	case rest == "":
		return m, ok
	case len(rest) >= len("+00") && len(rest) <= len("+00:00") && isSign(rest[0]) && isDigit(rest[1]):
		offset, f := readOffset(rest[0], rest[1:])
		return moment{days: m.days, clock: m.clock, offset: offset}, ok && f == noFault
	}
	return moment{days: m.days, clock: m.clock}, ok && rest == "Z"
}
