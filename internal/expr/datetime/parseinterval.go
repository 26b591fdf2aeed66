package datetime

import (
	"cmp"
	"math"
	"strconv"
	"strings"
)

// ParseInterval reads an interval of a type that has a qualifier and a precision, and rounds it as [Interval.Round] does.
//
//	PostgreSQL   1 year 2 mons -3 days +04:05:06   @ 1.5 weeks 2 hrs ago   infinity
//	SQL          1-2   3 4:05:06   -1-2 +3 -4:05:06
//	ISO 8601     P1Y2M3DT4H5M6S   P0001-02-03T04:05:06
//
// A sign applies to its own field only. A last number with no unit has the qualifier's last field, or else is seconds.
func ParseInterval(text string, q Qualifier, precision int) (Interval, error) {
	var total tally
	f := total.readUnits(text, q)
	if f == badSyntax {
		total = tally{}
		f = total.readISO(text)
	}
	switch {
	case f != noFault:
		return Interval{}, f.explain("interval", text)
	case total.infinite != 0:
		return infiniteInterval(total.infinite)
	}
	months := total.small(12*total.years + total.months)
	if total.overflowed {
		return Interval{}, outOfRange("interval")
	}
	return Interval{int32(months), int32(total.days), total.micros}.Round(q, precision)
}

// A tally adds up the fields of an interval's text.
type tally struct {
	checked
	years, months, days, micros int64
	infinite                    int
}

// An amount is a number of some unit. Its two parts have the same sign.
type amount struct {
	whole    int64
	fraction float64
}

// include adds an amount. A fraction of a year or more is rounded to months, and any other spills down to days and time.
func (t *tally) include(a amount, unit Field) {
	switch {
	case unit >= Year:
		years := unit.months() / 12
		t.years = t.small(t.years + t.small(a.whole)*years)
		t.months = t.small(t.months + int64(math.RoundToEven(a.fraction*float64(years)*12)))
	case unit == Month:
		t.months = t.small(t.months + t.small(a.whole))
		t.spillDays(float64(a.fraction * daysPerMonth))
	case unit >= Day:
		t.days = t.small(t.days + t.small(t.small(a.whole)*unit.days()))
		t.spillDays(float64(a.fraction * float64(unit.days())))
	default:
		t.micros = t.add(t.micros, t.mul(a.whole, unit.micros()))
		t.spillMicros(float64(a.fraction * float64(unit.micros())))
	}
}

func (t *tally) spillDays(days float64) {
	whole, fraction := math.Modf(days)
	t.days = t.small(t.days + int64(whole))
	t.spillMicros(float64(fraction * perDay))
}

// spillMicros rounds halves towards zero.
func (t *tally) spillMicros(micros float64) {
	whole, fraction := math.Modf(micros)
	t.micros = t.add(t.micros, int64(whole+math.RoundToEven(fraction)))
}

// status returns the fault of a text that is well formed so far.
func (t *tally) status() fault {
	if t.overflowed {
		return badIntervalField
	}
	return noFault
}

// readUnits reads PostgreSQL's and SQL's forms. It goes from right to left, since what follows a number gives its unit.
func (t *tally) readUnits(text string, q Qualifier) fault {
	all, n := tokenize(text)
	tokens, unit := all[:n], cmp.Or(q.To, Second)
	if n == 1 && tokens[0].kind == wordToken && is(tokens[0].text, "infinity") {
		t.infinite = int(tokens[0].signum())
		return noFault
	}
	ago := n > 0 && tokens[n-1].sign == 0 && is(tokens[n-1].text, "ago")
	if ago {
		tokens, unit = tokens[:n-1], 0
	}
	var seen fields
	labelled := false // This is set between a unit and its number.
	for i := len(tokens) - 1; i >= 0; i-- {
		token := tokens[i]
		if token.kind == wordToken {
			unit = fieldNamed(token.text)
			if labelled || token.sign != 0 || unit == 0 {
				return badSyntax
			}
			labelled = true
			continue
		}
		given, f := t.readQuantity(token, unit, q)
		if f = cmp.Or(f, t.status()); f != noFault {
			return f
		}
		if seen&given != 0 {
			return badSyntax
		}
		seen, labelled = seen|given, false
		if given.has(Hour) {
			unit = Day
		} else if given.has(Month) {
			unit = Month
		}
	}
	if labelled || seen == 0 {
		return badSyntax
	}
	if ago {
		t.years, t.months, t.days, t.micros = t.small(-t.years), t.small(-t.months), t.small(-t.days), t.sub(0, t.micros)
	}
	return t.status()
}

func (t token) signum() int64 {
	if t.sign == '-' {
		return -1
	}
	return 1
}

// readQuantity adds a number, a time such as 4:05:06 or years and months such as 1-2, and returns the fields that it gives.
func (t *tally) readQuantity(token token, unit Field, q Qualifier) (fields, fault) {
	if startsWithAny(after(token.text, isDigit, ""), ":") {
		return clockFields, t.readTime(token, q == Qualifier{Minute, Second})
	}
	digits, rest := span(token.text, isDigit)
	magnitude, err := strconv.ParseUint(cmp.Or(digits, "0"), 10, 64)
	a := amount{whole: int64(magnitude) * token.signum()}
	if err != nil || a.whole != 0 && (a.whole < 0) != (token.sign == '-') {
		return 0, badIntervalField
	}
	if skip(&rest, '-') {
		sign, unsigned := cutSign(rest)
		months, extra := cutNumber(unsigned)
		switch {
		case months >= 12 || sign*months < 0:
			return 0, badIntervalField
		case extra != "" || rest == "-":
			return 0, badSyntax
		}
		a.whole, unit, rest = t.add(t.mul(a.whole, 12), months*token.signum()), Month, ""
	}
	fraction, ok := readFraction(rest)
	if !ok || unit == 0 || unit == Quarter || unit > Millennium {
		return 0, badSyntax
	}
	a.fraction = fraction * float64(token.signum())
	t.include(a, unit)
	if unit == Second && fraction != 0 {
		return 1<<Second | 1<<Millisecond | 1<<Microsecond, noFault
	}
	return 1 << unit, noFault
}

func (t *tally) readTime(token token, minutesFirst bool) fault {
	var c checked
	clock, f := readClock(token.text, minutesFirst)
	// As in PostgreSQL, this replaces any hours that a fraction further right has spilt.
	t.micros = clock.micros(&c) * token.signum()
	switch {
	case f == noFault && !c.overflowed:
		return noFault
	case f == badSyntax || token.sign != 0:
		return badSyntax
	}
	return badIntervalField
}

// An isoHalf describes the part of an ISO 8601 duration before or after its T.
type isoHalf struct {
	designators string
	// units has the unit of each designator. The alternative forms have the first three in order.
	units        [4]Field
	separator    byte
	packedDigits int
}

func (t *tally) readISO(text string) fault {
	if !skip(&text, 'P') || text == "" {
		return badSyntax
	}
	half := isoHalf{"YMDW", [4]Field{Year, Month, Day, Week}, '-', len("YYYYMMDD")}
	for more := true; more; {
		var piece string
		piece, text, more = strings.Cut(text, "T")
		if f := t.readISOHalf(piece, half); f != noFault {
			return f
		}
		half = isoHalf{"HMS", [4]Field{Hour, Minute, Second}, ':', len("HHMMSS")}
	}
	return noFault
}

func (t *tally) readISOHalf(text string, half isoHalf) fault {
	designated, position := false, 0
	for text != "" {
		a, rest, f := cutISOAmount(text)
		digits, _ := span(strings.TrimPrefix(text, "-"), isDigit)
		switch {
		case f != noFault:
			return f
		case position == 0 && startsWithAny(rest, half.designators):
			t.include(a, half.units[strings.IndexByte(half.designators, rest[0])])
			designated, rest = true, rest[1:]
		case designated:
			return badSyntax
		case position == 0 && rest == "" && len(digits) == half.packedDigits:
			t.includePacked(a, half)
		case rest == "" || position < 2 && skip(&rest, half.separator):
			t.include(a, half.units[position])
			position++
			if rest == "" && text[len(text)-1] == half.separator {
				return cmp.Or(t.status(), badSyntax)
			}
		default:
			return badSyntax
		}
		if t.overflowed {
			return badIntervalField
		}
		text = rest
	}
	return noFault
}

func (t *tally) includePacked(a amount, half isoHalf) {
	t.include(amount{whole: a.whole / 10000}, half.units[0])
	t.include(amount{whole: a.whole / 100 % 100}, half.units[1])
	t.include(amount{whole: a.whole % 100}, half.units[2])
	if half.units[2] == Day {
		t.include(amount{fraction: a.fraction}, Day)
	} else {
		t.include(amount{fraction: a.fraction}, Microsecond) // PostgreSQL does not take this for a fraction of a second.
	}
}

// cutISOAmount reads a decimal number, which may have an exponent.
func cutISOAmount(text string) (_ amount, rest string, _ fault) {
	rest = after(strings.TrimPrefix(text, "-"), isDigit, ".")
	if startsWithAny(rest, "eE") {
		_, exponent := cutSign(rest[1:])
		rest = after(exponent, isDigit, "")
	}
	x, err := strconv.ParseFloat(text[:len(text)-len(rest)], 64)
	switch {
	case err != nil:
		return amount{}, "", badSyntax
	case math.Abs(x) > 1e15:
		return amount{}, "", badIntervalField
	}
	whole, fraction := math.Modf(x)
	return amount{int64(whole), fraction}, rest, noFault
}
