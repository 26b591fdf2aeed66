package sqlparse

import "github.com/gyre-dataflow/gyre/internal/sqlparse/ast"

// with reads a WITH clause if one is ahead.
func (p *parser) with() *ast.With {
	pos := p.tok.pos
	if !p.accept("with") {
		return nil
	}
	p.enter()
	defer p.leave()
	n := &ast.With{Pos: pos}
	if !p.next.is("as") && !p.next.is("(") { // Otherwise the word is the name of the first query.
		n.Recursion = choose(p, ast.Recursive, ast.MutuallyRecursive)
	}
	if n.Recursion != ast.MutuallyRecursive {
		n.CTEs = list(p, p.cte)
		return n
	}
	if p.accept("(") {
		p.expect("limit")
		pos = p.tok.pos
		n.Limit = p.smallInteger()
		if n.Limit == 0 {
			invalid(pos, "the limit of a recursion must be at least 1")
		}
		p.expect(")")
	}
	n.CTEs = list(p, p.mutualCTE)
	return n
}

func (p *parser) mutualCTE() *ast.CTE {
	n := &ast.CTE{Pos: p.tok.pos}
	n.Name = p.name()
	n.Columns = enclosedList(p, p.typedColumn)
	p.expect("as")
	n.Body = enclosed(p, p.query)
	return n
}

func (p *parser) cte() *ast.CTE {
	n := &ast.CTE{Pos: p.tok.pos}
	n.Name = p.name()
	n.Columns = optionalList(p, p.untypedColumn)
	p.expect("as")
	n.Hint = choose(p, "MATERIALIZED", "NOT MATERIALIZED")
	n.Body = enclosed(p, p.dataStatement)
	if p.at("search") {
		n.Search = p.search()
	}
	if p.at("cycle") {
		n.Cycle = p.cycle()
	}
	return n
}

func (p *parser) search() *ast.Search {
	n := &ast.Search{Pos: p.tok.pos}
	p.expect("search")
	n.Breadth = mustChoose(p, "DEPTH", "BREADTH") == "BREADTH"
	p.expect("first by")
	n.Columns = list(p, p.ident)
	p.expect("set")
	n.Sequence = p.name()
	return n
}

func (p *parser) cycle() *ast.Cycle {
	n := &ast.Cycle{Pos: p.tok.pos}
	p.expect("cycle")
	n.Columns = list(p, p.ident)
	p.expect("set")
	n.Mark = p.name()
	n.Marked = &ast.Literal{Pos: n.Pos, Kind: ast.Boolean, Value: "true"}
	n.Unmarked = &ast.Literal{Pos: n.Pos, Kind: ast.Boolean, Value: "false"}
	if p.accept("to") {
		n.Marked = p.constant()
		p.expect("default")
		n.Unmarked = p.constant()
	}
	p.expect("using")
	n.Path = p.name()
	return n
}

// constant reads a literal, which may be typed.
func (p *parser) constant() ast.Expr {
	p.require(!p.atAny("(", "cast"))
	x := p.primary()
	switch x.(type) {
	case *ast.Literal, *ast.Cast:
	default:
		invalid(ast.Pos(x.Position()), "the marks of CYCLE must be constants")
	}
	return x
}
