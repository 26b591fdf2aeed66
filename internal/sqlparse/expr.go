package sqlparse

import (
	"strings"

	"github.com/gyre-dataflow/gyre/internal/sqlparse/ast"
	"github.com/gyre-dataflow/gyre/internal/sqlparse/keyword"
)

// A context says which words end an expression, though elsewhere they would be operators.
type context uint8

const (
	anywhere context = iota
	// restricted is for places that AND, IN or NOT can follow. It allows operators of symbols, casts and IS DISTINCT FROM.
	restricted
	// beforeLabel is for an output column, whose label may be any operator's keyword.
	beforeLabel
	// beforeSimilar is for the first argument of SUBSTRING.
	beforeSimilar
)

// inner returns the context of an operand. Only the restriction reaches so far.
func (c context) inner() context {
	if c == restricted {
		return restricted
	}
	return anywhere
}

func (p *parser) expr() ast.Expr { return p.exprAbove(0, anywhere) }

// exprAfter reads an expression if the phrase is ahead of it.
func (p *parser) exprAfter(phrase string) ast.Expr {
	if !p.accept(phrase) {
		return nil
	}
	return p.expr()
}

// exprAbove reads an expression up to the first operator that binds no more tightly than level.
func (p *parser) exprAbove(level ast.Precedence, c context) ast.Expr {
	p.enter()
	x := p.operators(p.operand(c.inner()), level, c)
	p.leave()
	return x
}

// operators reads what follows the first operand of exprAbove.
func (p *parser) operators(x ast.Expr, level ast.Precedence, c context) ast.Expr {
	for links := 0; ; {
		next := p.precedence(c)
		if next <= level {
			return x
		}
		if next > ast.PrecAnd {
			links++
			p.link(links)
		}
		x = p.infix(x, next, c.inner())
	}
}

// precedence returns that of the operator ahead, or 0 if none is.
func (p *parser) precedence(c context) ast.Precedence {
	switch {
	case p.tok.kind == operatorToken:
		return ast.InfixPrecedence(p.tok.value)
	case p.at("::"):
		return ast.PrecCast
	case p.tok.kind != nameToken || !p.tok.bare:
		return 0
	case c == restricted && !p.atAny("is", "operator"):
		return 0
	case c == beforeLabel && p.tok.isName(keyword.NoBareLabel) && p.next.endsTargets():
		return 0
	case c == beforeSimilar && p.at("similar") && !p.next.is("to"):
		return 0
	}
	switch p.tok.value {
	case "or":
		return ast.PrecOr
	case "and":
		return ast.PrecAnd
	case "is", "isnull", "notnull":
		return ast.PrecIs
	case "operator":
		return ast.PrecOther
	case "at":
		return ast.PrecAt
	case "collate":
		return ast.PrecCollate
	}
	if p.tok.isMatch() || p.at("not") && p.next.isMatch() {
		return ast.PrecMatch
	}
	return 0
}

func (t *token) isMatch() bool {
	switch t.syntax() {
	case "between", "in", "like", "ilike", "similar":
		return true
	}
	return false
}

// operand reads a primary expression with any prefix operators.
func (p *parser) operand(c context) ast.Expr {
	pos := p.tok.pos
	switch {
	case p.at("-"), p.at("+"):
		sign := p.advance()
		return signed(pos, sign, p.exprAbove(ast.PrecSign, c))
	case p.tok.kind == operatorToken && ast.InfixPrecedence(p.tok.value) == ast.PrecOther, p.ahead("operator ("):
		return &ast.Unary{Pos: pos, Op: p.operator(), X: p.exprAbove(ast.PrecOther, c)}
	case c == restricted:
		return p.primary()
	case p.accept("not"):
		return &ast.Not{Pos: pos, X: p.exprAbove(ast.PrecNot, c)}
	case p.accept("default"):
		return &ast.Default{Pos: pos}
	}
	return p.overlaps(p.primary(), pos)
}

// overlaps reads any OVERLAPS after x, a primary expression that started at start.
func (p *parser) overlaps(x ast.Expr, start ast.Pos) ast.Expr {
	if !p.at("overlaps") {
		return x
	}
	call := builtin(p.tok.pos, "overlaps", p.period(x, start)...)
	p.advance()
	start = p.tok.pos
	call.Args = append(call.Args, p.period(p.primary(), start)...)
	return call
}

// period returns the two ends in an operand of OVERLAPS that started at pos.
func (p *parser) period(x ast.Expr, pos ast.Pos) []ast.Expr {
	row, ok := x.(*ast.Row)
	p.require(ok && row.Pos == pos)
	if len(row.Fields) != 2 {
		invalid(pos, "each side of OVERLAPS must have two values")
	}
	return row.Fields
}

// signed applies a sign. A minus joins a number, so that the least integer of a type is a literal of that type.
func signed(pos ast.Pos, sign string, x ast.Expr) ast.Expr {
	number, ok := x.(*ast.Literal)
	if sign == "+" || !ok || !number.IsNumber() {
		return &ast.Unary{Pos: pos, Op: ast.Name{sign}, X: x}
	}
	magnitude, negative := strings.CutPrefix(number.Value, "-")
	number.Pos, number.Value = pos, magnitude
	if !negative {
		number.Value = "-" + magnitude
	}
	return number
}

// operator reads symbols, or OPERATOR(schema.symbols).
func (p *parser) operator() ast.Name {
	var op ast.Name
	wrapped := p.accept("operator")
	if wrapped {
		p.expect("(")
		for p.tok.kind != operatorToken {
			op = append(op, p.name())
			p.expect(".")
		}
	}
	p.require(p.tok.kind == operatorToken)
	op = append(op, p.advance())
	if wrapped {
		p.expect(")")
	}
	return op
}

// rightOperand reads the last operand of an operator, and refuses a second operator of a level that does not associate.
func (p *parser) rightOperand(level ast.Precedence, c context) ast.Expr {
	x := p.exprAbove(level, c)
	if ast.PrecIs <= level && level <= ast.PrecMatch {
		p.require(p.precedence(c) != level)
	}
	return x
}

// infix reads an operator of the given level, with whatever it takes after x.
func (p *parser) infix(x ast.Expr, level ast.Precedence, c context) ast.Expr {
	pos := p.tok.pos
	switch level {
	case ast.PrecOr, ast.PrecAnd:
		or := p.advance() == "or"
		chain, ok := x.(*ast.Logic)
		if !ok || chain.Or != or {
			chain = &ast.Logic{Pos: pos, Or: or, Args: append(make([]ast.Expr, 0, 2), x)}
		}
		chain.Args = append(chain.Args, p.exprAbove(level, c))
		return chain
	case ast.PrecIs:
		return p.is(x, c)
	case ast.PrecMatch:
		return p.match(x)
	case ast.PrecAt:
		p.advance()
		if p.accept("local") {
			return builtin(pos, "timezone", x)
		}
		p.expect("time zone")
		return builtin(pos, "timezone", p.exprAbove(level, c), x)
	case ast.PrecCollate:
		p.advance()
		return &ast.Collate{Pos: pos, X: x, Collation: p.dotted(p.name())}
	case ast.PrecCast:
		p.advance()
		return &ast.Cast{Pos: pos, X: x, Type: p.typeName()}
	}
	op := p.operator()
	if c != restricted && p.atQuantifier() {
		return p.quantified(pos, x, op)
	}
	return &ast.Binary{Pos: pos, Op: op, Left: x, Right: p.rightOperand(level, c)}
}

func (p *parser) is(x ast.Expr, c context) ast.Expr {
	pos := p.tok.pos
	if word := p.advance(); word != "is" {
		return &ast.Is{Pos: pos, X: x, Not: word == "notnull", Test: ast.IsNull}
	}
	not := p.accept("not")
	if p.accept("distinct") {
		p.expect("from")
		return &ast.IsDistinct{Pos: pos, Not: not, Left: x, Right: p.rightOperand(ast.PrecIs, c)}
	}
	p.refuse("IS ", "document", "json")
	p.require(c != restricted)
	if test := choose(p, ast.IsNull, ast.IsTrue, ast.IsFalse, ast.IsUnknown); test != "" {
		return &ast.Is{Pos: pos, X: x, Not: not, Test: test}
	}
	call := builtin(pos, "is_normalized", x)
	if !p.at("normalized") {
		call.Args = append(call.Args, p.normalForm())
	}
	p.expect("normalized")
	if not {
		return &ast.Not{Pos: pos, X: call}
	}
	return call
}

// match reads BETWEEN, IN, LIKE, ILIKE or SIMILAR TO.
func (p *parser) match(x ast.Expr) ast.Expr {
	pos := p.tok.pos
	not := p.accept("not")
	switch p.advance() {
	case "between":
		n := &ast.Between{Pos: pos, Not: not, X: x, Symmetric: choose(p, "SYMMETRIC", "ASYMMETRIC") == "SYMMETRIC"}
		n.Lower = p.exprAbove(0, restricted)
		p.expect("and")
		n.Upper = p.rightOperand(ast.PrecMatch, anywhere)
		return n
	case "in":
		n := &ast.In{Pos: pos, Not: not, X: x}
		p.expect("(")
		first, query := p.exprOrQuery()
		n.Query = query
		if query == nil {
			n.List = listFrom(p, first, p.expr)
		}
		p.expect(")")
		return n
	case "like":
		return p.pattern(&ast.Match{Pos: pos, Kind: ast.Like, Not: not, X: x}, "~~")
	case "ilike":
		return p.pattern(&ast.Match{Pos: pos, Kind: ast.ILike, Not: not, X: x}, "~~*")
	}
	p.expect("to")
	return p.pattern(&ast.Match{Pos: pos, Kind: ast.Similar, Not: not, X: x}, "")
}

// pattern completes n. If its kind has an operator, a quantifier can come instead of the pattern.
func (p *parser) pattern(n *ast.Match, op string) ast.Expr {
	if op != "" && p.atQuantifier() {
		if n.Not {
			op = "!" + op
		}
		return p.quantified(n.Pos, n.X, ast.Name{op})
	}
	n.Pattern = p.rightOperand(ast.PrecMatch, anywhere)
	if p.accept("escape") {
		n.Escape = p.rightOperand(ast.PrecMatch, anywhere)
	}
	return n
}

func (p *parser) atQuantifier() bool { return p.at("any") || p.at("some") || p.at("all") }

func (p *parser) quantified(pos ast.Pos, x ast.Expr, op ast.Name) ast.Expr {
	n := &ast.Quantified{Pos: pos, X: x, Op: op, All: p.advance() == "all"}
	p.expect("(")
	n.Array, n.Query = p.exprOrQuery()
	p.expect(")")
	return n
}

// exprOrQuery reads what follows an opening parenthesis, and returns one of the two.
func (p *parser) exprOrQuery() (ast.Expr, *ast.Query) {
	if p.atQuery() {
		return nil, p.query()
	}
	x := p.expr()
	if sub, ok := x.(*ast.Subquery); ok && sub.Kind == ast.Scalar && !p.at(",") {
		return nil, p.queryFrom(sub.Query)
	}
	return x, nil
}
