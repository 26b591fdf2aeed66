package sqlparse

import (
	"slices"
	"strings"

	"github.com/gyre-dataflow/gyre/internal/sqlparse/ast"
	"github.com/gyre-dataflow/gyre/internal/sqlparse/keyword"
)

func (p *parser) transaction() ast.Stmt {
	p.refuse("", "commit prepared", "rollback prepared")
	n := &ast.Transaction{Pos: p.tok.pos}
	switch word := p.advance(); word {
	case "begin":
		p.acceptAny("work", "transaction")
		n.Kind, n.Modes = ast.Begin, p.transactionModes()
	case "start":
		p.expect("transaction")
		n.Kind, n.Modes = ast.Start, p.transactionModes()
	case "savepoint":
		n.Kind, n.Savepoint = ast.Savepoint, p.name()
	case "release":
		p.acceptBeforeName("savepoint")
		n.Kind, n.Savepoint = ast.Release, p.name()
	default:
		p.acceptAny("work", "transaction")
		if word == "rollback" && p.accept("to") {
			p.acceptBeforeName("savepoint")
			n.Kind, n.Savepoint = ast.RollbackTo, p.name()
			break
		}
		n.Kind, n.Chain = ast.Rollback, choose(p, "AND CHAIN", "AND NO CHAIN") == "AND CHAIN"
		if word == "commit" || word == "end" {
			n.Kind = ast.Commit
		}
	}
	return n
}

// transactionModes reads any number of modes. The commas between them are optional.
func (p *parser) transactionModes() (modes []ast.TransactionMode) {
	for p.tok.kind == nameToken || modes != nil && p.accept(",") {
		modes = append(modes, mustChoose(p, ast.Serializable, ast.RepeatableRead, ast.ReadCommitted, ast.ReadUncommitted,
			ast.ReadOnly, ast.ReadWrite, ast.Deferrable, ast.NotDeferrable))
	}
	return modes
}

// atSetting reports whether the word ahead starts the name in SET name = value, and so is not a keyword.
func (p *parser) atSetting() bool {
	return p.next.is("=") || p.next.is("to") || p.next.is(".") || p.next.is("from")
}

func (p *parser) set() ast.Stmt {
	n := &ast.Set{Pos: p.tok.pos}
	p.expect("set")
	if !p.atSetting() && !p.ahead("session authorization") && !p.ahead("session characteristics as") {
		n.Local = choose(p, "LOCAL", "SESSION") == "LOCAL"
	}
	if !p.atSetting() {
		return p.specialSet(n)
	}
	n.Setting = p.setting()
	p.refuse("SET ", "from current")
	mustChoose(p, "TO", "=")
	if !p.accept("default") {
		n.Values = list(p, p.optionValue)
	}
	return n
}

// specialSet reads the forms of SET that have a syntax of their own.
func (p *parser) specialSet(n *ast.Set) ast.Stmt {
	p.refuse("SET ", "constraints", "catalog", "xml option", "transaction snapshot", "time zone interval")
	switch {
	case p.accept("transaction"):
		return p.setTransaction(n, ast.SetTransaction)
	case p.accept("session characteristics"):
		p.expect("as transaction")
		return p.setTransaction(n, ast.SetSessionTransactions)
	case p.accept("time zone"):
		n.Setting = "timezone"
		if !p.acceptAny("default", "local") {
			p.require(p.tok.kind != nameToken || p.tok.isName(keyword.Known))
			n.Values = append(n.Values, p.optionValue())
		}
	case p.accept("names"):
		n.Setting = "client_encoding"
		if !p.accept("default") && p.tok.kind == stringToken {
			n.Values = append(n.Values, p.stringLiteral())
		}
	case p.accept("schema"):
		n.Setting, n.Values = "search_path", append(n.Values, p.stringLiteral())
	case p.accept("session authorization default"):
		n.Setting = "session_authorization"
	case p.accept("session authorization"):
		n.Setting, n.Values = "session_authorization", append(n.Values, p.role())
	case p.accept("role"):
		n.Setting, n.Values = "role", append(n.Values, p.role())
	default:
		p.name()
		p.require(false)
	}
	return n
}

func (p *parser) role() *ast.Literal {
	p.require(p.tok.kind == stringToken || p.tok.isWord())
	return p.literal(ast.String)
}

func (p *parser) setTransaction(set *ast.Set, kind ast.TransactionKind) ast.Stmt {
	if set.Local && kind == ast.SetSessionTransactions {
		unsupported(set.Pos, "SET LOCAL SESSION CHARACTERISTICS")
	}
	p.require(p.tok.kind == nameToken)
	return &ast.Transaction{Pos: set.Pos, Kind: kind, Modes: p.transactionModes()}
}

func (p *parser) setting() string {
	pos := p.tok.pos
	name := p.name()
	if p.at(".") {
		var joined strings.Builder
		joined.WriteString(name)
		for p.accept(".") {
			joined.WriteString("." + p.name())
		}
		name = joined.String()
	}
	if slices.Contains(strings.Split(name, "."), "") {
		unsupported(pos, "a setting whose name has an empty part")
	}
	return name
}

func (p *parser) showOrReset() ast.Stmt {
	pos := p.tok.pos
	show := p.advance() == "show"
	var setting string
	switch {
	case p.accept("time zone"):
		setting = "timezone"
	case p.accept("transaction isolation level"):
		setting = "transaction_isolation"
	case p.accept("session authorization"):
		setting = "session_authorization"
	case show && p.at("all"):
		setting = p.advance()
	case !p.accept("all"):
		setting = p.setting()
	}
	if show {
		return &ast.Show{Pos: pos, Setting: setting}
	}
	return &ast.Reset{Pos: pos, Setting: setting}
}

func (p *parser) discard() ast.Stmt {
	n := &ast.Discard{Pos: p.tok.pos, What: "TEMP"}
	p.expect("discard")
	if !p.accept("temporary") {
		n.What = mustChoose(p, "ALL", "PLANS", "SEQUENCES", "TEMP")
	}
	return n
}
