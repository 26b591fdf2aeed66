package graphio

import (
	"errors"

	"github.com/gyre-dataflow/gyre/internal/lazyregexp"
)

// hashtag matches a comment that could be a row whose first name starts with # or %.
var hashtag = lazyregexp.New(`^\s*[#%][\pL\pN_]`)

// hashtags watches the comments below a header for one that has the shape of a row.
type hashtags struct {
	lines  *lineReader
	early  []heldLine // skipped while the header was being looked for
	header headRow
	doubt  error
}

// watch must be followed by a call of below or of stop.
func (t *hashtags) watch(lines *lineReader) {
	const maxEarly = 100
	t.lines = lines
	lines.onSkip = func(line []byte) {
		if len(t.early) < maxEarly && hashtag.Match(line) {
			t.early = append(t.early, lines.hold(line))
		}
	}
}

func (t *hashtags) stop() { t.early, t.lines.onSkip = nil, nil }

func (t *hashtags) below(header headRow) {
	t.header = header
	for _, line := range t.early {
		t.check(line)
	}
	t.early = nil
	t.lines.onSkip = func(line []byte) { t.check(heldLine{line, t.lines.number}) }
}

func (t *hashtags) check(line heldLine) {
	if t.doubt != nil || line.number < t.header.number || !hashtag.Match(line.text) {
		return
	}
	if row := splitHeadRow(line, t.header.separator); row.width == t.header.width || len(row.fields) == len(t.header.fields) {
		t.doubt = t.lines.blameLine(line.number, errors.New(
			"skipped as a comment, but it has the header's columns; put a name that starts with # or % in quotes, or a space after the mark of a comment"))
	}
}
