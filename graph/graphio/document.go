package graphio

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gyre-dataflow/gyre/internal/tabular"
)

const (
	// These limit the formats that are held in memory: their text, their links times their attributes, and their nesting.
	maxDocumentSize = 256 << 20
	maxCells        = 1 << 26
	maxDepth        = 100
)

var errTooDeep = fmt.Errorf("the file is nested more than %d levels deep", maxDepth)

// A document is a graph in a format that lists nodes and links. Its links are the rows of a table, whose titles are their attributes.
type document struct {
	nodes []node
	// numbered declares the nodes 1 to this, without room for each.
	numbered int64
	// names gives a node's name by the way that links refer to it. If it is nil, they refer to it by its name.
	names map[string][]byte

	links  []link
	titles titles
	cells  int // that links have, or would have if there were room
	// columns has the index of each attribute. ends has that of the ends, if the format sets them apart from the attributes.
	columns map[string]int
	ends    Columns
	// undirected is the default of links, and so what a graph without any is.
	undirected bool
}

type node struct {
	line      int
	id, label []byte
}

type link struct {
	line       int
	cells      [][]byte
	undirected bool
}

// A documentParser fills a document. Its error concerns the line that it returns.
type documentParser func(d *document, text []byte) (line int, err error)

var documentParsers = map[Format]documentParser{GraphML: parseGraphML, GML: parseGML, Pajek: parsePajek, JSON: parseJSON}

// setEndsApart makes the first two cells of each link its ends.
func (d *document) setEndsApart() {
	d.titles, d.ends.src, d.ends.dst = titles{[]byte("source"), []byte("target")}, 0, 1
}

// set gives a link an attribute. Those beyond a limit are dropped, since each would widen every later link.
func (d *document) set(l *link, title string, value []byte) {
	const maxAttributes = 256
	i, known := d.columns[title]
	switch {
	case known:
	case len(d.titles) >= maxAttributes && !isValueTitle([]byte(title)):
		return
	default:
		i, d.columns[title], d.titles = len(d.titles), len(d.titles), append(d.titles, []byte(title))
	}
	added := max(0, i+1-len(l.cells))
	d.cells += added
	if d.cells <= maxCells {
		l.cells = append(l.cells, make([][]byte, added)...)
		l.cells[i] = bytes.TrimSpace(value)
	}
}

// nameByLabels has nodes known by their labels, if each has one of its own.
func (d *document) nameByLabels() {
	names, taken := map[string][]byte{}, map[string]bool{}
	for _, n := range d.nodes {
		label := bytes.TrimSpace(n.label)
		if len(label) == 0 || taken[string(label)] || !utf8.Valid(label) {
			return
		}
		names[string(n.id)], taken[string(label)] = label, true
	}
	if len(names) > 0 && int64(len(names)) >= d.numbered {
		d.names, d.numbered = names, 0
	}
}

func (d *document) nameOf(id []byte) ([]byte, error) {
	name, known := d.names[string(id)]
	switch {
	case d.names == nil || len(id) == 0:
		return bytes.TrimSpace(id), nil
	case !known:
		return nil, fmt.Errorf("the file has no node %s", excerpt(id))
	}
	return name, nil
}

func openDocument(parse documentParser, lines *lineReader, o *Options) (*Reader, error) {
	first := lines.Lines()
	text, err := io.ReadAll(io.LimitReader(lines, maxDocumentSize+1))
	if len(text) > maxDocumentSize {
		err = fmt.Errorf("the file is larger than the limit of %d MiB for its format; export an edge list", maxDocumentSize>>20)
	}
	if err != nil {
		return nil, lines.blameLine(first+1+bytes.Count(text, []byte("\n")), err)
	}
	text = bytes.TrimPrefix(text, []byte(tabular.ByteOrderMark))
	if bytes.Count(text, []byte("\r")) > bytes.Count(text, []byte("\r\n")) {
		text = []byte(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)))
	}
	d := &document{columns: map[string]int{}, ends: noColumns}
	line, err := parse(d, text)
	if d.cells > maxCells {
		err = fmt.Errorf("the edges have more than the limit of %d attributes in all; export an edge list", maxCells)
	}
	if err != nil {
		return nil, lines.blameLine(first+line, err)
	}
	l, err := d.layout(lines, o)
	if err != nil {
		return nil, err
	}
	r := &documentReader{document: d, lines: lines, parser: newEdgeParser(l, o), size: declared{vertices: d.numbered}}
	return &Reader{body: &serial{next: r.next}, symmetric: l.symmetric, timed: l.columns.time != absent}, nil
}

func (d *document) layout(lines *lineReader, o *Options) (*layout, error) {
	s := newSurvey(lines, new(head), o, nil)
	s.sep, s.columns, s.symmetric = blanks, Columns{src: 0, dst: 1, weight: absent, time: absent}, d.undirected
	if len(d.links) == 0 {
		return &s.layout, nil
	}
	s.symmetric = every(d.links, func(l link) bool { return l.undirected })
	s.titles = splitRow{line: line{number: d.links[0].line}, cells: d.titles}
	for _, l := range d.links[:min(len(d.links), headRows)] {
		s.body = append(s.body, splitRow{line: line{number: l.line}, cells: l.cells})
	}
	return &s.layout, s.adoptAttributes(d.ends)
}

// adoptAttributes finds the columns of a table whose titles are the keys of its rows.
func (s *survey) adoptAttributes(ends Columns) (err error) {
	t := titles(s.titles.cells)
	s.all = slices.Concat(sample{s.titles}, s.body)
	s.columns, err = t.columns(ends, s.options)
	if err == nil && s.options.Weights && s.columns.weight == absent {
		err = t.checkUnweighted(s.columns, s.body)
	}
	if err != nil {
		return s.refuse(s.titles.number, err)
	}
	return s.checkValues(s.body)
}

// A documentReader gives a document's links, and then its nodes.
type documentReader struct {
	*document
	lines  *lineReader
	parser edgeParser
	size   declared
}

func (r *documentReader) next(rows []Row) (_ []Row, err error) {
	var longer []Row
	switch {
	case len(r.links) > 0:
		l := r.links[0]
		r.links, r.lines.number = r.links[1:], l.line
		if longer, err = r.appendLink(rows, l); err != nil {
			r.lines.text = bytes.Join(l.cells, []byte("\t"))
		}
	case len(r.nodes) > 0:
		n := r.nodes[0]
		r.nodes, r.lines.number, r.lines.text = r.nodes[1:], n.line, n.id
		longer, err = r.appendNode(rows, n)
	default:
		var row Row
		if err := r.size.listVertex(&row); err != nil {
			return rows, err
		}
		return append(rows, row), nil
	}
	if err != nil {
		return rows, r.lines.reject(err)
	}
	return longer, nil
}

func (r *documentReader) appendLink(rows []Row, l link) (_ []Row, err error) {
	p := &r.parser
	p.cells = append(append(p.cells[:0], l.cells...), make([][]byte, len(r.titles)-len(l.cells))...)
	for _, end := range []int{p.columns.src, p.columns.dst} {
		if p.cells[end], err = r.nameOf(p.cells[end]); err != nil {
			return nil, err
		}
	}
	longer, err := p.appendEdge(rows, p.cells, nil)
	if err != nil || !l.undirected || p.symmetric {
		return longer, err
	}
	return appendBothWays(rows, longer[len(rows)]), nil
}

func (r *documentReader) appendNode(rows []Row, n node) ([]Row, error) {
	name, err := r.nameOf(n.id)
	if err != nil {
		return nil, err
	}
	v, err := parseVertex(name)
	return append(rows, vertexRow(v)), err
}

// A lineCounter finds the lines of offsets that never go back.
type lineCounter struct {
	text         []byte
	offset, ends int
}

func (c *lineCounter) lineOf(offset int64) int {
	next := max(c.offset, min(int(offset), len(c.text)))
	c.offset, c.ends = next, c.ends+bytes.Count(c.text[c.offset:next], []byte("\n"))
	return c.ends + 1
}
