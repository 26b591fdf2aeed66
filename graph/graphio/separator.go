package graphio

import (
	"bytes"

	"github.com/gyre-dataflow/gyre/internal/lazyregexp"
)

// A separator stands between fields. A file has one, so that names may hold the others.
type separator byte

const (
	undecided separator = 0
	blanks    separator = ' ' // any run of spaces and tabs
	tab       separator = '\t'
	semicolon separator = ';'
	comma     separator = ','
	bar       separator = '|' // only if the file announces it
)

var (
	// opaque matches what says nothing about separators: a quoted field, a remark at the
	// end of a row, and the attributes that NetworkX writes after an edge.
	opaque = lazyregexp.New(`\B"[^"]*"| # .*| \{['"].*`)
	// spacedNumbers matches two leading numbers, or a time and a sign, with a space
	// between or after them. They are two fields, whatever separates the rest.
	spacedNumbers = lazyregexp.New(`^\s*[-+.\d]+( \s*[-+.\d]+(\s|$)|\s+[-+.\d]+ +\d)`)
	// commaNumbers is the same for commas. A decimal comma does not match.
	commaNumbers = lazyregexp.New(`^ *[-+.\d]+, *[-+.\d]+,`)
)

// sampleSize is how much of a row is searched for its separator.
const sampleSize = 16 << 10

// detectSeparator picks, of the separators in a row, the least likely to be in a name.
func detectSeparator(row []byte) separator {
	if spacedNumbers.Match(row) {
		return blanks
	}
	return detectDelimiter(row, blanks)
}

// detectDelimiter is like detectSeparator, but does not consider blanks.
func detectDelimiter(row []byte, otherwise separator) separator {
	if commaNumbers.Match(row) {
		return comma
	}
	row = opaque.ReplaceAll(row[:min(len(row), sampleSize)], []byte("_"))
	for _, s := range []separator{tab, semicolon, comma} {
		if bytes.IndexByte(bytes.TrimSpace(row), byte(s)) >= 0 {
			return s
		}
	}
	return otherwise
}

// forRow returns the separator of one row of a file that uses s. It lets numbers be typed
// with spaces into a file of tabs, where the two look alike.
func (s separator) forRow(row []byte) separator {
	if s == tab && bytes.IndexByte(row, '\t') < 0 && spacedNumbers.Match(row) {
		return blanks
	}
	return s
}

func (s separator) matches(c byte) bool { return c == byte(s) || s == blanks && c == '\t' }

func (s separator) String() string {
	switch s {
	case tab:
		return "tabs"
	case semicolon:
		return "semicolons"
	case comma:
		return "commas"
	case bar:
		return "bars"
	default:
		return "spaces"
	}
}
