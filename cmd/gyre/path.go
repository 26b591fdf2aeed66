package main

import (
	"strconv"
	"strings"

	"github.com/gyre-dataflow/gyre/internal/named"
)

// arrow stands between the vertices of a path.
const arrow = " -> "

func routeColumns[D any](appendDistance func(format, []byte, D) []byte) columns[named.Route[D]] {
	return columns[named.Route[D]]{[]string{"value", "path"}, func(f format, line []byte, before []string, r named.Route[D]) []byte {
		line = appendDistance(f, append(line, before[0]...), r.Distance)
		return appendPath(f, append(line, before[1]...), r.Path)
	}}
}

// appendPath writes an array in JSON, and otherwise one cell. There a name is in quotes if it could be mistaken for a part of the path's own syntax.
func appendPath(f format, line []byte, path named.Path) []byte {
	if f == jsonl {
		opener := byte('[')
		for v := range path.All() {
			line, opener = appendName(f, append(line, opener), v), ','
		}
		return append(line, ']')
	}
	var names []string
	for v := range path.All() {
		if strings.Contains(v.Text, "->") || strings.HasPrefix(v.Text, `"`) {
			names = append(names, strconv.Quote(v.Text))
		} else {
			names = append(names, v.String())
		}
	}
	return f.AppendText(line, strings.Join(names, arrow))
}
