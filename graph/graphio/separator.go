package graphio

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/gyre-dataflow/gyre/internal/lazyregexp"
	"github.com/gyre-dataflow/gyre/internal/tabular"
)

// A separator stands between cells. A file has one, so that names may hold the others.
type separator byte

const (
	undecided separator = 0
	blanks    separator = tabular.Blanks
	tab       separator = '\t'
	semicolon separator = ';'
	comma     separator = ','
	bar       separator = '|'
)

// separators are those that need not be announced, in order of preference. All but blanks are marks.
var (
	separators = []separator{tab, semicolon, comma, bar, blanks}
	marks      = separators[:len(separators)-1]
)

// sampleSize is how much of a row is searched for its separator.
const sampleSize = 16 << 10

var (
	// opaque matches what says nothing about separators: a quoted cell, a remark at the end of a row, and the attributes that NetworkX writes after an edge.
	opaque = lazyregexp.New(`\B"[^"]*"| # .*| \{['"].*`)
	// spacedNumbers matches two leading numbers, or a time and a sign, with a space between or after them.
	spacedNumbers = lazyregexp.New(`^\s*[-+.\d]+( \s*[-+.\d]+(\s|$)|\s+[-+.\d]+ +\d)`)
)

func (s separator) dialect() tabular.Dialect { return tabular.Dialect{Separator: byte(s), Loose: true} }

// split appends a row's cells, less the empty ones with which a spreadsheet pads it. They may share the row's memory.
func (s separator) split(cells [][]byte, row []byte) (_ [][]byte, width int, err error) {
	cells, err = s.forRow(row).dialect().Split(cells, row)
	for width = len(cells); len(cells) > 0 && len(cells[len(cells)-1]) == 0; {
		cells = cells[:len(cells)-1]
	}
	return cells, width, err
}

// forRow returns the separator of one row of a file that uses s. It lets numbers be typed with spaces into a file of tabs, where the two look alike.
func (s separator) forRow(row []byte) separator {
	if s == tab && bytes.IndexByte(row, '\t') < 0 && spacedNumbers.Match(row) {
		return blanks
	}
	return s
}

func (s separator) matches(c byte) bool { return c == byte(s) || s == blanks && c == '\t' }

// chooseSeparator returns the candidate under which the first row opens with two numbers. Failing that, it returns
// the mark that is in most rows, if it is in half of them. Failing that, it returns blanks, or commas if blanks are no candidate.
func chooseSeparator(rows []line, candidates []separator) separator {
	if len(candidates) == 1 {
		return candidates[0]
	}
	for _, s := range candidates {
		if len(rows) > 0 && s.opensWithNumbers(rows[0].text) {
			return s
		}
	}
	best, most := comma, 0
	if slices.Contains(candidates, blanks) {
		best = blanks
	}
	for _, s := range candidates {
		holds := func(l line) bool { return s != blanks && bytes.IndexByte(visible(l.text), byte(s)) >= 0 }
		if n := count(rows, holds); n > most && 2*n >= len(rows) {
			best, most = s, n
		}
	}
	return best
}

func (s separator) opensWithNumbers(row []byte) bool {
	row = row[:min(len(row), sampleSize)]
	first, rest, _ := s.dialect().Cut(row)
	second, _, _ := s.dialect().Cut(rest)
	return isDecimal(first) && isDecimal(second)
}

// visible returns the part of a row in which a mark may be a separator.
func visible(row []byte) []byte {
	row = bytes.TrimSpace(row[:min(len(row), sampleSize)])
	if bytes.ContainsAny(row, `"#{`) {
		return opaque.ReplaceAll(row, []byte("_"))
	}
	return row
}

// rival returns another separator under which the rows would be edges too, or undecided. Tabs and numbers have none.
func (s separator) rival(rows []line, candidates []separator) separator {
	isCut := func(l line) bool { return bytes.IndexByte(visible(l.text), byte(s)) >= 0 }
	if s == tab || s == blanks || !slices.ContainsFunc(rows, isCut) || s.opensWithNumbers(rows[0].text) {
		return undecided
	}
	for _, other := range candidates {
		words := 0
		fits := func(l line) bool {
			switch row := visible(l.text); {
			case !isCut(l):
				return len(other.splitLine(l).cells) >= 2
			case other == blanks:
				return s.yieldsToBlanks(row, &words, len(rows) > 1)
			default:
				return s.yieldsTo(other, row)
			}
		}
		if other != s && every(rows, fits) {
			return other
		}
	}
	return undecided
}

func (s separator) cutEnds(row []byte) (src, dst []byte) {
	src, rest, _ := bytes.Cut(row, []byte{byte(s)})
	dst, _, _ = bytes.Cut(rest, []byte{byte(s)})
	return src, dst
}

// yieldsTo reports whether another mark would cut up a row's source, as in "a,b;c", or its destination while s looks like punctuation, as in "Doe, Al|Lee, Jo".
func (s separator) yieldsTo(mark separator, row []byte) bool {
	src, dst := s.cutEnds(row)
	if !holdsTightly(row, s) && s != bar {
		return holdsTightly(src, mark) || holdsTightly(dst, mark)
	}
	return holdsTightly(src, mark) && (mark == comma || !holdsTightly(dst, mark))
}

// yieldsToBlanks reports whether a row has as many words as those before it, and enough of them to be an edge: in its source, as in
// "Oban Mull 1,5", or in all, as in "gi|12 gi|34", since names often hold bars.
func (s separator) yieldsToBlanks(row []byte, words *int, hasOtherRows bool) bool {
	if s == bar {
		return isEven(words, len(bytes.Fields(row)), 2) && !bytes.Contains(row, []byte("| "))
	}
	src, dst := s.cutEnds(row)
	srcWords := bytes.Fields(src)
	return isEven(words, len(srcWords), 3) && len(bytes.Fields(dst)) == 1 && (hasOtherRows || isDecimal(srcWords[len(srcWords)-1]))
}

// holdsTightly reports whether a mark stands in a cell with no space after it.
func holdsTightly(cell []byte, mark separator) bool {
	return bytes.Count(cell, []byte{byte(mark)}) > bytes.Count(cell, []byte{byte(mark), ' '})
}

// isEven reports whether n is at least least, and equal to any that was shown before.
func isEven(before *int, n, least int) bool {
	if *before == 0 {
		*before = n
	}
	return n >= least && n == *before
}

func (s separator) String() string {
	if name, ok := map[separator]string{tab: "tabs", semicolon: "semicolons", comma: "commas", bar: "bars", blanks: "spaces"}[s]; ok {
		return name
	}
	return fmt.Sprintf("%q", rune(s))
}

// flag returns what asks for the separator.
func (s separator) flag() string {
	switch s {
	case tab:
		return "--separator tab"
	case blanks:
		return "--separator space"
	}
	return fmt.Sprintf("--separator %q", rune(s))
}

func count[T any](all []T, test func(T) bool) (n int) {
	for _, one := range all {
		if test(one) {
			n++
		}
	}
	return n
}

func every[T any](all []T, test func(T) bool) bool {
	return !slices.ContainsFunc(all, func(one T) bool { return !test(one) })
}
