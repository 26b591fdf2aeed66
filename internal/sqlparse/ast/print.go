package ast

import (
	"strconv"
	"strings"

	"github.com/gyre-dataflow/gyre/internal/sqlparse/keyword"
)

// Format returns the canonical SQL of a node. For a statement or an expression that the parser made, that parses to the same tree,
// positions aside. It is on one line, unless a string or a name has several.
func Format(n Node) string {
	var p printer
	n.print(&p)
	return string(p.text)
}

// Quote returns a name as SQL: as it is if that is safe in every place, and otherwise in double quotes.
func Quote(name string) string {
	_, limits := keyword.Fold(name)
	plain := name != "" && limits&(keyword.Reserved|keyword.Contextual) == 0
	for i, c := range []byte(name) {
		plain = plain && ('a' <= c && c <= 'z' || c == '_' || i > 0 && '0' <= c && c <= '9')
	}
	if plain {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

// String returns the name as SQL.
func (n Name) String() string {
	parts := make([]string, len(n))
	for i, part := range n {
		parts[i] = Quote(part)
	}
	return strings.Join(parts, ".")
}

// A printer puts a space between the pieces that it is given, except inside brackets and before a comma.
// Its methods return it, so that a chain of calls reads as the SQL does.
type printer struct {
	text []byte
	// glued is set if no space is to come before the next piece.
	glued bool
}

// sql adds a piece, unless it is empty.
func (p *printer) sql(piece string) *printer {
	if piece == "" {
		return p
	}
	if len(p.text) > 0 && !p.glued && !strings.Contains(",)]", piece[:1]) {
		p.text = append(p.text, ' ')
	}
	p.text = append(p.text, piece...)
	p.glued = strings.Contains("([", piece[len(piece)-1:])
	return p
}

func (p *printer) glue() *printer {
	p.glued = true
	return p
}

func (p *printer) when(condition bool, piece string) *printer { return p.either(condition, piece, "") }

func (p *printer) either(condition bool, yes, no string) *printer {
	if condition {
		return p.sql(yes)
	}
	return p.sql(no)
}

// name adds a name after a keyword, unless the name is empty.
func (p *printer) name(before, name string) *printer {
	if name == "" {
		return p
	}
	return p.sql(before).sql(Quote(name))
}

func (p *printer) node(n Node) *printer {
	n.print(p)
	return p
}

func (p *printer) parenthesized(n Node) *printer { return p.sql("(").node(n).sql(")") }

// clause adds nodes, with commas, between two pieces. It adds nothing if there are no nodes, or the only one is absent.
func clause[N interface {
	Node
	comparable
}](p *printer, before, after string, nodes ...N) {
	var absent N
	if len(nodes) == 0 || nodes[0] == absent {
		return
	}
	p.sql(before)
	for i, n := range nodes {
		p.when(i > 0, ",").node(n)
	}
	p.sql(after)
}

func (n *Ident) print(p *printer) { p.name("", n.Name) }

func (n *SortKey) print(p *printer) {
	p.node(n.X).when(n.Desc, "DESC")
	if n.Using != nil {
		p.sql("USING").operator(n.Using)
	}
	p.sql(string(n.Nulls))
}

func (n *Type) print(p *printer) {
	before, after := n.keywords()
	if before == "" {
		before = n.Name.String()
	}
	p.sql(before).sql(n.Fields)
	if len(n.Modifiers) > 0 {
		clause(p.glue(), "(", ")", n.Modifiers...)
	}
	p.sql(after)
	if n.Array {
		p.glue().sql("[]")
	}
}

// keywords returns what goes before and after the modifiers in the standard spelling of a type, or nothing if no such spelling gives it.
func (n *Type) keywords() (before, after string) {
	if len(n.Name) != 2 || n.Name[0] != "pg_catalog" {
		return "", ""
	}
	plain, sized := len(n.Modifiers) == 0, len(n.Modifiers) == 1 && isSize(n.Modifiers[0])
	switch name := n.Name[1]; {
	case name == "numeric", name == "interval", name == "json" && plain:
		return name, ""
	case (name == "varchar" || name == "time" || name == "timestamp") && (plain || sized):
		return name, ""
	case (name == "timetz" || name == "timestamptz") && (plain || sized):
		return strings.TrimSuffix(name, "tz"), "with time zone"
	case name == "bpchar" && sized:
		return "char", ""
	case plain:
		return map[string]string{
			"bool": "boolean", "int2": "smallint", "int4": "integer", "int8": "bigint", "float4": "real", "float8": "double precision",
		}[name], ""
	}
	return "", ""
}

func isSize(x Expr) bool {
	literal, ok := x.(*Literal)
	if !ok || literal.Kind != Integer {
		return false
	}
	_, err := strconv.ParseUint(literal.Value, 10, 31)
	return err == nil
}
