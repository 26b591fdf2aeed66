package main

import (
	"strings"
	"testing"
)

func TestOutputFormats(t *testing.T) {
	const awkward = "-3;=1+1\n\"a\tb\";\"say \"\"x\"\", y\"\n@c;\"d;e\"\n"
	for _, c := range []struct{ args, graph, want string }{
		{"wcc --output-format csv", "", "vertex,value\n"},
		{"wcc --output-format jsonl", "", ""},
		{"bfs --source 1 --output-format CSV --changes", "1 2", "time,diff,vertex,value\n0,1,1,0\n0,1,2,1\n"},
		{"sssp --source 1 --output-format jsonl --changes", "1 2 .5", `{"time":0,"diff":1,"vertex":"1","value":0}
{"time":0,"diff":1,"vertex":"2","value":0.5}
`},
		{"bfs --source a --paths", "a,b->c\nb->c,7", "7\t2\ta -> \"b->c\" -> 7\na\t0\ta\nb->c\t1\ta -> \"b->c\"\n"},
		{"sssp --source 1 --paths --top 2 --output-format csv", "1 2 5\n1 3 .5", "vertex,value,path\n1,0,1\n3,0.5,1 -> 3\n"},
		{"bfs --source 1 --paths --changes --output-format jsonl", "1 2", `{"time":0,"diff":1,"vertex":"1","value":0,"path":["1"]}
{"time":0,"diff":1,"vertex":"2","value":1,"path":["1","2"]}
`},
		{"wcc --output-format csv", awkward, `vertex,value
-3,-3
'=1+1,-3
'@c,'@c
a\tb,a\tb
"d;e",'@c
"say ""x"", y",a\tb
`},
		{"wcc --output-format jsonl", awkward, `{"vertex":"-3","value":"-3"}
{"vertex":"=1+1","value":"-3"}
{"vertex":"@c","value":"@c"}
{"vertex":"a\tb","value":"a\tb"}
{"vertex":"d;e","value":"@c"}
{"vertex":"say \"x\", y","value":"a\tb"}
`},
	} {
		if got := gyre(t, c.graph, strings.Fields(c.args+" -")...); got != (outcome{out: c.want}) {
			t.Errorf("gyre %s: got %+v, want\n%s", c.args, got, c.want)
		}
	}
}
