package ast

// Precedence says how tightly an operator binds. A greater one binds more tightly.
type Precedence uint8

// Operators of the three levels from PrecIs to PrecMatch do not associate, and the other infix ones associate to the left.
const (
	PrecOr Precedence = iota + 1
	PrecAnd
	PrecNot
	PrecIs
	PrecCompare
	PrecMatch // This is for BETWEEN, IN, LIKE, ILIKE and SIMILAR.
	PrecOther // This is for any operator with no level of its own, and for OPERATOR(...).
	PrecAdd
	PrecMultiply
	PrecPower
	PrecAt
	PrecCollate
	PrecSign
	PrecCast
)

// InfixPrecedence returns the precedence of an operator that is made of symbols.
func InfixPrecedence(op string) Precedence {
	switch op {
	case "=", "<>", "<", "<=", ">", ">=":
		return PrecCompare
	case "+", "-":
		return PrecAdd
	case "*", "/", "%":
		return PrecMultiply
	case "^":
		return PrecPower
	}
	return PrecOther
}

func operatorPrecedence(op Name) Precedence {
	if len(op) > 1 {
		return PrecOther
	}
	return InfixPrecedence(op[0])
}

// precedence returns how tightly the printed form of x holds together.
func precedence(x Expr) Precedence {
	switch x := x.(type) {
	case *Logic:
		if x.Or {
			return PrecOr
		}
		return PrecAnd
	case *Not:
		return PrecNot
	case *Is, *IsDistinct:
		return PrecIs
	case *Between, *Match, *In:
		return PrecMatch
	case *Binary:
		return operatorPrecedence(x.Op)
	case *Quantified:
		return operatorPrecedence(x.Op)
	case *Collate:
		return PrecCollate
	case *Unary:
		if x.isSign() {
			return PrecSign
		}
		return PrecOther
	case *Literal:
		if x.IsNumber() && x.Value[0] == '-' {
			return PrecSign
		}
	case *Default:
		return PrecSign // It is not allowed in all the places where a name is.
	}
	return PrecCast
}

// isSign reports whether the operator can be printed as a sign. A minus sign would become part of a number.
func (n *Unary) isSign() bool {
	literal, ok := n.X.(*Literal)
	return operatorPrecedence(n.Op) == PrecAdd && (n.Op[0] == "+" || !ok || !literal.IsNumber())
}

// IsNumber reports whether the literal is an Integer or a Decimal.
func (n *Literal) IsNumber() bool { return n.Kind == Integer || n.Kind == Decimal }
