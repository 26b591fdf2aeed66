// Package ast is the syntax tree of SQL, with a walk and a printer.
//
// A node is a pointer to a struct that embeds [Pos]. There are four families: [Stmt], [QueryBody], [TableExpr] and [Expr].
// The other nodes are parts of those. A part that the text leaves out is nil, empty or false. No node is shared.
//
// The tree has what a statement means, and not how it was spelled. Names are folded to lower case unless they were quoted, and are cut to
// 63 bytes. Parentheses and noise words leave no trace. Spellings that mean the same give the same node, as each node's comment says.
// The constants of an enumeration are their own SQL.
//
// The tree is only grammatical. It may have DEFAULT, a star or an aggregate where none is allowed, or rows of unequal lengths.
package ast

// Pos is a place in the text that was parsed. It counts characters from 1, as the Position of a sqlstate.Error does.
// A node's place is that of its operator if one follows its first operand, and otherwise that of its first token.
type Pos int

// Position returns the place, for an error.
func (p Pos) Position() int { return int(p) }

// Node is any part of the tree.
type Node interface {
	Position() int
	// walk calls w on each child.
	walk(w walker)
	print(p *printer)
}

// Name is a name after any qualifiers, such as a schema. It is never empty where it is required.
type Name []string

// Last returns the name without its qualifiers.
func (n Name) Last() string { return n[len(n)-1] }

// Ident is the name of a column, in a list of them.
type Ident struct {
	Pos
	Name string
}

// Type is the name of a type. Those that the grammar spells with keywords get their names in the catalog:
// double precision is pg_catalog.float8, and char is pg_catalog.bpchar with the modifier 1. Others, such as text and int8, are as written.
type Type struct {
	Pos
	Name Name
	// Modifiers are a length, or a precision and a scale. An interval has at most a precision.
	Modifiers []Expr
	// Fields limits an interval, as in "day" or "day to second".
	Fields string
	// Array is set for any number of dimensions. Their bounds mean nothing, and are dropped.
	Array bool
}

// SortKey is an item of ORDER BY, or a key of an index.
type SortKey struct {
	Pos
	X    Expr
	Desc bool
	// Using is the operator of ORDER BY x USING op.
	Using Name
	Nulls NullsOrder
}

// NullsOrder is empty for the default, which sorts nulls as the greatest values.
type NullsOrder string

// These are the explicit places for nulls.
const (
	NullsFirst NullsOrder = "NULLS FIRST"
	NullsLast  NullsOrder = "NULLS LAST"
)
