package graphio

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
)

const exampleBanner = `"%%MatrixMarket matrix coordinate real general"`

// entryShapes are the columns of an entry, for each kind of value.
var entryShapes = map[string]string{
	"pattern": "ROW COLUMN",
	"integer": "ROW COLUMN VALUE",
	"real":    "ROW COLUMN VALUE",
	"double":  "ROW COLUMN VALUE",
	"complex": "ROW COLUMN REAL IMAGINARY",
}

var symmetries = []string{"general", "symmetric", "skew-symmetric", "hermitian"}

// openMatrixMarket reads the size of a matrix whose entry (i, j) is an edge from i to j.
func openMatrixMarket(lines *lineReader, p *preamble, o *Options) (*entries, bool, error) {
	shape, symmetric, err := parseBanner(p.banner.text, o.Weights)
	if err != nil {
		return nil, false, lines.blameLine(p.banner.number, err)
	}
	row, err := expectRow(lines, "the size of the matrix")
	if err != nil {
		return nil, false, err
	}
	if comment := p.uncommented(); !isSquareSize(row) && isSquareSize(comment.text) { // So Network Repository writes it.
		lines.Unread()
		row, lines.number = comment.text, comment.number
	}
	width := len(strings.Fields(shape))
	e := &entries{lines: lines, next: lines.nextRow, minWidth: width, maxWidth: width, shape: shape, wantWeights: o.Weights}
	if e.size, err = parseMatrixSize(row); err != nil {
		return nil, false, lines.blame(err)
	}
	return e, symmetric, nil
}

func parseBanner(banner []byte, wantWeights bool) (shape string, symmetric bool, err error) {
	if banner == nil {
		return "", false, errors.New("the file lacks a banner such as " + exampleBanner + "; for an edge list, pass --format edges")
	}
	words := strings.Fields(strings.ToLower(string(bannerLine.ReplaceAll(banner, nil))))
	if len(words) >= 2 && words[1] == "array" {
		return "", false, errors.New("the matrix is a dense array, and only the coordinate form lists edges")
	}
	if len(words) != 4 || words[0] != "matrix" || words[1] != "coordinate" {
		return "", false, errors.New("the banner is not of the form " + exampleBanner)
	}
	values, symmetry := words[2], words[3]
	switch shape = entryShapes[values]; {
	case shape == "":
		err = fmt.Errorf("the kind of value %s is not one of pattern, integer, real, complex", excerpt([]byte(values)))
	case !slices.Contains(symmetries, symmetry):
		err = fmt.Errorf("the symmetry %s is not one of %s", excerpt([]byte(symmetry)), strings.Join(symmetries, ", "))
	case wantWeights && values == "complex":
		err = errors.New("the values are complex, so they cannot be weights")
	case wantWeights && values != "pattern" && symmetry == "skew-symmetric":
		err = errors.New("the matrix is skew-symmetric, so half of its weights are negative")
	}
	return shape, symmetry != "general", err
}

func isSquareSize(row []byte) bool {
	words := appendWords(nil, row, 4)
	return len(words) == 3 && every(words, isInteger) && bytes.Equal(words[0], words[1])
}

func parseMatrixSize(row []byte) (declared, error) {
	words := appendWords(nil, row, 4)
	if len(words) != 3 {
		return declared{}, fmt.Errorf("the size %s is not ROWS COLUMNS ENTRIES", excerpt(row))
	}
	size, err := parseDeclared(words[0], words[2])
	if err != nil {
		return size, err
	}
	switch columns, err := parseCount(words[1], "vertices", maxVertices); {
	case err != nil:
		return size, err
	case columns != size.vertices:
		return size, fmt.Errorf("the matrix is %d by %d; a graph's is square, since row i and column i are one vertex", size.vertices, columns)
	}
	return size, size.checkUntouched()
}
