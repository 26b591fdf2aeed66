package datetime

// Extract is extract(f FROM date). For date_part, cast to [Timestamp] first.
func (d Date) Extract(f Field) (Number, error) {
	switch {
	case (clockFields | zoneFields).has(f):
		return Number{}, f.unsupported("date")
	case !d.IsFinite():
		return infiniteField(growingFields.has(f), int(d>>31|1)), nil
	}
	return integer(dayField(f, int64(d))), nil
}

// Extract is extract(f FROM time), and date_part.
func (t Time) Extract(f Field) (Number, error) {
	switch {
	case clockFields.has(f):
		return clockField(f, int64(t)), nil
	case f == Epoch:
		return Number{0, int64(t), perSecond, 6}, nil
	}
	return Number{}, f.unsupported("time without time zone")
}

// Extract is extract(f FROM timestamp), and date_part.
func (t Timestamp) Extract(f Field) (Number, error) {
	switch {
	case !t.IsFinite():
	case zoneFields.has(f):
		return Number{}, f.unsupported("timestamp without time zone")
	case f >= Day && f < Julian:
		days, _ := floorDiv(int64(t), perDay)
		return integer(dayField(f, days)), nil
	}
	return TimestampTZ(t).Extract(f, UTC), nil
}

// Extract is extract(f FROM timestamptz), and date_part.
func (t TimestampTZ) Extract(f Field, z *Zone) Number {
	const unixZero = unixDayZero * perDay
	switch {
	case !t.IsFinite():
		return infiniteField(growingFields.has(f), infinity(t))
	case f == Epoch && t < AfterAll+unixZero:
		return Number{0, int64(t) - unixZero, perSecond, 6}
	case f == Epoch:
		return Number{-unixZero / perSecond, int64(t), perSecond, 6}
	}
	offset := z.offsetAt(int64(t))
	days, clock := floorDiv(int64(t)+offset, perDay)
	switch f {
	case Microsecond, Millisecond, Second, Minute, Hour:
		return clockField(f, clock)
	case Timezone:
		return integer(offset / perSecond)
	case TimezoneHour:
		return integer(offset / perHour)
	case TimezoneMinute:
		return integer(offset / perMinute % 60)
	case Julian:
		return Number{days - julianDayZero, clock, perDay, dayFractionScale(clock)}
	}
	return integer(dayField(f, days))
}

// dayFractionScale returns the places that numeric division gives to clock/perDay. They come in fours, and keep 16 digits.
func dayFractionScale(clock int64) int {
	scale := 28
	for ; clock >= 10000; clock /= 10000 {
		scale -= 4
	}
	if clock > perDay/100_000_000 {
		scale -= 4
	}
	return scale
}

// Extract is extract(f FROM interval). For date_part, see [Interval.EpochFloat].
func (iv Interval) Extract(f Field) (Number, error) {
	months := int64(iv.Months)
	switch {
	case f > Millennium && f != Epoch:
		return Number{}, f.unsupported("interval")
	case !iv.IsFinite():
		return infiniteField(growingFields.has(f) || f == Hour || f == Day, iv.infinity()), nil
	case clockFields.has(f):
		return clockField(f, iv.Micros), nil
	case f == Day || f == Week:
		return integer(int64(iv.Days) / f.days()), nil
	case f == Month:
		return integer(months % 12), nil
	case f == Quarter:
		return integer(months%12/3 + (months>>63 | 1)), nil
	case f == Epoch:
		return Number{months/12*secondsPerYear + (months%12*daysPerMonth+int64(iv.Days))*secondsPerDay, iv.Micros, perSecond, 6}, nil
	}
	return integer(months / f.months()), nil
}

const secondsPerYear = 365.25 * secondsPerDay

// EpochFloat is date_part('epoch', interval). PostgreSQL rounds after adding each part, so this
// can differ in its last bit from [Number.Float], which is date_part for every other field.
func (iv Interval) EpochFloat() float64 {
	if !iv.IsFinite() {
		return infiniteField(true, iv.infinity()).Float()
	}
	years, months, days := int64(iv.Months/12), int64(iv.Months%12), int64(iv.Days)
	return float64(iv.Micros)/perSecond + float64(years*secondsPerYear) + float64(months*daysPerMonth*secondsPerDay) + float64(days*secondsPerDay)
}

func clockField(f Field, micros int64) Number {
	switch f {
	case Hour:
		return integer(micros / perHour)
	case Minute:
		return integer(micros / perMinute % 60)
	case Second:
		return Number{micros / perSecond % 60, micros % perSecond, perSecond, 6}
	case Millisecond:
		return Number{micros / perSecond % 60 * 1000, micros % perSecond, perMillisecond, 3}
	}
	return integer(micros % perMinute)
}

func dayField(f Field, days int64) int64 {
	year, month, day := civil(days)
	switch f {
	case Year:
		return signedYear(year)
	case Month:
		return month
	case Day:
		return day
	case Quarter:
		return (month + 2) / 3
	case Decade:
		decade, _ := floorDiv(year, 10)
		return decade
	case Century:
		return ordinalOf(year, 100)
	case Millennium:
		return ordinalOf(year, 1000)
	case Week:
		_, week := isoWeek(days)
		return week
	case ISOYear:
		year, _ = isoWeek(days)
		return signedYear(year)
	case DayOfWeek:
		return weekday(days)
	case ISODayOfWeek:
		return isoWeekday(days)
	case DayOfYear:
		return days - dayOf(year, 1, 0)
	case Julian:
		return days - julianDayZero
	}
	return (days - unixDayZero) * secondsPerDay
}
