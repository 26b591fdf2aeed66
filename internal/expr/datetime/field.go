package datetime

import (
	"strings"

	"github.com/gyre-dataflow/gyre/internal/sqlstate"
)

// Field is a unit of time, or another part that extract can take.
type Field uint8

// The units come first, from the shortest to the longest.
const (
	Microsecond Field = iota + 1
	Millisecond
	Second
	Minute
	Hour
	Day
	Week
	Month
	Quarter
	Year
	Decade
	Century
	Millennium
	Timezone
	TimezoneHour
	TimezoneMinute
	DayOfWeek
	ISODayOfWeek
	DayOfYear
	ISOYear
	Julian
	Epoch
)

// fieldNames has each field's name, and then its other spellings.
var fieldNames = [...][]string{
	Microsecond:    {"microseconds", "us", "usec", "usecs", "usecond", "useconds"},
	Millisecond:    {"milliseconds", "ms", "msec", "msecs", "msecond", "mseconds"},
	Second:         {"second", "seconds", "s", "sec", "secs"},
	Minute:         {"minute", "minutes", "m", "min", "mins"},
	Hour:           {"hour", "hours", "h", "hr", "hrs"},
	Day:            {"day", "days", "d"},
	Week:           {"week", "weeks", "w"},
	Month:          {"month", "months", "mon", "mons"},
	Quarter:        {"quarter", "qtr"},
	Year:           {"year", "years", "y", "yr", "yrs"},
	Decade:         {"decade", "decades", "dec", "decs"},
	Century:        {"century", "centuries", "c", "cent"},
	Millennium:     {"millennium", "millennia", "mil", "mils"},
	Timezone:       {"timezone"},
	TimezoneHour:   {"timezone_hour"},
	TimezoneMinute: {"timezone_minute"},
	DayOfWeek:      {"dow"},
	ISODayOfWeek:   {"isodow"},
	DayOfYear:      {"doy"},
	ISOYear:        {"isoyear"},
	Julian:         {"julian", "j", "jd"},
	Epoch:          {"epoch"},
}

// fieldNamed returns 0 for an unknown name. As in PostgreSQL, only the first ten letters count.
func fieldNamed(name string) Field {
	const significant = 10
	name = name[:min(len(name), significant)]
	for f, spellings := range &fieldNames {
		for _, spelling := range spellings {
			if is(name, spelling[:min(len(spelling), significant)]) {
				return Field(f)
			}
		}
	}
	return 0
}

// ParseField reads the first argument of extract, date_part or date_trunc, in any case.
func ParseField(name string) (Field, error) {
	if f := fieldNamed(name); f != 0 {
		return f, nil
	}
	return 0, sqlstate.Errorf(sqlstate.InvalidParameterValue, `unit "%s" not recognized`, strings.Clone(name))
}

func (f Field) String() string {
	if f == 0 {
		return ""
	}
	return fieldNames[f][0]
}

func (f Field) unsupported(typ string) error {
	return sqlstate.Errorf(sqlstate.FeatureNotSupported, `unit "%s" not supported for type %s`, f, typ)
}

// micros returns the length of a unit up to Day.
func (f Field) micros() int64 { return unitLengths[f] }

// days returns the length of Day or Week.
func (f Field) days() int64 { return unitLengths[f] / perDay }

// months returns the length of a unit from Month on.
func (f Field) months() int64 { return unitLengths[f] }

var unitLengths = [...]int64{
	Microsecond: 1, Millisecond: perMillisecond, Second: perSecond, Minute: perMinute, Hour: perHour, Day: perDay, Week: 7 * perDay,
	Month: 1, Quarter: 3, Year: 12, Decade: 120, Century: 1200, Millennium: 12000,
}

// fields is a set.
type fields uint32

func (s fields) has(f Field) bool { return s>>f&1 != 0 }

const (
	clockFields fields = 1<<Microsecond | 1<<Millisecond | 1<<Second | 1<<Minute | 1<<Hour
	zoneFields  fields = 1<<Timezone | 1<<TimezoneHour | 1<<TimezoneMinute
	// Growing fields never come round again, so those of an infinity are infinite.
	growingFields fields = 1<<Year | 1<<Decade | 1<<Century | 1<<Millennium | 1<<ISOYear | 1<<Julian | 1<<Epoch
)
