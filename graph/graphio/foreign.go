package graphio

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/gyre-dataflow/gyre/internal/lazyregexp"
)

// This file recognises other formats, many of which would pass for a wrong edge list.

// signatures open files that are not text.
var signatures = []struct{ prefix, problem string }{
	{"\xfd7zXZ", "compressed with xz; unpack it first"},
	{"\x04\x22\x4d\x18", "compressed with lz4; unpack it first"},
	{"7z\xbc\xaf", "a 7z archive; unpack it first"},
	{"PK\x03\x04", "a zip archive or a workbook; unpack it, or save it as CSV"},
	{"\xd0\xcf\x11\xe0", "an Excel workbook; save it as CSV"},
	{"PAR1\x15", "Parquet; export it as CSV"},
	{"%PDF-", "a PDF document"},
}

// openings match the first row of another format.
var openings = []struct {
	pattern *lazyregexp.Regexp
	format  string
}{
	{lazyregexp.New(`(?i)^<(\?xml|!--|(!doctype|html|graphml|gexf)\b)`), "XML or HTML"},
	{lazyregexp.New(`^(\{\s*("|$)|\[\s*([\[{"]|-?\d+\s*,|$))`), "JSON"},
	{lazyregexp.New(`^\[?\([^(),]+, [^()]+\)(,|$)`), "a list of Python tuples"},
	{lazyregexp.New(`(?i)^\*(vertices|network)\b`), "Pajek"},
	{lazyregexp.New(`^((strict\s+)?(di)?graph\b[^,;]*\{|//\s|/\*)`), "DOT"},
	{lazyregexp.New(`^(graph\s*\[|Creator ")`), "GML"},
}

// foreignExtensions name formats whose first row is not always distinctive.
var foreignExtensions = map[string]string{".gml": "GML", ".dot": "DOT", ".gv": "DOT", ".gdf": "GDF"}

func refuseSignature(s source) error {
	for _, signature := range signatures {
		if s.opensWith(signature.prefix) {
			return errors.New("the file is " + signature.problem)
		}
	}
	return nil
}

func refuseOpening(row []byte) error {
	row = bytes.TrimSpace(row[:min(len(row), sampleSize)])
	for _, opening := range openings {
		if opening.pattern.Match(row) {
			return unreadable(opening.format)
		}
	}
	return nil
}

func refuseExtension(name string) error {
	if format, ok := foreignExtensions[extensionOf(name)]; ok {
		return unreadable(format)
	}
	return nil
}

func refuseArrow(field []byte) error {
	if string(field) == "->" || string(field) == "--" {
		return fmt.Errorf("%s is an arrow, not a vertex; write an edge as SRC DST", excerpt(field))
	}
	return nil
}

func unreadable(format string) error {
	return fmt.Errorf("the file looks like %s, which cannot be read; export an edge list, or pass --format edges if this is one", format)
}
