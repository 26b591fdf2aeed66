package graphio

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"unicode/utf8"
)

// A member is a key of a JSON object, with the text of its value. That is nil unless the value is a string or a number.
type member struct {
	key   string
	value []byte
}

var errNotAnObject = errors.New("want a JSON object")

// membersOf returns those of an object, in order.
func membersOf(object []byte) (members []member, _ error) {
	if !utf8.Valid(object) {
		return nil, errors.New("the text is not UTF-8")
	}
	in := json.NewDecoder(bytes.NewReader(object))
	if open, _ := in.Token(); open != json.Delim('{') {
		return nil, errNotAnObject
	}
	for in.More() {
		key, err := in.Token()
		if err != nil {
			return nil, err
		}
		var value json.RawMessage
		if err := in.Decode(&value); err != nil {
			return nil, err
		}
		members = append(members, member{fmt.Sprint(key), scalarText(value)})
	}
	if end, _ := in.Token(); end != json.Delim('}') || len(bytes.Trim(object[in.InputOffset():], " \t\r\n,")) > 0 {
		return nil, errors.New("the row is not one whole JSON object")
	}
	return members, nil
}

// attributesOf returns those of a node or a link: its members, those of Cytoscape's "data", or the two ends in an array.
func attributesOf(element json.RawMessage) (members []member, err error) {
	if element[0] == '[' {
		var ends []scalar
		if json.Unmarshal(element, &ends) != nil || len(ends) != 2 {
			return nil, errors.New("want a JSON object, or an array of two ends")
		}
		return []member{{"source", ends[0]}, {"target", ends[1]}}, nil
	}
	members, err = membersOf(element)
	if err != nil || valueOf(members, "id") != nil || valueOf(members, "source") != nil || !bytes.Contains(element, []byte(`"data"`)) {
		return members, err
	}
	var wrapped struct{ Data json.RawMessage }
	if json.Unmarshal(element, &wrapped) == nil && bytes.HasPrefix(wrapped.Data, []byte("{")) {
		data, err := membersOf(wrapped.Data)
		return append(members, data...), err
	}
	return members, nil
}

func scalarText(value json.RawMessage) []byte {
	var text scalar
	if text.UnmarshalJSON(value) != nil {
		return nil
	}
	return text
}

func valueOf(members []member, key string) []byte {
	if i := slices.IndexFunc(members, func(m member) bool { return m.key == key }); i >= 0 {
		return members[i].value
	}
	return nil
}

// appendMembers appends a cell for each key.
func appendMembers(cells [][]byte, object []byte, keys []string) ([][]byte, error) {
	members, err := membersOf(object)
	for _, key := range keys {
		cells = append(cells, valueOf(members, key))
	}
	return cells, err
}

func isLinksKey(key string) bool { return key == "links" || key == "edges" }

// isJSONRow reports whether a line is a whole object, and not that of a whole graph.
func isJSONRow(text []byte) bool {
	members, err := membersOf(text)
	isScalar := func(m member) bool { return m.value != nil }
	isList := func(m member) bool { return m.value == nil && (isLinksKey(m.key) || m.key == "nodes") }
	return err == nil && count(members, isScalar) >= 2 && !slices.ContainsFunc(members, isList)
}

// openJSONLines reads a table whose titles are the keys in its head.
func openJSONLines(lines *lineReader, h *head, o *Options) (*Reader, error) {
	s, d := newSurvey(lines, h, o, nil), &document{columns: map[string]int{}}
	s.sep, s.keys, s.columns = undecided, []string{}, Columns{src: 0, dst: 1, weight: absent, time: absent}
	for _, row := range h.rows {
		members, err := membersOf(row.text)
		if err == nil { // Otherwise it is reported when it is read.
			s.body = append(s.body, splitRow{line: row, cells: d.linkOf(members, row.number).cells})
		}
	}
	if s.body != nil {
		s.titles = splitRow{line: s.body[0].line, cells: d.titles}
		if err := s.adoptAttributes(noColumns); err != nil {
			return nil, err
		}
	}
	for _, title := range d.titles {
		s.keys = append(s.keys, string(title))
	}
	if s.columns.weight == absent {
		s.keys, s.columns.weight, s.unweighted = append(s.keys, "weight"), len(s.keys), true
	}
	return s.reader(), nil
}

func (d *document) linkOf(members []member, line int) link {
	l := link{line: line}
	for _, m := range members {
		d.set(&l, m.key, m.value)
	}
	return l
}

// A nodeLink parser reads the JSON of D3 and NetworkX, or just an array of links.
type nodeLink struct {
	*document
	in       *json.Decoder
	lines    lineCounter
	hasLinks bool
}

func parseJSON(d *document, text []byte) (int, error) {
	p := &nodeLink{document: d, in: json.NewDecoder(bytes.NewReader(text)), lines: lineCounter{text: text}}
	err := p.parseGraph(bytes.HasPrefix(bytes.TrimSpace(text), []byte("[")))
	if _, after := p.in.Token(); err == nil && !errors.Is(after, io.EOF) {
		err = errors.New("text follows the graph")
	}
	switch {
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return p.lines.lineOf(int64(len(text))), errors.New("the JSON is cut short")
	case err != nil:
		return p.line(), err
	case !p.hasLinks:
		return 1, errors.New(`the JSON has no array of "links" or "edges"; save a graph as node-link data, or a table as records`)
	}
	src, hasSrc := d.columns["source"]
	dst, hasDst := d.columns["target"]
	if hasSrc && hasDst {
		d.ends.src, d.ends.dst = src, dst
	}
	for i := range d.links {
		d.links[i].undirected = d.undirected
	}
	p.nameNodes()
	return 0, nil
}

func (p *nodeLink) line() int { return p.lines.lineOf(p.in.InputOffset()) }

func (p *nodeLink) parseGraph(isArray bool) error {
	if isArray {
		return p.parseMember("links")
	}
	if open, err := p.in.Token(); open != json.Delim('{') {
		return cmp.Or(err, errNotAnObject)
	}
	for p.in.More() {
		key, err := p.in.Token()
		if err == nil {
			err = p.parseMember(fmt.Sprint(key))
		}
		if err != nil {
			return err
		}
	}
	_, err := p.in.Token()
	return err
}

func (p *nodeLink) parseMember(key string) error {
	switch {
	case key == "elements": // Cytoscape's
		return p.parseGraph(false)
	case key == "nodes":
		return p.parseArray(key, p.addNode)
	case isLinksKey(key):
		p.hasLinks = true
		return p.parseArray(key, func(object json.RawMessage) error {
			members, err := attributesOf(object)
			p.links = append(p.links, p.linkOf(members, p.line()))
			return err
		})
	}
	var value json.RawMessage
	err := p.in.Decode(&value)
	p.undirected = p.undirected || key == "directed" && string(value) == "false"
	return err
}

func (p *nodeLink) parseArray(key string, add func(json.RawMessage) error) error {
	if open, err := p.in.Token(); open != json.Delim('[') {
		return cmp.Or(err, fmt.Errorf("%q is not an array", key))
	}
	for p.in.More() {
		var element json.RawMessage
		if err := p.in.Decode(&element); err != nil {
			return err
		}
		if err := add(element); err != nil {
			return fmt.Errorf("among the %s: %w", key, err)
		}
	}
	_, err := p.in.Token()
	return err
}

func (p *nodeLink) addNode(element json.RawMessage) error {
	if id := scalarText(element); id != nil {
		p.nodes = append(p.nodes, node{line: p.line(), id: id})
		return nil
	}
	members, err := attributesOf(element)
	n := node{line: p.line()}
	for _, key := range []string{"label", "name", "key", "id"} { // The last is preferred.
		if value := valueOf(members, key); value != nil {
			n.id = value
		}
	}
	p.nodes = append(p.nodes, n)
	return err
}

// nameNodes settles how links refer to nodes: by their ids or, as in early D3, by their positions.
func (p *nodeLink) nameNodes() {
	ids, positions := map[string][]byte{}, map[string][]byte{}
	for i, n := range p.nodes {
		ids[string(n.id)], positions[strconv.Itoa(i)] = n.id, n.id
	}
	fits := func(names map[string][]byte) bool {
		return every(p.links, func(l link) bool {
			_, hasSrc := names[string(cellAt(l.cells, p.ends.src))]
			_, hasDst := names[string(cellAt(l.cells, p.ends.dst))]
			return hasSrc && hasDst
		})
	}
	switch _, hasUnnamed := ids[""]; {
	case len(p.nodes) == 0 || p.ends.src == absent:
	case !hasUnnamed && fits(ids) || !fits(positions):
		p.names = ids
	default:
		for i := range p.nodes {
			p.nodes[i].id, p.nodes[i].label = strconv.AppendInt(nil, int64(i), 10), p.nodes[i].id
		}
		p.nameByLabels()
	}
}
