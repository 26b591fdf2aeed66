package graphio

import (
	"fmt"
	"math"
	"math/big"
	"strings"
	"time"

	"github.com/gyre-dataflow/gyre/internal/lazyregexp"
)

// Times says how times are read. The zero value takes a number as it is, and a date as Unix seconds.
type Times struct {
	// Format, unless it is empty, is the form of every time, written as for strptime: %d/%m/%Y %H:%M, say.
	Format string
	// Unit is what a number counts, since 1970, and what a date is converted to. Zero says that it is not known, and a date then gives seconds.
	Unit time.Duration
	// Clocked says that times will be compared with a duration in seconds. Unless Unit is set, a number that cannot be Unix seconds is then refused.
	Clocked bool
	// NotAfter, unless it is nil, returns the latest time that is allowed, and must never go back. It applies to dates, and with Unit or Clocked to numbers.
	NotAfter func() time.Time
}

// decimal bounds its parts, so that exact arithmetic on any match is cheap.
var decimal = lazyregexp.New(`^[-+]?(\d{1,64}\.?\d{0,64}|\.\d{1,64})([eE][-+]?\d{1,3})?$`)

// isoLayouts are the forms of ISO 8601 that have a calendar date. Parsing accepts a
// fraction after the seconds without being told.
var isoLayouts = func() []string {
	layouts := []string{time.DateOnly}
	for _, local := range []string{"2006-01-02T15:04:05", "2006-01-02T15:04", "20060102T150405", "20060102T1504"} {
		for _, zone := range []string{"Z07:00", "", "Z0700", "Z07"} {
			layouts = append(layouts, local+zone)
		}
	}
	return layouts
}()

// parseTime reads a number or a date, rounded up.
func parseTime(field []byte, sep separator) (int64, error) {
	if n, ok := parseCanonical(field); ok && n >= 0 {
		return n, nil
	}
	if number := withDecimalPoint(field, sep, nil); decimal.Match(number) {
		return parseDecimalTime(number)
	}
	return parseDate(field)
}

// parseDecimalTime is exact, where a float64 would lose the fraction of a large time.
func parseDecimalTime(field []byte) (int64, error) {
	t, ok := new(big.Rat).SetString(string(field))
	if !ok || t.Sign() < 0 || t.Cmp(big.NewRat(math.MaxInt64, 1)) > 0 {
		return 0, fmt.Errorf("the time %s is not between 0 and %d", excerpt(field), int64(math.MaxInt64))
	}
	whole := new(big.Int).Quo(t.Num(), t.Denom()).Int64()
	if !t.IsInt() {
		whole++
	}
	return whole, nil
}

func parseDate(field []byte) (int64, error) {
	text := strings.ToUpper(strings.Replace(string(field), " ", "T", 1))
	for _, layout := range isoLayouts {
		t, err := time.Parse(layout, text)
		if err != nil {
			continue
		}
		if t.Unix() < 0 {
			return 0, fmt.Errorf("the time %s is before 1970", excerpt(field))
		}
		return t.Add(time.Second - time.Nanosecond).Unix(), nil
	}
	return 0, fmt.Errorf("the time %s is neither a number nor an ISO 8601 date, such as 2024-03-01T12:00:00Z", excerpt(field))
}

// isDateAndClock reports whether two fields look like 2024-03-01 and 12:00.
func isDateAndClock(date, clock []byte) bool {
	return len(date) == len(time.DateOnly) && date[4] == '-' && date[7] == '-' && len(clock) >= len("15:04") && clock[2] == ':'
}
