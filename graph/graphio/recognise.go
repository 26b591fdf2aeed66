package graphio

import (
	"cmp"
	"errors"
	"io"
	"path/filepath"
	"strings"

	"github.com/gyre-dataflow/gyre/internal/lazyregexp"
)

var extensions = map[string]Format{
	".edges": EdgeList, ".edgelist": EdgeList, ".el": EdgeList, ".e": EdgeList, ".tsv": EdgeList, ".csv": CSV,
	".mtx": MatrixMarket, ".mm": MatrixMarket,
	".gr": DIMACS, ".dimacs": DIMACS, ".col": DIMACS, ".clq": DIMACS,
	".graph": METIS, ".metis": METIS,
	".adj": Adjacency, ".adjlist": Adjacency, ".adjacency": Adjacency,
}

// problemLine matches the line that gives a DIMACS file's size.
var problemLine = lazyregexp.New(`^\s*p\s+(sp|edges?|col|clq|max|min|asn|tw)\s+\d+\s+\d+\s*$`)

func extensionOf(name string) string {
	return strings.ToLower(filepath.Ext(compressedName.ReplaceAllString(name, "")))
}

func formatOfName(name string) Format { return extensions[extensionOf(name)] }

// recognise returns the format of a file whose preamble has been read. What the content
// says comes before what the name says.
func recognise(lines *lineReader, p preamble) (Format, error) {
	if p.banner.text != nil {
		return MatrixMarket, nil
	}
	rows, err := peekPastDIMACSComments(lines)
	if err != nil || len(rows) == 0 {
		return EdgeList, err
	}
	name, first, last := cmp.Or(lines.content.member, lines.file), rows[0], rows[len(rows)-1]
	if err := cmp.Or(refuseOpening(first.text), refuseExtension(name)); err != nil {
		return 0, lines.blameLine(first.number, err)
	}
	switch named := formatOfName(name); {
	case problemLine.Match(last.text):
		return DIMACS, nil
	case named == AutoFormat, p.konect.text != nil:
		return EdgeList, nil
	case named == CSV && detectDelimiter(first.text, blanks) == blanks:
		return EdgeList, nil
	default:
		return named, nil
	}
}

// peekPastDIMACSComments returns the lines from the first row to the first that does not
// start with c. Until then, DIMACS looks like an edge list.
func peekPastDIMACSComments(lines *lineReader) (peeked []heldLine, err error) {
	const maxLines = 10_000
	for size := 0; size <= maxLineSize && len(peeked) < maxLines; {
		line, err := lines.next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}
		peeked, size = append(peeked, lines.hold(line)), size+len(line)
		if !isDIMACSComment(line) {
			break
		}
	}
	lines.unread(peeked...)
	return peeked, nil
}
