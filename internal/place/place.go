// Package place names the records of sources as a user knows them, such as "sales.csv:17-20" or "topic clicks, partition 0, offset 5".
// An error lists such names, and the user gives them back to set records aside.
package place

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Range is the records of one sequence whose numbers are from First to Last. Its text is the prefix, and then the numbers.
type Range struct {
	// Prefix names the sequence. It does not end in a digit or a hyphen.
	Prefix      string
	First, Last int64
}

// Of returns the range of one record.
func Of(prefix string, number int64) Range { return Range{prefix, number, number} }

func (r Range) String() string {
	if r.First == r.Last {
		return r.Prefix + strconv.FormatInt(r.First, 10)
	}
	return fmt.Sprintf("%s%d-%d", r.Prefix, r.First, r.Last)
}

var syntax = regexp.MustCompile(`^(.*[^\d-])(\d{1,18})(?:-(\d{1,18}))?$`)

// Parse is the inverse of [Range.String]. It ignores space around the text.
func Parse(text string) (Range, error) {
	parts := syntax.FindStringSubmatch(strings.TrimSpace(text))
	if parts == nil {
		return Range{}, fmt.Errorf("%q does not name records; give a place as an error does, such as sales.csv:17 or sales.csv:17-20", text)
	}
	first, _ := strconv.ParseInt(parts[2], 10, 64) // The syntax allows few enough digits.
	r := Of(parts[1], first)
	if parts[3] != "" {
		r.Last, _ = strconv.ParseInt(parts[3], 10, 64)
	}
	if r.Last < r.First {
		return Range{}, fmt.Errorf("the range %q ends before it begins", text)
	}
	return r, nil
}

// Overlaps reports whether two ranges have a record in common.
func (r Range) Overlaps(other Range) bool {
	return r.First <= other.Last && other.First <= r.Last && r.Prefix == other.Prefix
}
