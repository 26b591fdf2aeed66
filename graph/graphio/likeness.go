package graphio

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/gyre-dataflow/gyre/internal/lazyregexp"
)

// This file weighs what the cells of a sample show: whether a row is like the rows below it, and whether two columns are like the ends of edges.

// enoughRows is how many rows it takes before what they lack, or share by chance, says anything.
const enoughRows = 10

type likeness int

const (
	unknownLikeness likeness = iota // unless one of its names occurs again
	likeAnEdge
	likeAHeader
)

// resembles compares a first row with those below it.
func (t titles) resembles(below sample, c Columns) likeness {
	src, dst := t[c.src], t[c.dst]
	titled := srcTitle.Match(src) && dstTitle.Match(dst) || t.hasUsualEnds()
	isShared := func(i int) bool {
		if isValue(t[i]) {
			return i == 0 || slices.ContainsFunc(below.column(i), isValue)
		}
		return slices.ContainsFunc(below.column(i), func(cell []byte) bool { return bytes.Equal(cell, t[i]) })
	}
	sharesAValue := below.usualWidth() == len(t) && t.where(isShared) != nil
	switch {
	case len(t[0]) == 0 && (c.src == 0 || c.dst == 0), t.standAboveNumbers(below, 2), below.hasLateTitles():
		return likeAHeader
	case titled && len(below) > 0 && !slices.ContainsFunc(t, isValue) && !below.hasEnd(c, src, dst):
		return unknownLikeness // It does not help that user1 and user2 are of the series of user10.
	case len(below) == 0 && (slices.ContainsFunc(t, isValue) || !titled), isNumber(src) && isNumber(dst), sharesAValue && !titled, below.namesLike(c, src, dst):
		return likeAnEdge
	case !isNumber(src) && !isNumber(dst) && below.holds(c.src, isNumber) && below.holds(c.dst, isNumber):
		return likeAHeader
	}
	return unknownLikeness
}

// hasLateTitles reports whether one of the first rows stands above many that have numbers, as a header below a title does.
func (s sample) hasLateTitles() bool {
	const latest = 3
	for i := range min(latest, len(s)-enoughRows) {
		if titles(s[i].cells).standAboveNumbers(s[i+1:], 0) {
			return true
		}
	}
	return false
}

// standAboveNumbers reports whether the row has no number, and from some column on has text above a column of numbers or dates.
func (t titles) standAboveNumbers(below sample, from int) bool {
	if slices.ContainsFunc(t, isValue) {
		return false
	}
	return len(t.where(func(i int) bool { return i >= from && !isMissing(t[i]) && below.holds(i, isValue) })) > 0
}

// mayBeOfPandas reports whether a first row could be the header 0, 1 and so on, which pandas gives to columns that have no names.
// Many a graph opens with the edge 0,1, so that is in doubt only if vertex 0 ought to be among the rows below, and is not.
func (s sample) mayBeOfPandas(sep separator) bool {
	t, below := titles(s[0].cells), s[1:]
	ends := below.ends(defaultColumns)
	switch {
	case !t.numberTheColumns() || len(below) == 0:
		return false
	case !slices.ContainsFunc(ends, isNumber):
		return true
	case sep == blanks || s[0].number > 1:
		return false
	case len(t) > 2:
		return true
	case len(below) < enoughRows:
		return !below.hasEnd(defaultColumns, t[0], t[1])
	}
	return !slices.ContainsFunc(ends, isZero) && !s.countsRows()
}

// statedSize returns how many rows follow, if the first row is N M or N N M and counts the vertices and edges of a graph. Otherwise it returns 0.
// An edge of a small graph often ends at M by chance, so if M could be a vertex there, N must be exact.
func (s sample) statedSize(whole bool) int {
	t := s[0].cells
	n, isN := parseCanonical(t[0])
	m, isM := parseCanonical(t[len(t)-1])
	if !isN || !isM || m < 2 || len(t) > 3 || !bytes.Equal(t[0], t[len(t)-2]) {
		return 0
	}
	names, greatest := map[string]bool{}, n
	for _, end := range s[1:].ends(defaultColumns) {
		names[string(end)] = true
		if number, ok := parseCanonical(end); ok {
			greatest = max(greatest, number)
		}
	}
	isExact := n == int64(len(names)) && n == greatest
	if n < int64(len(names)) || whole && m <= greatest && !isExact {
		return 0
	}
	return int(m)
}

// opensWithOddNumbers reports whether the first row is integers, and no other is as wide.
func (s sample) opensWithOddNumbers() bool {
	return len(s) > 3 && every(s[0].cells, isInteger) && every(s[1:], func(row splitRow) bool { return row.width != s[0].width })
}

// numberTheColumns reports whether the row is 0, 1 and so on, as pandas titles the columns that have no names.
func (t titles) numberTheColumns() bool {
	return len(t.where(func(i int) bool { return string(t[i]) == strconv.Itoa(i) })) == len(t)
}

// hasEnd reports whether one of two names is an end of a row.
func (s sample) hasEnd(c Columns, a, b []byte) bool {
	return slices.ContainsFunc(s.ends(c), func(end []byte) bool { return bytes.Equal(end, a) || bytes.Equal(end, b) })
}

func (s sample) ends(c Columns) [][]byte { return slices.Concat(s.column(c.src), s.column(c.dst)) }

// namesLike reports whether one of two names is an end of a row, or is text with the form of a third of the ends.
func (s sample) namesLike(c Columns, a, b []byte) bool {
	ends, formA, formB := s.ends(c), formOf(a), formOf(b)
	alike := count(ends, func(end []byte) bool {
		form := formOf(end)
		return !isNumber(end) && (form == formA || form == formB)
	})
	return alike > 0 && 3*alike >= len(ends) || s.hasEnd(c, a, b)
}

var digitRun = lazyregexp.New(`\d+`)

// formOf returns what names of one series have in common: v1 and v22, a and b, or two codes of many digits. The letters that title ends stand for themselves.
func formOf(name []byte) string {
	switch digits := count(name, isDigit); {
	case digits >= 4 && digits < len(name):
		return "0a0"
	case digits > 0:
		return string(digitRun.ReplaceAll(name, []byte("0")))
	case utf8.RuneCount(name) == 1 && !bytes.ContainsAny(name, "uvijxy"):
		return "a"
	}
	return string(name)
}

// mayBeKnown reports whether the titles, though not the usual ones, would say where the ends are.
func (t titles) mayBeKnown() bool {
	src, _ := t.pair()
	return src != absent || t.index(srcTitle) != absent && t.index(dstTitle) != absent || t.endInValueTitles()
}

func (t titles) endInValueTitles() bool { return len(t) > 2 && every(t[2:], isValueTitle) }

// differFrom reports whether such titles, which could also be names, are unlike the rows below them.
func (t titles) differFrom(below sample) bool {
	c, err := t.columns(noColumns, &Options{IgnoreTimes: true})
	hasDigit := func(cell []byte) bool { return slices.ContainsFunc(cell, isDigit) }
	switch {
	case err != nil || len(below) == 0:
		return false
	case t.standAboveNumbers(below, 2), len(t.where(func(i int) bool { return isValueTitle(t[i]) && below.holds(i, hasDigit) })) > 0:
		return true
	case t.endInValueTitles(), below.namesLike(c, t[c.src], t[c.dst]), slices.ContainsFunc(below.column(c.src), numberedName.Match):
		return false
	}
	_, isDirected := without(t[c.src], srcWords)
	return isDirected || numberedName.Match(t[c.src]) || t.standAboveNumbers(below, 0)
}

// ifUnlikeAnEdge returns the titles of a header, unless a row that repeats them could be an edge.
func (t titles) ifUnlikeAnEdge() titles {
	isTitle := func(cell []byte) bool { return len(cell) > 1 && !slices.ContainsFunc(cell, isDigit) }
	if slices.ContainsFunc(t, isValue) || len(t) <= 2 && !every(t, isTitle) {
		return nil
	}
	return t
}

// checkShape requires the first two columns of rows that have no header to be like the ends of edges. If the format was not given,
// it also requires the rows to be unlike those of other formats.
func (s sample) checkShape(anyFormat bool) error {
	const columnsAdvice = "; say what the columns are with --columns, such as src,dst or %s"
	switch {
	case anyFormat && s.isLikeAMatrix():
		return errors.New("the rows may be those of a matrix; pass --format matrix if so, or --format edges")
	case anyFormat && s.isLikeLists():
		return errors.New("the rows may be lists of neighbours; pass --format adjacency, --format metis or --format edges, or quote names")
	case s.usualWidth() < 3:
		return nil
	case s.holds(0, isTimeLike) && !s.holds(1, isTimeLike):
		return fmt.Errorf("the first column may hold times"+columnsAdvice, "time,src,dst")
	case s.holds(1, isTimeLike) && !s.holds(0, isTimeLike):
		return fmt.Errorf("the second column may hold times"+columnsAdvice, "src,time,dst")
	}
	if src, dst := s.likelierEnds(); src != absent {
		return fmt.Errorf("columns %d and %d are more like the ends of edges than the first two"+columnsAdvice, src+1, dst+1, endsList(src, dst))
	}
	return nil
}

// likelierEnds returns two columns that have more names in common than the first two, or absent.
func (s sample) likelierEnds() (src, dst int) {
	const mostColumns = 32
	var values, names []map[string]bool
	for i := range min(s.usualWidth(), mostColumns) {
		values, names = append(values, s.distinct(i, isAny)), append(names, s.distinct(i, isText))
	}
	ends, hasText := shared(values[0], values[1]), len(names[0])+len(names[1]) > 0
	src, dst, most := absent, absent, ends
	for j := range values {
		for i := range j {
			// Weights and other small numbers are shared by chance, so it takes many rows and a large share for numbers to count.
			n, numbers := shared(names[i], names[j]), shared(values[i], values[j])
			mayCount := len(s) >= enoughRows && i > 0 && (hasText || j == 2 && len(values[0]) > 2) && s.holds(i, isInteger) && s.holds(j, isInteger)
			if mayCount && numbers > 4*max(ends, 1) && 8*numbers >= len(values[i])+len(values[j]) {
				n = numbers
			}
			if n > most {
				src, dst, most = i, j, n
			}
		}
	}
	isWord := func(i int) bool { return len(s) > 1 && len(values[i]) == 1 && len(names[i]) == 1 && len(values[2]) > 1 } // as in "e 1 2" or "a - b"
	switch {
	case src != absent:
	case isWord(1) && s.holds(0, isInteger) == s.holds(2, isInteger) && s.holds(0, isText) == s.holds(2, isText):
		return 0, 2
	case isWord(0) && s.holds(1, isInteger) && s.holds(2, isInteger), s.opensWithLabels(values):
		return 1, 2
	}
	return src, dst
}

// opensWithLabels reports whether the first column is numbers that may only label the rows. It is given the values of each column.
func (s sample) opensWithLabels(values []map[string]bool) bool {
	withFirst, withThird := shared(values[0], values[1]), shared(values[1], values[2])
	switch {
	case len(s) < 2 || !s.holds(0, isNumber):
		return false
	case s.holds(1, isText) && s.holds(2, isText):
		return true
	case len(values[0]) < len(s) || s.holds(1, isNumber) && s.holds(2, isNumber) && !s.holds(2, isInteger):
		return false
	case len(s) < enoughRows:
		return s.countsRows() && withFirst == 0 && withThird > 0
	case !s.countsRows(): // The table may have been sorted or filtered since its rows were numbered.
		return 2*withThird >= max(len(values[1]), len(values[2]))
	}
	return 10*withFirst < 9*len(s) || withThird > withFirst // The first column of a path counts too, but nearly all of it is in the second.
}

func isAny([]byte) bool { return true }

func shared(a, b map[string]bool) (n int) {
	for name := range a {
		if b[name] {
			n++
		}
	}
	return n
}

// wideMatrix is the least width at which rows of numbers are more often a matrix than edges.
const wideMatrix = 5

// isLikeAMatrix reports whether the rows are like a matrix, with or without a first row and a first column of labels.
func (s sample) isLikeAMatrix() bool {
	return s.areEntries(0) || s.areEntries(1) || len(s) > 1 && (s[1:].areEntries(0) || s[1:].areEntries(1))
}

// areEntries reports whether the rows, from some column on, are all numbers, and are square with zeros on the diagonal
// or only zeros and ones, or are wide and square or mostly zeros.
func (s sample) areEntries(from int) bool {
	width, zeros, ones, zeroDiagonal := s.usualWidth()-from, 0, 0, true
	for i, row := range s {
		entries := row.cells[min(from, len(row.cells)):]
		if len(entries) != width || !every(entries, isNumber) {
			return false
		}
		zeros, zeroDiagonal = zeros+count(entries, isZero), zeroDiagonal && isZero(cellAt(entries, i))
		ones += count(entries, func(cell []byte) bool { return string(cell) == "1" })
	}
	square := len(s) == width
	return square && width > 2 && (zeroDiagonal || zeros+ones == width*width) || width >= wideMatrix && len(s) > 2 && (square || 2*zeros >= width*len(s))
}

// isLikeLists reports whether each row opens with a colon after its name, or rows differ in width:
// rows of integers by more than a weight that is left out, or others by a name that is also an end.
func (s sample) isLikeLists() bool {
	byLength := func(a, b splitRow) int { return len(a.cells) - len(b.cells) }
	narrowest, widest := len(slices.MinFunc(s, byLength).cells), len(slices.MaxFunc(s, byLength).cells)
	hasColon := func(cell []byte) bool { return bytes.HasSuffix(cell, []byte(":")) }
	if s.holds(0, hasColon) || widest > max(narrowest, 3) && every(s, func(row splitRow) bool { return every(row.cells[2:], isInteger) }) {
		return true
	}
	third := s.distinct(2, isText)
	return widest > narrowest && shared(third, s.distinct(0, isText))+shared(third, s.distinct(1, isText)) > 0
}
