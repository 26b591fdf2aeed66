package datetime

import (
	"math"
	"strconv"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // Zones must work on a machine that has no database of them.
)

const maxZoneName = 255

// LoadZone reads a value of the setting TimeZone: a name from the IANA database in any case,
// a number of hours east, or a POSIX zone such as UTC+3, whose offset is west.
func LoadZone(name string) (*Zone, error) {
	if hours, err := strconv.ParseFloat(name, 64); err == nil && math.Abs(hours) < 7*24 {
		return FixedZone(Interval{Micros: int64(hours*3600) * perSecond})
	}
	z, f := findZone(name)
	return z, f.explain("", name)
}

// ZoneNamed reads the zone of AT TIME ZONE, date_trunc or date_add: an abbreviation, a name from
// the IANA database or a POSIX zone. A bare offset is a POSIX zone, so '+05:30' is west.
func (s Session) ZoneNamed(name string) (*Zone, error) {
	if z := s.Zone.abbreviated(name); z != nil {
		return z, nil
	}
	z, f := findZone(name)
	return z, f.explain("", name)
}

// OffsetOrZoneNamed reads the zone of make_timestamptz, where '+05:30' is east.
func (s Session) OffsetOrZoneNamed(name string) (*Zone, error) {
	if name != "" && isSign(name[0]) {
		switch offset, f := readOffset(name[0], name[1:]); f {
		case noFault:
			return FixedZone(Interval{Micros: offset})
		case badOffset:
			return nil, unknownZone.explain("", name)
		}
	}
	if name != "" && isDigit(name[0]) {
		return nil, unknownZone.explain("", name)
	}
	return s.ZoneNamed(name)
}

// places maps the names of zones that have been loaded, in lower case, to *Zone. It has only names in the database, so it is bounded.
var places sync.Map

func findZone(name string) (*Zone, fault) {
	if len(name) > maxZoneName {
		return nil, unknownZone
	}
	lower := strings.Map(func(r rune) rune { return rune(toLower(byte(min(r, 0x7F)))) }, strings.Clone(name))
	if z, ok := places.Load(lower); ok {
		return z.(*Zone), noFault
	}
	if z := loadPlace(lower); z != nil {
		stored, _ := places.LoadOrStore(lower, z)
		return stored.(*Zone), noFault
	}
	return posixZone(strings.ToUpper(strings.Clone(name)))
}

func loadPlace(lower string) *Zone {
	if lower == "" || lower == "local" || strings.Contains(lower, "//") || strings.ContainsAny(lower, `.\:`) {
		return nil // Package time would give the machine's zone, or take it for a path.
	}
	for _, name := range []string{capitalized(lower), strings.ToUpper(lower)} {
		rules, err := time.LoadLocation(name)
		if err != nil {
			continue
		}
		first := goTime(firstTimestamp).In(rules)
		if _, end := first.ZoneBounds(); !end.IsZero() {
			return &Zone{name: name, rules: rules}
		}
		abbreviation, seconds := first.Zone()
		return &Zone{name: name, offset: int64(seconds) * perSecond, abbreviation: abbreviation}
	}
	return nil
}

// oddWords are those in the names of zones that do not have just a capital first letter.
const oddWords = "ACT au BajaNorte BajaSur ComodRivadavia DeNoronha DumontDUrville EasterIsland es GB GMT IN LHI McMurdo NSW of UCT US UTC"

// capitalized spells a name as the database does. Package time needs that, and has no list of names to search.
func capitalized(lower string) string {
	var name []byte
	for lower != "" {
		word, rest := span(lower, isLetter)
		if word == "" {
			name, lower = append(name, lower[0]), lower[1:]
			continue
		}
		spelling := strings.ToUpper(word[:1]) + word[1:]
		for odd := range strings.FieldsSeq(oddWords) {
			if strings.EqualFold(odd, word) {
				spelling = odd
			}
		}
		name, lower = append(name, spelling...), rest
	}
	return string(name)
}

// posixZone reads an abbreviation, which may be empty or in angle brackets, and then hours[:minutes[:seconds]] west.
func posixZone(name string) (*Zone, fault) {
	inAbbreviation := func(c byte) bool { return !isDigit(c) && !isSign(c) && c != ',' }
	abbreviation, rest := span(name, inAbbreviation)
	if strings.HasPrefix(name, "<") {
		abbreviation, rest, _ = strings.Cut(name[1:], ">")
	}
	sign, rest := cutSign(rest)
	var west int64
	for i, most := range [...]int64{7*24 - 1, 59, 60} {
		if i > 0 && !skip(&rest, ':') {
			break
		}
		digits, after := span(rest, isDigit)
		if digits == "" || valueOf(digits) > most {
			return nil, unknownZone
		}
		west, rest = west+valueOf(digits)*(Hour-Field(i)).micros(), after
	}
	switch {
	case rest == "":
		return &Zone{name: name, offset: -sign * west, abbreviation: abbreviation}, noFault
	case inAbbreviation(rest[0]):
		return nil, unsupportedZone
	}
	return nil, unknownZone
}
