package datetime

import "strconv"

// Append appends the date as in 1999-01-08, or 0044-03-15 BC.
func (d Date) Append(dst []byte) []byte {
	if !d.IsFinite() {
		return appendInfinity(dst, d < 0)
	}
	return appendEra(appendDate(dst, int64(d)), int64(d))
}

// Append appends the time as in 04:05:06.789.
func (t Time) Append(dst []byte) []byte { return appendClock(dst, uint64(t)) }

// Append appends the timestamp as in 1999-01-08 04:05:06.789.
func (t Timestamp) Append(dst []byte) []byte {
	if !t.IsFinite() {
		return appendInfinity(dst, t < 0)
	}
	days, clock := floorDiv(int64(t), perDay)
	return appendEra(appendClock(append(appendDate(dst, days), ' '), uint64(clock)), days)
}

// Append appends the zone's time and its offset, as in 1999-01-08 04:05:06.789+05:30.
func (t TimestampTZ) Append(dst []byte, z *Zone) []byte {
	if !t.IsFinite() {
		return appendInfinity(dst, t < 0)
	}
	offset := z.offsetAt(int64(t))
	days, clock := floorDiv(int64(t)+offset, perDay)
	return appendEra(appendOffset(appendClock(append(appendDate(dst, days), ' '), uint64(clock)), offset), days)
}

// Append appends the interval as in 1 year 2 mons -3 days +04:05:06.
func (iv Interval) Append(dst []byte) []byte {
	if !iv.IsFinite() {
		return appendInfinity(dst, iv.Micros < 0)
	}
	var previous int64 // This is the last part printed. A positive part after a negative one shows its sign.
	begin := func(n int64) {
		if previous != 0 {
			dst = append(dst, ' ')
		}
		if n < 0 || previous < 0 {
			dst = appendSign(dst, n)
		}
		previous = n
	}
	units := [...]string{" year", " mon", " day"}
	for i, n := range [...]int64{int64(iv.Months / 12), int64(iv.Months % 12), int64(iv.Days)} {
		if n == 0 {
			continue
		}
		begin(n)
		dst = append(strconv.AppendInt(dst, abs(n), 10), units[i]...)
		if n != 1 {
			dst = append(dst, 's')
		}
	}
	if iv.Micros != 0 || previous == 0 {
		begin(iv.Micros)
		dst = appendClock(dst, uint64(abs(iv.Micros)))
	}
	return dst
}

func (d Date) String() string      { return string(d.Append(nil)) }
func (t Time) String() string      { return string(t.Append(nil)) }
func (t Timestamp) String() string { return string(t.Append(nil)) }
func (iv Interval) String() string { return string(iv.Append(nil)) }

// String gives the time in UTC.
func (t TimestampTZ) String() string { return string(t.Append(nil, UTC)) }

func appendInfinity(dst []byte, negative bool) []byte {
	if negative {
		dst = append(dst, '-')
	}
	return append(dst, "infinity"...)
}

func appendSign(dst []byte, n int64) []byte {
	if n < 0 {
		return append(dst, '-')
	}
	return append(dst, '+')
}

// appendPadded appends at least so many digits, after a sign if n is negative.
func appendPadded(dst []byte, n int64, digits int) []byte {
	if n < 0 {
		dst, n = append(dst, '-'), -n
	}
	for rest := n / 10; digits > 1; rest, digits = rest/10, digits-1 {
		if rest == 0 {
			dst = append(dst, '0')
		}
	}
	return strconv.AppendInt(dst, n, 10)
}

// appendPair appends a separator and two digits.
func appendPair(dst []byte, separator byte, n int64) []byte {
	return append(dst, separator, byte('0'+n/10), byte('0'+n%10))
}

func appendDate(dst []byte, days int64) []byte {
	year, month, day := civil(days)
	return appendPair(appendPair(appendPadded(dst, abs(signedYear(year)), 4), '-', month), '-', day)
}

func appendEra(dst []byte, days int64) []byte {
	if days < dayOf(1, 1, 1) {
		return append(dst, " BC"...)
	}
	return dst
}

func appendClock(dst []byte, micros uint64) []byte {
	dst = appendPadded(dst, int64(micros/perHour), 2)
	dst = appendPair(appendPair(dst, ':', int64(micros/perMinute%60)), ':', int64(micros/perSecond%60))
	if fraction := micros % perSecond; fraction != 0 {
		dst = appendPadded(append(dst, '.'), int64(fraction), MaxPrecision)
		for dst[len(dst)-1] == '0' {
			dst = dst[:len(dst)-1]
		}
	}
	return dst
}

// appendOffset leaves out minutes and seconds that are not needed.
func appendOffset(dst []byte, offset int64) []byte {
	seconds := abs(offset) / perSecond
	dst = appendPadded(appendSign(dst, offset), seconds/3600, 2)
	if seconds%3600 != 0 {
		dst = appendPair(dst, ':', seconds/60%60)
	}
	if seconds%60 != 0 {
		dst = appendPair(dst, ':', seconds%60)
	}
	return dst
}
