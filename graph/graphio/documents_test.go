package graphio

import (
	"strings"
	"testing"
)

func inGraphML(keys, graph string) string {
	return "<?xml version='1.0' encoding='utf-8'?>\n<graphml xmlns=\"http://graphml.graphdrawing.org/xmlns\">" + keys + "\n" + graph + "</graphml>\n"
}

const weightKey = `<key id="d0" for="edge" attr.name="weight" attr.type="double"/>`

var graphMLFiles = []example{
	{inGraphML("", `<graph edgedefault="undirected"><node id="a&amp;b"/><node id="7"/><edge source="a&amp;b" target="7"/></graph>`), "sym|a&b>7|a&b|7"},
	{inGraphML("", `<graph edgedefault="directed"><edge source="a" target="b"/><edge source="b" target="c" directed="false"/></graph>`), "a>b|b>c|c>b"},
	{inGraphML("", `<graph><node id="a"><graph edgedefault="undirected"><node id="b"/><edge source="b" target="a"/></graph></node></graph>`), "sym|b>a|a|b"},
	{inGraphML(weightKey, `<graph><edge source="a" target="b"><data key="d0"> 2.5 </data></edge></graph>`), "a>b:2.5"},
	{inGraphML(`<key id="w" for="edge" attr.name="Weight"><default>3</default></key>`, `<graph><edge source="a" target="b"/></graph>`), "a>b:3"},
	{inGraphML(`<key id="s" attr.name="source"/>`, `<graph><edge source="a" target="b"><data key="s">web</data></edge></graph>`), "a>b"},
	{"<?xml version='1.0' encoding='ISO-8859-1'?><graphml><graph><node id='Zo\xeb'/></graph></graphml>", "Zoë"},

	{inGraphML(weightKey, "<graph><edge source='a' target='b'><data key='d0'>2</data></edge>\n<edge source='a' target='c'/></graph>"), "g:4: the weight is missing"},
	{inGraphML("", `<graph><edge source="a"/></graph>`), "g:3: a vertex name is empty"},
	{inGraphML("", `<graph/><graph/>`), "g:3: the file has a second graph; save each in a file of its own"},
	{inGraphML("", `<graph><hyperedge/></graph>`), "g:3: the graph has a hyperedge, which cannot be read"},
	{inGraphML("", strings.Repeat("<a>", maxDepth)), "g:3: the file is nested more than 100 levels deep"},
	{inGraphML(strings.Repeat("<key/>", maxKeys+1), ""), "g:2: the file declares more than 4096 keys"},
	{"<graphml><graph>", "g:1: the XML is malformed: unexpected EOF"},
	{"<gexf/>", `g:1: the file is XML with the root "gexf", and only GraphML can be read`},
}

var gmlFiles = []example{
	{"Creator \"A [1]\"\ngraph\n[\n node [ id 1 label \"Zo&#235;\" ]\n# ]\n node [id 2 label \"b\" graphics [id 9]]\n edge [source 1 target 2 value 3]\n]", "sym|Zoë>b:3|Zoë|b"},
	{"graph [ edge [ source 1 target 2 ] directed 1 node [ id 1 label \"a\" ] node [ id 2 label \"a\" ] ]", "1>2|1|2"},

	{"graph [ node [ id 1 label \"a\" ]\nedge [ source 1 target 2 ] ]", `g:2: the file has no node "2"`},
	{"graph [ edge [ source 1 target 2 miles 5 ] ]", `g:1: no column is titled weight, but "miles" holds numbers; pass --weight TITLE, or run bfs if every edge weighs 1`},
	{"graph [ node [ id ] ]", `g:1: the key "id" has no value`},
	{"graph [ node [ id \"1", "g:1: a string does not end"},
	{"graph [ node [ id 1 ]", "g:1: the file ends within a list"},
	{"graph [ ] graph [ ]", "g:1: the file has 2 graphs, and must have one"},
	{"graph [" + strings.Repeat(" a [", maxDepth), "g:1: the file is nested more than 100 levels deep"},
}

var pajekFiles = []example{
	{"% note\n*Network n\n*vertices 2\n1 \"a b\" 0.1 0.2\n2 c\n*arcs\n1 2 2.5 c Blue\n2 1 c Red\n*Edges\n", "a b>c:2.5|c>a b|a b|c"},
	{"*Vertices 3\r1 \"a\"\r*Edgeslist\r1 2 3\r", "sym|1>2|1>3|1|2|3"},
	{"*Vertices 2\n*Arcs :1 \"likes\"\n1 1\n*Edges\n1 2\n*Partition p\n*Vertices 2\n5\n5\n", "1>1|1>2|2>1|1|2"},
	{"*Vertices 2\r*Arcs\r1 2\n", "1>2|1|2"},
	{"Two monks\n\n*Vertices 2\n*Arcs\n1 2\n", "1>2|1|2"},
	{"*Partition p\n*Vertices 2\n5\n5\n*Network n\n*Vertices 2\n*Arcs\n1 2\n", "1>2|1|2"},
	{"*Vertices 2\n*Matrix\n0 2\n0.0 0\n", "1>2:2|1|2"},
	{"*Vertices 3 1\n*Matrix\n0 1\n", "sym|1>3|1|2|3"},

	{"*Vertices 2\n*Arcs\n1 3\n", "g:3: the vertex 3 is not between 1 and 2, as the header requires"},
	{"*Vertices 2\n*Matrix\n0 1\n", "g:3: the matrix has fewer entries than its 2 rows of 2"},
	{"*Vertices 2\n*Events\n", `g:2: the section "*Events" cannot be read`},
	{"*Vertices 1\n*Vertices 1\n", "g:2: the file has a second network; save each in a file of its own"},
	{"*Vertices 900000000\n", "g:1: the header declares 900000000 vertices for 0 edges; the limit is two for each edge and 20000000 more"},
}

var jsonFiles = []example{
	{`{"directed":false,"graph":{},"nodes":[{"id":1},{"id":0}],"edges":[{"weight":2,"source":0,"target":1}]}`, "sym|0>1:2|1|0"},
	{"{\n\"links\":[{\"source\":1,\"target\":0,\"value\":3}],\n\"nodes\":[{\"name\":\"a\"},{\"name\":\"b\"}]}", "b>a:3|a|b"},
	{`{"nodes":[{},{}],"links":[{"source":1,"target":0}]}`, "1>0|0|1"},
	{`{"nodes":[1,2,3],"edges":[[1,2]]}`, "1>2|1|2|3"},
	{`{"data":[],"elements":{"nodes":[{"data":{"id":"a"}},{"data":{"id":"b"}}],"edges":[{"data":{"source":"a","target":"b"}}]}}`, "a>b|a|b"},
	{`[{"to":"b","from":"a"}]`, "a>b"},
	{`{"src":"a","dst":7,"tags":["x"]}` + "\n\n" + `{"dst":"a \"b\"","src":7}`, `a>7|7>a "b"`},
	{`{"src":1,"dst":2,"time":"1970-01-02","w":2}`, "1>2:2@86400"},

	{`{"src":1,"dst":2}` + "\n" + `{"src":1,"dst":null}`, "g:2: a vertex name is empty"},
	{`{"src":1,"dst":2}` + "\n" + `{"src":1,"dst":2`, "g:2: the row is not one whole JSON object"},
	{`{"src":1,"dst":2}` + "\n" + `{"src":1,"dst":2,"weight":2}`, "g:1: the weight is missing"},
	{`{"a":1,"b":2,"c":3}`, "g:1: the titles do not say which columns are the ends of an edge; pass --src TITLE --dst TITLE"},
	{"{\"nodes\":[\"a\"],\n\"links\":[{\"source\":\"a\",\"target\":\"b\"}]}", `g:2: the file has no node "b"`},
	{`{"src":1,"dst":"a\u0000"}`, `g:1: the name "a\x00" has a zero byte`},
	{`{"nodes":[]}`, `g:1: the JSON has no array of "links" or "edges"; save a graph as node-link data, or a table as records`},
	{`{"links":[`, "g:1: the JSON is cut short"},
	{"[1, 2]", "g:1: among the links: want a JSON object"},
}

func TestGraphML(t *testing.T) { check(t, "g", weighted, graphMLFiles) }
func TestGML(t *testing.T)     { check(t, "g", weighted, gmlFiles) }
func TestPajek(t *testing.T)   { check(t, "g", weighted, pajekFiles) }
func TestJSON(t *testing.T)    { check(t, "g", weighted, jsonFiles) }

func TestADocumentMayBeOneLongLine(t *testing.T) {
	const link, links = `{"source":1,"target":2}`, maxLineSize / 20
	text := `{"links":[` + strings.Repeat(link+",", links) + link + "]}"
	if _, rows, err := readRows(strings.NewReader(text), "g", Options{}); err != nil || len(rows) != links+1 {
		t.Errorf("read %d rows, %v", len(rows), err)
	}
}
