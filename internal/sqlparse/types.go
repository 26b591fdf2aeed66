package sqlparse

import (
	"slices"

	"github.com/gyre-dataflow/gyre/internal/sqlparse/ast"
	"github.com/gyre-dataflow/gyre/internal/sqlparse/keyword"
	"github.com/gyre-dataflow/gyre/internal/sqlstate"
)

func (p *parser) typeName() *ast.Type {
	p.refuse("", "setof")
	t := p.keywordType()
	switch {
	case t == nil:
		t = &ast.Type{Pos: p.tok.pos}
		p.require(p.tok.isName(keyword.NoFunction))
		t.Name = p.dotted(p.advance())
		t.Modifiers = optionalList(p, p.expr)
		checkNamedType(t)
	case t.Modifiers != nil:
	case t.Name.Last() == "interval":
		p.fieldsOfInterval(t)
	case t.Name.Last() == "bpchar", t.Name.Last() == "bit":
		t.Modifiers = []ast.Expr{&ast.Literal{Pos: t.Pos, Kind: ast.Integer, Value: "1"}}
	}
	if p.accept("array") {
		t.Array = true
		if p.accept("[") {
			p.smallInteger()
			p.expect("]")
		}
		return t
	}
	for p.accept("[") {
		t.Array = true
		if !p.at("]") {
			p.smallInteger()
		}
		p.expect("]")
	}
	return t
}

// checkNamedType refuses "interval"(n), where PostgreSQL takes n for its own encoding of the fields, and not for a precision.
func checkNamedType(t *ast.Type) {
	if t.Name.Last() == "interval" && t.Modifiers != nil {
		unsupported(t.Pos, "a modifier on the quoted or qualified name of interval")
	}
}

// keywordType reads a type that the grammar spells out, but not the fields of an interval. It returns nil if none is ahead.
func (p *parser) keywordType() *ast.Type {
	name := keywordTypeName(p.tok.syntax())
	if name == "" || p.at("double") && !p.next.is("precision") {
		return nil
	}
	t := &ast.Type{Pos: p.tok.pos}
	switch word := p.advance(); word {
	case "double":
		p.advance()
	case "float":
		name = p.floatPrecision()
	case "numeric", "decimal", "dec", "bit":
		if word == "bit" && p.accept("varying") {
			name = "varbit"
		}
		t.Modifiers = optionalList(p, p.expr)
	case "character", "char", "nchar", "national":
		p.require(word != "national" || p.acceptAny("character", "char"))
		if p.accept("varying") {
			name = "varchar"
		}
		t.Modifiers = p.size()
	case "varchar", "interval":
		t.Modifiers = p.size()
	case "time", "timestamp":
		t.Modifiers = p.size()
		if p.ahead("with time") {
			name += "tz"
		}
		if p.acceptAny("with time", "without time") {
			p.expect("zone")
		}
	}
	t.Name = inCatalog(name)
	return t
}

// keywordTypeName returns the catalog's name for the type that a keyword starts, unless later words change it.
func keywordTypeName(word string) string {
	switch word {
	case "boolean":
		return "bool"
	case "smallint":
		return "int2"
	case "int", "integer":
		return "int4"
	case "bigint":
		return "int8"
	case "real":
		return "float4"
	case "float", "double":
		return "float8"
	case "numeric", "decimal", "dec":
		return "numeric"
	case "character", "char", "nchar", "national":
		return "bpchar"
	case "bit", "varchar", "time", "timestamp", "interval", "json":
		return word
	}
	return ""
}

// floatPrecision reads any number of bits after FLOAT, and returns the type that has so many.
func (p *parser) floatPrecision() string {
	if !p.at("(") {
		return "float8"
	}
	pos := p.next.pos
	bits := enclosed(p, p.smallInteger)
	if bits < 1 || bits > 53 {
		fail(pos, sqlstate.InvalidParameterValue, "precision for type float must be from 1 to 53 bits")
	}
	if bits <= 24 {
		return "float4"
	}
	return "float8"
}

// size reads an integer in parentheses, if one opens here.
func (p *parser) size() []ast.Expr {
	if !p.accept("(") {
		return nil
	}
	p.require(p.atSmallInteger())
	n := p.literal(ast.Integer)
	p.expect(")")
	return []ast.Expr{n}
}

var intervalFields = []string{"year", "month", "day", "hour", "minute", "second"}

func (p *parser) fieldsOfInterval(t *ast.Type) {
	first := slices.Index(intervalFields, p.tok.syntax())
	if first < 0 {
		return
	}
	t.Fields = p.advance()
	last, later := t.Fields, intervalFields[first+1:]
	if first < 2 {
		later = intervalFields[first+1 : 2] // A range cannot span months and days.
	}
	if len(later) > 0 && p.accept("to") {
		p.require(p.atAny(later...))
		last = p.advance()
		t.Fields += " to " + last
	}
	if last == "second" {
		t.Modifiers = p.size()
	}
}

// typedLiteral reads a type that the grammar spells out, and a string. It returns nil if the word is only the name of a column here.
func (p *parser) typedLiteral() ast.Expr {
	goesOn := p.next.kind == stringToken || p.next.is("(") || p.next.is("varying") || p.ahead("double precision") ||
		p.ahead("national char") || p.ahead("national character") || p.atAny("time", "timestamp") && p.zoneFollows()
	if !goesOn {
		return nil
	}
	t := p.keywordType()
	if t == nil {
		return nil
	}
	cast := &ast.Cast{Pos: t.Pos, X: p.stringLiteral(), Type: t}
	if t.Name.Last() == "interval" && t.Modifiers == nil {
		p.fieldsOfInterval(t)
	}
	return cast
}

func (p *parser) zoneFollows() bool {
	return p.ahead(p.tok.value+" with time") || p.ahead(p.tok.value+" without time")
}

// literalOf reads the string after a type that has an ordinary name.
func (p *parser) literalOf(t *ast.Type) ast.Expr {
	checkNamedType(t)
	return &ast.Cast{Pos: t.Pos, X: p.stringLiteral(), Type: t}
}
