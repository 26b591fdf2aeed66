package graphio

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/gyre-dataflow/gyre/internal/lazyregexp"
)

// This file checks the separator of an edge list's first row against the rows below it,
// since a mark in a later column may have chosen it.

var (
	tightComma = lazyregexp.New(`,\S`)
	// endsInWhole matches two names and the whole part of a weight with a decimal comma.
	endsInWhole = lazyregexp.New(`\S\s+\S+\s+[-+]?\d+$`)
)

// everyRow reports whether test holds for the two ends of each row, as the first row's
// separator cuts them. A row that opens with a quote has shown where its name ends.
func (h head) everyRow(test func(src, dst []byte) bool) bool {
	for i, row := range h {
		fields := h.fieldsLike(i, 0)
		if len(fields) < 2 || bytes.HasPrefix(bytes.TrimSpace(row.text), []byte(`"`)) || !test(fields[0], fields[1]) {
			return false
		}
	}
	return true
}

// rival returns a separator that fits all rows as well as the first row's, or undecided.
func (h head) rival() separator {
	sep := h[0].separator
	switch {
	case sep == semicolon && h.everyRow(holdCommas):
		return comma
	case sep != semicolon && sep != comma:
		return undecided
	case h.everyRow(splitDecimal) || h.hasEvenWords():
		return blanks
	}
	return undecided
}

func holdCommas(src, dst []byte) bool {
	return tightComma.Match(src) || tightComma.Match(dst) || holdsWholeEdge(src, dst)
}

// holdsWholeEdge reports whether commas make three columns of src, and none of dst.
func holdsWholeEdge(src, dst []byte) bool {
	return bytes.Count(src, []byte(",")) >= 2 && bytes.IndexByte(dst, ',') < 0
}

func splitDecimal(src, dst []byte) bool {
	return endsInWhole.Match(src) && len(dst) > 0 && isDigit(dst[0])
}

// hasEvenWords reports whether several rows have the same three or more words for a source,
// and one for a destination.
func (h head) hasEvenWords() bool {
	if len(h) < 2 || len(h[0].fields) == 0 {
		return false
	}
	words := len(bytes.Fields(h[0].fields[0]))
	return words >= 3 && h.everyRow(func(src, dst []byte) bool {
		return len(bytes.Fields(src)) == words && len(bytes.Fields(dst)) == 1
	})
}

// hasSemicolonsOnlyInDetails reports whether commas give every row two ends before any
// semicolon.
func (h head) hasSemicolonsOnlyInDetails() bool {
	return h[0].separator == semicolon && !slices.ContainsFunc(h, func(r headRow) bool {
		if r.separator != semicolon {
			return r.separator != comma || len(r.fields) < 2
		}
		return len(r.fields) < 2 || r.text[0] == '"' || !holdsWholeEdge(r.fields[0], r.fields[1])
	})
}

// fallback returns the separator of a row that the first row's cannot split, if it splits
// the first row too. Otherwise it returns undecided.
func (h head) fallback() separator {
	for i, row := range h {
		if len(h.fieldsLike(i, 0)) < 2 && len(row.fields) >= 2 && len(h.fieldsLike(0, i)) >= 2 {
			return row.separator
		}
	}
	return undecided
}

// checkSeparator is for a file without a header.
func (l *edgeList) checkSeparator(h head) {
	if l.separator != undecided {
		return
	}
	if l.noBlanks && h.hasSemicolonsOnlyInDetails() {
		l.separator = comma
		return
	}
	l.doubts.fallback = h.fallback()
	if sep, rival := h[0].separator, h.rival(); rival != undecided && (rival != blanks || !l.noBlanks) {
		l.doubts.separator = l.lines.blameLine(h[0].number, fmt.Errorf(
			"split at %v, but %v fit too; open the file with the line %s or %s to say which", sep, rival, sep.announcement(), rival.announcement()))
	}
}

// announcement returns, in quotes, the opening line that sets a separator.
func (s separator) announcement() string { return `"sep=` + string(rune(s)) + `"` }
