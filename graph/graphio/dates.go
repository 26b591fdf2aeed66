package graphio

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ncruces/go-strftime"

	"github.com/gyre-dataflow/gyre/internal/lazyregexp"
)

const monthName = `(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}`

var (
	// dateLike matches the start of a date in any usual form, whether or not that has one meaning, and isoLike one that opens with its year.
	dateLike = lazyregexp.New(`(?i)^(\d{1,4}[-/]\d\d?[-/]\d{1,4}|\d{4}\.\d\d?\.\d\d?|\d\d?\.\d\d?\.(\d{4}|\d\d)|([a-z]{3,9},? )?(\d\d?[ /-]` +
		monthName + `[ /-]\d{2,4}|` + monthName + ` +\d\d?,?( \d{4})?))($|[ T:,])`)
	isoLike = lazyregexp.New(`^\d{4}-\d\d-\d\d`)
	month   = lazyregexp.New(`(?i)^` + monthName + `$`)
	// clockSuffix matches a word that may follow the time of day.
	clockSuffix = lazyregexp.New(`(?i)^(am|pm|utc|gmt|[-+]\d\d:?\d\d)$`)
)

// dateLayouts are the forms that have one meaning: the year comes first, or the month is a word and the year has four digits.
// Parsing takes names in any case, and a fraction after the seconds.
var dateLayouts = sync.OnceValue(func() (layouts []string) {
	zones := []string{"", "Z07:00", "Z0700", "Z07", " Z07:00", " Z0700", " UTC", " GMT"}
	add := func(dates, clocks []string) {
		for _, date := range dates {
			layouts = append(layouts, date)
			for _, clock := range clocks {
				for _, zone := range zones {
					layouts = append(layouts, date+clock+zone)
				}
			}
		}
	}
	clocks := []string{" 15:04:05", " 15:04", " 3:04:05 PM", " 3:04 PM"}
	add([]string{"2006-1-2"}, append([]string{"T15:04:05", "T15:04"}, clocks...))
	add([]string{"20060102T150405", "20060102T1504", "20060102 150405", "20060102 1504"}, []string{""})
	add([]string{"2006/1/2", "2006.1.2", "2 Jan 2006", "2 January 2006", "2-Jan-2006", "Jan 2, 2006", "Jan 2 2006", "January 2, 2006", "Mon, 2 Jan 2006"}, clocks)
	return append(layouts, time.ANSIC, time.RubyDate, "Mon Jan _2 15:04:05 UTC 2006", "2/Jan/2006:15:04:05 -0700")
})

// parseDate takes a date to be in UTC unless it has an offset, so that no result depends on the machine's zone.
func (p *timeParser) parseDate(cell []byte) (time.Time, error) {
	const longest = 64
	if p.Format != "" {
		return p.parseFormatted(cell)
	}
	if p.layout != "" {
		if t, err := time.ParseInLocation(p.layout, string(cell), time.UTC); err == nil {
			return t, nil
		}
	}
	if len(cell) <= longest && count(cell, isDigit) >= len("12006") {
		text := strings.ToUpper(string(cell))
		for _, layout := range dateLayouts() {
			if t, err := time.ParseInLocation(layout, text, time.UTC); err == nil {
				p.layout = layout
				return t, nil
			}
		}
	}
	if dateLike.Match(cell) && !isoLike.Match(cell) {
		return time.Time{}, fmt.Errorf("the time %s does not have one plain meaning; pass --time-format, such as '%%d/%%m/%%Y %%H:%%M' or '%%m/%%d/%%y'", excerpt(cell))
	}
	return time.Time{}, fmt.Errorf("the time %s is neither a number nor a date such as 2024-03-01T12:00:00Z; mend it, or pass --time-format", excerpt(cell))
}

func (p *timeParser) parseFormatted(cell []byte) (time.Time, error) {
	t, err := strftime.Parse(p.Format, string(cell))
	_, isMismatch := errors.AsType[*time.ParseError](err)
	switch zone, _ := t.Zone(); {
	case isMismatch:
		return t, fmt.Errorf("the time %s is not a date of the form %q, which --time-format gives", excerpt(cell), p.Format)
	case err != nil:
		return t, unclearf("--time-format %q: %w", p.Format, err)
	case strings.Contains(p.Format, "%Z") && zone != "UTC" && zone != "GMT":
		return t, fmt.Errorf("the zone of %s is a name, which may stand for several offsets", excerpt(cell))
	}
	return t, nil
}

// join mends a time in some column that blanks have cut into words, if the row then still has the width that it needs.
func (t *Times) join(cells [][]byte, sep separator, column, needed int) [][]byte {
	if sep != blanks || column == absent || len(cells) <= max(column+1, needed) {
		return cells
	}
	words := min(t.countWords(cells[column:]), len(cells)-column, len(cells)-needed+1)
	if words <= 1 {
		return cells
	}
	return slices.Replace(cells, column, column+words, bytes.Join(cells[column:column+words], []byte(" ")))
}

// countWords returns how many of two or more words make up the time that opens them.
func (t *Times) countWords(words [][]byte) int {
	first, n := words[0], 1
	switch {
	case len(first) == 0 || bytes.IndexByte(first, ' ') >= 0: // It was in quotes.
		return 1
	case t.Format != "":
		return len(strings.Fields(t.Format))
	case len(first) <= 2 && len(words[1]) >= len("Jan") && !isDigit(words[1][0]) && month.Match(words[1]) && len(cellAt(words, 2)) == len("2006"):
		n = 3
	case isInteger(first):
		return 1
	case !isDigit(first[0]) && month.Match(first):
		n = 3
	}
	if clock := cellAt(words, n); len(clock) >= len("9:00") && isDigit(clock[0]) && (clock[1] == ':' || clock[2] == ':') {
		for n++; n < len(words) && len(words[n]) > 1 && clockSuffix.Match(words[n]); {
			n++
		}
	}
	return n
}
