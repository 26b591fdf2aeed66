package graphio

import (
	"errors"
	"io"
	"strings"
	"testing"
)

// readVertices returns the names as "a|b", or the error.
func readVertices(in io.Reader) string {
	r := NewVertexReader(in, "v")
	var names []string
	for {
		switch v, err := r.Read(); {
		case errors.Is(err, io.EOF):
			return strings.Join(names, "|")
		case err != nil:
			return gist(err)
		default:
			names = append(names, v.String())
		}
	}
}

const titleFirst = "; start any title with #, and put a header that titles the column id first"

const severalColumns = "the row has several columns; put one vertex on each, or add a header that titles their column id"

var vertexLists = []example{
	{"", ""},
	{"# note\n1\r\n\n New York ,\n\"Paris, TX\"", "1|New York|Paris, TX"},
	{"Label;Id\na;1\nb;2\n", "1|2"},
	{"name\nid\n", "id"},
	{zstded("1\n2\n"), "1|2"},
	{"My nodes\n\nid\n7\n8\n", "7|8"},
	{"My nodes\nid,label\n7,a\n", "7"},
	{"id label\n7 alice\n", "7"},
	{"node colour\n7 red\n", "7"},
	{"Node A\nNode B\n", "Node A|Node B"},
	{"Node ID\nNew York\n", "New York"},
	{"My nodes\nid\n7\n", "7"},
	{"a\nnode\nb\n", "v:2: this row may be a header or a vertex" + titleFirst},
	{"id\na\nnode\nb\n", "a|node|b"},
	{"people\n7\n8\n", "v:1: the first row may be a header or a vertex" + titleFirst},
	{"name\n#metoo\n# note\nx\n", "#metoo|x"},
	{"name\nParis, TX\n", "v:2: the row has 2 columns, but the header names 1; put a field that holds commas in quotes"},
	{"a,1\n", "v:1: " + severalColumns},
	{"1\n2 3\n", "v:2: " + severalColumns},
	{"label,id\na\n", "v:2: too few columns: want 2 separated by commas, found 1"},
}

func TestVertexLists(t *testing.T) {
	for _, s := range vertexLists {
		if got := readVertices(strings.NewReader(s.text)); got != s.want {
			t.Errorf("%q: got %q, want %q", s.text, got, s.want)
		}
	}
}
