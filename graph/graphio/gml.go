package graphio

import (
	"bytes"
	"errors"
	"fmt"
	"html"
	"slices"
)

// A gml parser reads keys, each followed by a number, a string, or a list of the same in brackets.
type gml struct {
	*document
	text     []byte
	offset   int
	lines    lineCounter
	graphs   int
	directed bool
}

func parseGML(d *document, text []byte) (int, error) {
	d.setEndsApart()
	g := &gml{document: d, text: text, lines: lineCounter{text: text}}
	err := g.parseList(nil)
	if err == nil && g.graphs != 1 {
		err = fmt.Errorf("the file has %d graphs, and must have one", g.graphs)
	}
	d.undirected = !g.directed
	for i := range d.links {
		d.links[i].undirected = d.undirected
	}
	d.nameByLabels()
	return g.line(), err
}

func (g *gml) line() int { return g.lines.lineOf(int64(g.offset)) }

// parseList reads up to the bracket that closes the list at a path of keys, or for the empty path to the end.
func (g *gml) parseList(path []string) error {
	if len(path) > maxDepth {
		return errTooDeep
	}
	for {
		key := g.token()
		switch {
		case key == nil && path == nil, string(key) == "]" && path != nil:
			return nil
		case key == nil:
			return errors.New("the file ends within a list")
		case key[0] == '"' || key[0] == '[' || key[0] == ']':
			return fmt.Errorf("%s stands where a key should", excerpt(key))
		}
		if err := g.parseValue(append(path, string(key))); err != nil {
			return err
		}
	}
}

func (g *gml) parseValue(path []string) error {
	switch value := g.token(); {
	case value == nil || string(value) == "]":
		return fmt.Errorf("the key %s has no value", excerpt([]byte(path[len(path)-1])))
	case string(value) == "[":
		g.openList(path)
		return g.parseList(path)
	case value[0] != '"':
		g.assign(path, value)
	case len(value) < 2 || value[len(value)-1] != '"':
		return errors.New("a string does not end")
	default:
		g.assign(path, []byte(html.UnescapeString(string(value[1:len(value)-1]))))
	}
	return nil
}

func (g *gml) openList(path []string) {
	switch {
	case slices.Equal(path, []string{"graph"}):
		g.graphs++
	case slices.Equal(path, []string{"graph", "node"}):
		g.nodes = append(g.nodes, node{line: g.line()})
	case slices.Equal(path, []string{"graph", "edge"}):
		g.links = append(g.links, link{line: g.line(), cells: make([][]byte, 2)})
	}
}

func (g *gml) assign(path []string, value []byte) {
	switch key := path[len(path)-1]; {
	case path[0] != "graph":
	case len(path) == 2 && key == "directed":
		g.directed = string(value) != "0"
	case len(path) != 3:
	case path[1] == "node" && key == "id":
		g.nodes[len(g.nodes)-1].id = value
	case path[1] == "node" && key == "label":
		g.nodes[len(g.nodes)-1].label = value
	case path[1] != "edge" || key == "id":
	case key == "source":
		g.links[len(g.links)-1].cells[0] = value
	case key == "target":
		g.links[len(g.links)-1].cells[1] = value
	default:
		g.set(&g.links[len(g.links)-1], key, value)
	}
}

// token returns the next bracket, word or string with its quotes, or nil at the end. A # opens a comment.
func (g *gml) token() []byte {
	rest := bytes.TrimLeft(g.text[g.offset:], " \t\r\n")
	for len(rest) > 0 && rest[0] == '#' {
		_, rest, _ = bytes.Cut(rest, []byte("\n"))
		rest = bytes.TrimLeft(rest, " \t\r\n")
	}
	length := len(rest)
	switch {
	case len(rest) == 0:
		rest = nil
	case rest[0] == '"':
		if end := bytes.IndexByte(rest[1:], '"'); end >= 0 {
			length = end + 2
		}
	default:
		if end := bytes.IndexAny(rest, " \t\r\n[]"); end >= 0 {
			length = max(end, 1)
		}
	}
	g.offset = len(g.text) - len(rest) + length
	return rest[:length]
}
