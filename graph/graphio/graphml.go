package graphio

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding/charmap"
)

// maxKeys bounds the work for each edge.
const maxKeys = 4096

// A graphML parser reads the elements that make up a graph, at any depth, and passes over the rest.
type graphML struct {
	*document
	in *xml.Decoder
	// keys are the attributes that edges may have, in the order of their declaration.
	keys []graphMLKey
	// path has the elements that are open, and defaults whether edges are undirected in each graph among them.
	path     []xml.StartElement
	defaults []bool
	graphs   int
	text     []byte // since the last element opened
}

type graphMLKey struct {
	id, name string
	fallback []byte
}

func parseGraphML(d *document, text []byte) (int, error) {
	d.setEndsApart()
	g := &graphML{document: d, in: xml.NewDecoder(bytes.NewReader(text))}
	g.in.CharsetReader = decodeCharset
	for {
		token, err := g.in.Token()
		line, _ := g.in.InputPos()
		switch syntax, isSyntax := errors.AsType[*xml.SyntaxError](err); {
		case isSyntax:
			return line, errors.New("the XML is malformed: " + syntax.Msg)
		case errors.Is(err, io.EOF) && g.graphs == 0:
			return line, errors.New("the file has no graph element")
		case errors.Is(err, io.EOF):
			return 0, nil
		case err == nil:
			err = g.take(token, line)
		}
		if err != nil {
			return line, err
		}
	}
}

// decodeCharset leaves UTF-16 alone, since it has been decoded already.
func decodeCharset(name string, in io.Reader) (io.Reader, error) {
	switch strings.ToLower(name) {
	case "utf8", "utf-16", "us-ascii", "ascii":
		return in, nil
	case "iso-8859-1", "latin1", "windows-1252":
		return charmap.Windows1252.NewDecoder().Reader(in), nil
	}
	return nil, errors.New("save the file as UTF-8")
}

func (g *graphML) take(token xml.Token, line int) error {
	switch t := token.(type) {
	case xml.StartElement:
		if len(g.path) == maxDepth {
			return errTooDeep
		}
		g.path, g.text = append(g.path, t), nil
		return g.open(t, line)
	case xml.CharData:
		g.text = append(g.text, t...)
	case xml.EndElement:
		g.close(g.path[len(g.path)-1])
		g.path = g.path[:len(g.path)-1]
	}
	return nil
}

// within reports whether the innermost element has this name and parent.
func (g *graphML) within(name, parent string) bool {
	n := len(g.path)
	return n >= 2 && g.path[n-1].Name.Local == name && g.path[n-2].Name.Local == parent
}

func (g *graphML) open(e xml.StartElement, line int) error {
	switch {
	case len(g.path) == 1 && e.Name.Local != "graphml":
		return fmt.Errorf("the file is XML with the root %s, and only GraphML can be read", excerpt([]byte(e.Name.Local)))
	case g.within("key", "graphml") && len(g.keys) == maxKeys:
		return fmt.Errorf("the file declares more than %d keys", maxKeys)
	case g.within("key", "graphml"):
		g.keys = append(g.keys, graphMLKey{id: attribute(e, "id"), name: cmp.Or(attribute(e, "attr.name"), attribute(e, "id"))})
	case e.Name.Local == "graph":
		return g.openGraph(attribute(e, "edgedefault") == "undirected")
	case g.within("node", "graph"):
		g.nodes = append(g.nodes, node{line: line, id: []byte(attribute(e, "id"))})
	case g.within("edge", "graph"):
		g.openEdge(e, line)
	case g.within("hyperedge", "graph"):
		return errors.New("the graph has a hyperedge, which cannot be read")
	}
	return nil
}

func (g *graphML) openGraph(undirected bool) error {
	if len(g.defaults) == 0 {
		g.graphs, g.undirected = g.graphs+1, undirected
	}
	if g.graphs > 1 {
		return errors.New("the file has a second graph; save each in a file of its own")
	}
	g.defaults = append(g.defaults, undirected)
	return nil
}

func (g *graphML) openEdge(e xml.StartElement, line int) {
	l := link{line: line, cells: [][]byte{[]byte(attribute(e, "source")), []byte(attribute(e, "target"))}, undirected: g.defaults[len(g.defaults)-1]}
	if directed := attribute(e, "directed"); directed != "" {
		l.undirected = directed == "false" || directed == "0"
	}
	for _, key := range g.keys {
		if key.fallback != nil {
			g.set(&l, key.name, key.fallback)
		}
	}
	g.links = append(g.links, l)
}

func (g *graphML) close(e xml.StartElement) {
	switch {
	case e.Name.Local == "graph":
		g.defaults = g.defaults[:len(g.defaults)-1]
	case g.within("default", "key") && len(g.keys) > 0:
		if domain := attribute(g.path[len(g.path)-2], "for"); domain == "edge" || domain == "all" || domain == "" {
			g.keys[len(g.keys)-1].fallback = g.text
		}
	case g.within("data", "edge") && len(g.links) > 0:
		name := attribute(e, "key")
		if i := slices.IndexFunc(g.keys, func(key graphMLKey) bool { return key.id == name }); i >= 0 {
			name = g.keys[i].name
		}
		g.set(&g.links[len(g.links)-1], name, g.text)
	}
	g.text = nil
}

func attribute(e xml.StartElement, name string) string {
	for _, a := range e.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}
