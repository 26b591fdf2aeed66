package graphio

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/gyre-dataflow/gyre/internal/lazyregexp"
)

var (
	decimalComma = lazyregexp.New(`^\d+,\d+$`)
	// groupedDigits matches a number whose one mark may be decimal or may mark thousands.
	groupedDigits = lazyregexp.New(`^[1-9]\d{0,2}[.,]\d{3}$`)
)

// withDecimalPoint returns a number with any decimal comma made a point. Beside semicolons
// a comma is always decimal, beside blanks never, and elsewhere unless it may mark thousands.
func withDecimalPoint(number []byte, sep separator, scratch []byte) []byte {
	i := bytes.IndexByte(number, ',')
	if i < 0 || sep == blanks || sep == undecided || sep != semicolon && groupedDigits.Match(number) {
		return number
	}
	scratch = append(scratch, number...)
	scratch[i] = '.'
	return scratch
}

// weightColumn reads the weights of a table.
type weightColumn struct {
	lines    *lineReader
	named    bool  // by a header or by the caller, so that every row should have a weight
	untitled error // the doubt about a header that names none

	missing, missingLine int // how many rows lack a named weight, and the first
	sawComma             bool
	grouped              string // the first weight with a point that may mark thousands
}

// parse returns the weight in column i, which is 1 if the row has none.
func (c *weightColumn) parse(fields [][]byte, i int, sep separator) (float64, error) {
	if i == absent || i >= len(fields) || len(fields[i]) == 0 {
		if c.named && i != absent {
			c.missing++
			c.missingLine = cmp.Or(c.missingLine, c.lines.number)
		}
		return 1, nil
	}
	w, err := parseWeight(fields[i], sep)
	if err != nil {
		return 0, err
	}
	switch field := fields[i]; {
	case bytes.IndexByte(field, ',') >= 0:
		c.sawComma = true
	case c.grouped == "" && len(field) > 4 && field[len(field)-4] == '.' && field[0] != '0' && groupedDigits.Match(field):
		c.grouped = string(field)
	}
	if c.sawComma && c.grouped != "" {
		return 0, fmt.Errorf("the file has decimal commas, so the point in the weight %q may mark thousands; write weights without points", c.grouped)
	}
	return w, nil
}

// doubt warns of edges that weigh 1 where the file seems to have weights.
func (c *weightColumn) doubt() error {
	if c.missing == 0 {
		return c.untitled
	}
	what := "so the edge weighs 1"
	if c.missing > 1 {
		what = fmt.Sprintf("so this edge and %d more weigh 1", c.missing-1)
	}
	return c.lines.blameLine(c.missingLine, fmt.Errorf("the weight's column is empty, %s; fill it in, or name the right column", what))
}

// parseWeight reads a finite number that is not negative.
func parseWeight(field []byte, sep separator) (float64, error) {
	if n, ok := parseCanonical(field); ok && n >= 0 {
		return float64(n), nil
	}
	number := withDecimalPoint(field, sep, make([]byte, 0, 32))
	w, err := strconv.ParseFloat(string(number), 64)
	switch {
	case err != nil && decimalComma.Match(field):
		return 0, fmt.Errorf("the weight %s is not a number; write a decimal point, and no mark for thousands", excerpt(field))
	case errors.Is(err, strconv.ErrSyntax) || math.IsNaN(w) || isGoNotation(field):
		return 0, fmt.Errorf("the weight %s is not a number", excerpt(field))
	case w < 0:
		return 0, fmt.Errorf("the weight %s is negative", excerpt(field))
	case math.IsInf(w, 0):
		return 0, fmt.Errorf("the weight %s is not finite", excerpt(field))
	}
	return math.Abs(w), nil // An edge of weight -0 is the edge of weight 0.
}

// isGoNotation reports whether a number that Go accepts is hexadecimal or has underscores.
func isGoNotation(number []byte) bool {
	for _, c := range number {
		if c == '_' || c == 'x' || c == 'X' {
			return true
		}
	}
	return false
}
