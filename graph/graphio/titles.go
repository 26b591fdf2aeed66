package graphio

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/gyre-dataflow/gyre/internal/lazyregexp"
)

// This file says what the titles of a header mean.

// title returns a pattern that matches a whole cell in any case. A _ in it stands for any way to join words.
// Databases put a mark before their own columns, and Neo4j a type after each.
func title(pattern string) *lazyregexp.Regexp {
	return lazyregexp.New(`(?i)^[~_]?(` + strings.ReplaceAll(pattern, "_", "[ _.-]?") + `)(:[a-z]+)?$`)
}

const (
	endSuffix = `_(node|vertex)?_(id|name)?`
	// endNoun is numbered in titles, as in node1 and node2, but also in names.
	endNoun = `(node|vertex|id|user|person|character|protein|gene)_(id)?_`
)

var (
	srcTitle      = title(`(source|src|from|origin)` + endSuffix + `|start_(node|vertex|id)|:start_id|` + endNoun + `[1a]`)
	dstTitle      = title(`(target|tgt|dst|dest|destination|to)` + endSuffix + `|end_(node|vertex|id)|:end_id|` + endNoun + `[2b]`)
	numberedName  = title(endNoun + `(\d+|[a-z])`)
	weightTitle   = title(`(edge_)?weights?( ?\(.*\))?`)
	weightSynonym = title(`(w|wt|cost|dist|distance|length|value)( ?\(.*\))?`)
	timeTitle     = title(`time|time_stamp|date_time|unix_(time|ts)`)
	typeTitle     = title(`type`)
	// indexTitle matches what pandas and R put above the labels of rows.
	indexTitle = lazyregexp.New(`^(|Unnamed: 0|__index_level_0__)$`)

	wordStart = lazyregexp.New(`(\p{Ll})(\p{Lu})`)
	srcWords  = []string{"source", "src", "from", "origin", "sender", "start"}
	dstWords  = []string{"target", "tgt", "dst", "dest", "destination", "to", "receiver", "recipient", "end"}
	// propertyWords make a title such as start_date that of something other than an end.
	propertyWords = strings.Fields("time timestamp date datetime day month year at valid lat latitude lon lng long longitude x y pos position port type")
	// pairedEnding matches the endings of two titles such as stop1 and stop2, joined by a line end.
	pairedEnding = lazyregexp.New(`(?i)^(.+)(?:1\n(.+)2|[ _.]a\n(.+)[ _.]b)$`)
)

// titles are the cells of a row that is, or may be, a header.
type titles [][]byte

func (t titles) index(pattern *lazyregexp.Regexp) int { return slices.IndexFunc(t, pattern.Match) }

// named returns the columns that have a title, or else that have it in another case.
func (t titles) named(name string) []int {
	if exact := t.where(func(i int) bool { return string(t[i]) == name }); exact != nil {
		return exact
	}
	return t.where(func(i int) bool { return bytes.EqualFold(t[i], []byte(name)) })
}

func (t titles) where(test func(column int) bool) (columns []int) {
	for i := range t {
		if test(i) {
			columns = append(columns, i)
		}
	}
	return columns
}

// has reports whether the row has all the titles that are given.
func (t titles) has(given Titles) bool {
	return every([]string{given.Src, given.Dst, given.Weight, given.Time}, func(name string) bool { return name == "" || t.named(name) != nil })
}

// hasUsualEnds reports whether both ends have titles that are hardly ever names.
func (t titles) hasUsualEnds() bool {
	src := t.index(srcTitle)
	return src != absent && t.index(dstTitle) != absent && !numberedName.Match(t[src])
}

func isValueTitle(cell []byte) bool {
	return weightTitle.Match(cell) || weightSynonym.Match(cell) || timeTitle.Match(cell)
}

// columns returns where a header puts the parts of an edge that c leaves absent. Its error says which flags would settle what is not plain.
func (t titles) columns(c Columns, o *Options) (_ Columns, err error) {
	roles := []struct {
		column            *int
		given, name, flag string
		usual             []*lazyregexp.Regexp
		matters           bool
	}{
		{&c.src, o.Titles.Src, "source", "--src", []*lazyregexp.Regexp{srcTitle}, true},
		{&c.dst, o.Titles.Dst, "destination", "--dst", []*lazyregexp.Regexp{dstTitle}, true},
		{&c.weight, o.Titles.Weight, "weight", "--weight", []*lazyregexp.Regexp{weightTitle, weightSynonym}, o.Weights},
		{&c.time, o.Titles.Time, "time", "--time", []*lazyregexp.Regexp{timeTitle}, !o.IgnoreTimes},
	}
	for _, r := range roles {
		switch found := t.named(r.given); {
		case r.given == "":
		case len(found) != 1:
			return c, fmt.Errorf("%d columns have the title %q, which %s names; pass another, or --columns", len(found), r.given, r.flag)
		default:
			*r.column = found[0]
		}
	}
	for _, r := range roles {
		for _, pattern := range r.usual {
			switch found := t.where(func(i int) bool { return !c.uses(i) && pattern.Match(t[i]) }); {
			case *r.column != absent || found == nil || t.isInSeries(found[0]):
			case len(found) > 1 && r.matters:
				return c, fmt.Errorf("both %s and %s could be the %s; say which with %s TITLE", excerpt(t[found[0]]), excerpt(t[found[1]]), r.name, r.flag)
			default:
				*r.column = found[0]
			}
		}
	}
	if !t.completeEnds(&c) {
		return c, errUnknownEnds
	}
	return c, nil
}

var errUnknownEnds = errors.New("the titles do not say which columns are the ends of an edge; pass --src TITLE --dst TITLE")

// completeEnds finds the ends that no usual title names. They are the first two columns if those are titled as a pair, and otherwise the only ones left.
func (t titles) completeEnds(c *Columns) bool {
	if c.src == absent && c.dst == absent {
		c.src, c.dst = t.pair()
	}
	free := t.where(func(i int) bool { return !c.uses(i) && !indexTitle.Match(t[i]) && !isValueTitle(t[i]) })
	switch {
	case c.src != absent && c.dst != absent:
		return c.src != c.dst
	case c.src == absent && c.dst == absent && len(free) == 2:
		c.src, c.dst = free[0], free[1]
		_, backward := without(t[c.src], dstWords)
		_, forward := without(t[c.dst], srcWords)
		return !backward && !forward
	case c.src == absent && c.dst != absent && len(free) == 1:
		c.src = free[0]
	case c.dst == absent && c.src != absent && len(free) == 1:
		c.dst = free[0]
	}
	return c.src != absent && c.dst != absent
}

// pair returns the first two columns, after any labels of rows, if their titles are alike but for a word that tells the ends apart,
// as in srcUser and dstUser, or for 1 and 2, as in stop1 and stop2. Otherwise both are absent.
func (t titles) pair() (src, dst int) {
	first := slices.IndexFunc(t, func(cell []byte) bool { return !indexTitle.Match(cell) && !idTitle.Match(cell) })
	switch {
	case first == absent || first+1 == len(t):
	case areOpposite(t[first], t[first+1]), t.areNumbered(first):
		return first, first + 1
	case areOpposite(t[first+1], t[first]):
		return first + 1, first
	}
	return absent, absent
}

func areOpposite(src, dst []byte) bool {
	srcRest, isSrc := without(src, srcWords)
	dstRest, isDst := without(dst, dstWords)
	isProperty := slices.ContainsFunc(srcRest, func(word string) bool { return slices.Contains(propertyWords, word) })
	return isSrc && isDst && slices.Equal(srcRest, dstRest) && !isProperty && !bytes.EqualFold(src, []byte("start"))
}

// areNumbered reports whether a title and the next end in 1 and 2, or a and b, and are not the start of a series.
func (t titles) areNumbered(i int) bool {
	stems := pairedEnding.FindSubmatch(slices.Concat(t[i], []byte("\n"), t[i+1]))
	return stems != nil && bytes.Equal(stems[1], slices.Concat(stems[2], stems[3])) && !isDigit(stems[1][0]) && !t.isInSeries(i)
}

// isInSeries reports whether a title is one of three or more that differ only in a number, as V1, V2 and V3 or the labels of a matrix do.
func (t titles) isInSeries(i int) bool {
	form := formOf(t[i])
	return slices.ContainsFunc(t[i], isDigit) && count(t, func(cell []byte) bool { return formOf(cell) == form }) > 2
}

// without returns the words of a title, in lower case, less the first that is among some. It reports whether there was one.
func without(cell []byte, some []string) (words []string, found bool) {
	text := strings.ToLower(wordStart.ReplaceAllString(string(cell), "$1 $2"))
	words = strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	i := slices.IndexFunc(words, func(word string) bool { return slices.Contains(some, word) })
	if i < 0 {
		return words, false
	}
	return slices.Delete(words, i, i+1), true
}

// checkUnweighted is for a header in which no title is a weight's. Its edges weigh 1 only if no other column holds numbers.
func (t titles) checkUnweighted(c Columns, below sample) error {
	for i := range t {
		if i != c.src && i != c.dst && !indexTitle.Match(t[i]) && slices.ContainsFunc(below.column(i), isNumber) {
			return fmt.Errorf("no column is titled weight, but %s holds numbers; pass --weight TITLE, or run bfs if every edge weighs 1", excerpt(t[i]))
		}
	}
	return nil
}
