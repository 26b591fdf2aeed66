package graphio

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gyre-dataflow/gyre/internal/lazyregexp"
)

// title returns a pattern that matches a whole field in any case. A _ in it stands for any
// way to join words.
func title(pattern string) *lazyregexp.Regexp {
	return lazyregexp.New(`(?i)^(` + strings.ReplaceAll(pattern, "_", "[ _.-]?") + `)$`)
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
)

// titles are the fields of a row that is, or may be, a header.
type titles [][]byte

func (t titles) index(pattern *lazyregexp.Regexp) int { return slices.IndexFunc(t, pattern.Match) }

// isKnownHeader reports whether a row is a header by its titles. The row below it, which
// may be nil, settles the cases in which it could be an edge.
func (t titles) isKnownHeader(below [][]byte) bool {
	src, dst := t.index(srcTitle), t.index(dstTitle)
	switch {
	case len(t) == 3 && isNumber(t[2]): // Such as "source target 5".
		return false
	case len(t) >= 3 && bytes.HasPrefix(t[2], []byte("{")): // NetworkX's attributes.
		return false
	case src == absent || dst == absent:
		return t.namesOnlyValues(below)
	}
	return true
}

// namesOnlyValues reports whether the titles are two unknown ones, and then those of a
// weight or a time with digits below them.
func (t titles) namesOnlyValues(below [][]byte) bool {
	if len(t) < 3 || len(below) < len(t) {
		return false
	}
	for i := 2; i < len(t); i++ {
		if !isValueTitle(t[i]) || !bytes.ContainsAny(below[i], "0123456789") {
			return false
		}
	}
	return true
}

func isValueTitle(field []byte) bool {
	return weightTitle.Match(field) || weightSynonym.Match(field) || timeTitle.Match(field)
}

func (t titles) areAllKnown() bool {
	return !slices.ContainsFunc(t, func(field []byte) bool {
		return !srcTitle.Match(field) && !dstTitle.Match(field) && !isValueTitle(field)
	})
}

// columns returns where the titles put things. An end that no title names is in the first
// titled column that is free.
func (t titles) columns(wantWeight bool) (c Columns, err error) {
	var srcErr, dstErr, timeErr, weightErr error
	c.src, srcErr = t.only(srcTitle, "source")
	c.dst, dstErr = t.only(dstTitle, "destination")
	c.time, timeErr = t.only(timeTitle, "time")
	c.weight, weightErr = t.weightColumn()
	if !wantWeight {
		weightErr = nil
	}
	if c.src == absent {
		c.src = t.firstFree(c)
	}
	if c.dst == absent {
		c.dst = t.firstFree(c)
	}
	return c, cmp.Or(srcErr, dstErr, timeErr, weightErr)
}

// weightColumn prefers the title weight to its synonyms.
func (t titles) weightColumn() (int, error) {
	if t.index(weightTitle) != absent {
		return t.only(weightTitle, "weight")
	}
	return t.only(weightSynonym, "weight")
}

// only returns the first column whose title matches, with an error if there is another.
func (t titles) only(pattern *lazyregexp.Regexp, role string) (int, error) {
	i := t.index(pattern)
	if j := t[i+1:].index(pattern); j != absent {
		return i, fmt.Errorf("both %s and %s could be the %s; say which with --columns", excerpt(t[i]), excerpt(t[i+1+j]), role)
	}
	return i, nil
}

// firstFree returns the first column that has a title and no use in c. It is past the
// titles if there is none.
func (t titles) firstFree(c Columns) int {
	for i := 0; ; i++ {
		if i != c.src && i != c.dst && i != c.weight && i != c.time && (i >= len(t) || len(t[i]) > 0) {
			return i
		}
	}
}

// isNumber reports whether a field is a decimal number, with a point or a comma.
func isNumber(field []byte) bool {
	return decimal.Match(field) || decimalComma.Match(field)
}
