package graphio

import (
	"errors"
	"io"
	"strconv"

	"github.com/gyre-dataflow/gyre/internal/lazyregexp"
)

var (
	bannerLine     = lazyregexp.New(`(?i)^\s*%+\s*MatrixMarket\b`)
	konectLine     = lazyregexp.New(`^%\s*(sym|asym|bip)(?:[\s,;]+([\w-]+))?[\s,;]*$`)
	konectSize     = lazyregexp.New(`^%\s*(\d+)\s+\d+\s+\d+\s*$`)
	snapSize       = lazyregexp.New(`(?i)^#\s*Nodes:\s*\d+,?\s+Edges:\s*(\d+)\s*$`)
	snapUndirected = lazyregexp.New(`(?i)^#\s*Undirected graph\s*([:(]|$)`)
	separatorLine  = lazyregexp.New(`(?i)^"?sep=([,;|\t ])"?[\s,;]*$`)
)

// A preamble is what the lines above a file's first row say about the file.
type preamble struct {
	banner      heldLine  // Matrix Market's
	konect      heldLine  // such as "% sym unweighted"
	lastComment heldLine  // may hold the titles of the columns
	separator   separator // from Excel's "sep=;"
	undirected  bool      // by SNAP's comment
	size        statedSize
}

// readPreamble leaves the first row to be read next.
func readPreamble(lines *lineReader) (p preamble, err error) {
	for {
		line, err := lines.next()
		switch {
		case errors.Is(err, io.EOF):
			return p, nil
		case err != nil:
			return p, err
		case separatorLine.Match(line):
			p.separator = separator(separatorLine.FindSubmatch(line)[1][0])
		case isRow(line):
			lines.unread(lines.hold(line))
			return p, nil
		case p.banner.text == nil && bannerLine.Match(line):
			p.banner = lines.hold(line)
		case konectLine.Match(line):
			p.konect = lines.hold(line)
		case isComment(line):
			p.seeComment(lines.hold(line))
		}
	}
}

func (p *preamble) seeComment(line heldLine) {
	p.lastComment = line
	p.undirected = p.undirected || snapUndirected.Match(line.text)
	size := snapSize.FindSubmatch(line.text)
	if size == nil && p.konect.text != nil && line.number == p.konect.number+1 {
		size = konectSize.FindSubmatch(line.text)
	}
	if size == nil {
		return
	}
	if edges, err := strconv.Atoi(string(size[1])); err == nil {
		p.size = statedSize{line: line.number, edges: edges}
	}
}

// isSymmetric reports whether KONECT's or SNAP's line says so. It refuses the kinds of network
// whose rows do not mean what an edge list's do.
func (p preamble) isSymmetric() (bool, error) {
	switch kind := konectLine.FindSubmatch(p.konect.text); {
	case kind == nil:
		return p.undirected, nil
	case string(kind[1]) == "bip":
		return false, errors.New("the network is bipartite, so one number names a different vertex in each column; give the two sides distinct names and remove this line")
	case string(kind[2]) == "dynamic":
		return false, errors.New("the network is dynamic, so some rows remove edges; write them as TIME OP SRC DST for --updates")
	default:
		return string(kind[1]) == "sym", nil
	}
}
