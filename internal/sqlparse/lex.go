package sqlparse

import (
	"math/big"
	"strings"
	"unicode/utf8"

	"github.com/gyre-dataflow/gyre/internal/sqlparse/ast"
	"github.com/gyre-dataflow/gyre/internal/sqlparse/keyword"
	"github.com/gyre-dataflow/gyre/internal/sqlstate"
)

// maxName is the length in bytes that names are cut to, and that of the longest operator.
const maxName = 63

type tokenKind uint8

const (
	endToken tokenKind = iota
	nameToken
	stringToken
	bitsToken
	integerToken
	decimalToken
	paramToken
	operatorToken
	punctuationToken
)

type token struct {
	kind   tokenKind
	limits keyword.Limits
	// bare is set for a word without quotes, an operator and punctuation. Only those can be keywords or syntax.
	bare bool
	// value is as the tree has it.
	value string
	// start and end are offsets in bytes.
	start, end int
	pos        ast.Pos
	// err is set if the token is malformed. It has no position yet.
	err *sqlstate.Error
}

// is reports whether the token is the given keyword, in lower case, or symbol.
func (t *token) is(syntax string) bool { return t.bare && t.value == syntax }

// syntax returns what the token is, in the sense of is, or nothing.
func (t *token) syntax() string {
	if t.bare {
		return t.value
	}
	return ""
}

// A lexer cuts text into tokens. It goes on after one that is malformed, so that [Cut] can find the end of a bad statement.
// A copy of a lexer reads ahead without moving the original.
type lexer struct {
	text   string
	offset int
	// Invariant: text[:counted] has chars characters.
	counted, chars int
	// Each byte from offset to signsEnd is a sign that was cut from the end of an operator. Knowing that keeps a run of them linear.
	signsEnd int
	// err is the first fault in the current token.
	err *sqlstate.Error
}

// scan reads the next token into t.
func (l *lexer) scan(t *token) {
	l.err = nil
	*t = token{start: l.skipSpace()}
	l.chars += utf8.RuneCountInString(l.text[l.counted:t.start])
	l.counted = t.start
	t.pos = ast.Pos(l.chars + 1)
	switch c := l.peek(0); {
	case l.err != nil:
		t.kind = punctuationToken
	case l.offset == len(l.text):
	case isLetter(c):
		l.word(t)
	case isDigit(c), c == '.' && isDigit(l.peek(1)):
		l.number(t)
	case c == '\'':
		t.kind, t.value = stringToken, l.quotedString(plainString)
	case c == '"':
		t.kind, t.value = nameToken, truncate(l.quotedName())
	case c == '$':
		l.dollar(t)
	case isOperator(c):
		l.operator(t)
	case c == ':' && (l.peek(1) == ':' || l.peek(1) == '='), c == '.' && l.peek(1) == '.':
		l.punctuation(t, 2)
	default:
		l.punctuation(t, 1)
	}
	t.end, t.err = l.offset, l.err
}

// peek returns the byte that is n ahead, or zero past the end.
func (l *lexer) peek(n int) byte {
	if l.offset+n < len(l.text) {
		return l.text[l.offset+n]
	}
	return 0
}

func (l *lexer) skipWhile(class func(byte) bool) {
	for class(l.peek(0)) {
		l.offset++
	}
}

func (l *lexer) fail(code sqlstate.Code, message string) {
	if l.err == nil {
		l.err = &sqlstate.Error{Code: code, Message: message}
	}
}

// unterminated fails, and takes the rest of the text.
func (l *lexer) unterminated(what string) {
	l.fail(sqlstate.SyntaxError, "unterminated "+what)
	l.offset = len(l.text)
}

func isSpace(c byte) bool  { return c == ' ' || '\t' <= c && c <= '\r' }
func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isOctal(c byte) bool  { return '0' <= c && c <= '7' }
func isBinary(c byte) bool { return c == '0' || c == '1' }
func isHex(c byte) bool    { return isDigit(c) || 'a' <= lower(c) && lower(c) <= 'f' }
func isLetter(c byte) bool {
	return 'a' <= lower(c) && lower(c) <= 'z' || c == '_' || c >= utf8.RuneSelf
}
func isTagPart(c byte) bool  { return isLetter(c) || isDigit(c) }
func isNamePart(c byte) bool { return isTagPart(c) || c == '$' }
func isOperator(c byte) bool { return strings.IndexByte("+-*/<>="+rareSymbols, c) >= 0 }

// rareSymbols are those that no operator of standard SQL has.
const rareSymbols = "~!@#%^&|`?"

// lower is for comparing a byte with a letter in either case.
func lower(c byte) byte { return c | 0x20 }

// skipSpace passes spaces and comments. It returns where the next token starts, which a comment with no end counts as.
func (l *lexer) skipSpace() int {
	for {
		l.skipWhile(isSpace)
		start := l.offset
		switch {
		case l.ahead("--"):
			l.skipLine()
		case !l.ahead("/*") || !l.skipComment():
			return start
		}
	}
}

func (l *lexer) ahead(text string) bool { return strings.HasPrefix(l.text[l.offset:], text) }

func (l *lexer) skipLine() {
	for l.offset < len(l.text) && l.peek(0) != '\n' && l.peek(0) != '\r' {
		l.offset++
	}
}

// skipComment passes a block comment with those nested in it, and reports whether it ends.
func (l *lexer) skipComment() bool {
	for depth := 0; l.offset < len(l.text); l.offset++ {
		switch {
		case l.ahead("/*"):
			depth++
			l.offset++
		case l.ahead("*/"):
			depth--
			l.offset++
		}
		if depth == 0 {
			l.offset++
			return true
		}
	}
	l.unterminated("/* comment")
	return false
}

func (l *lexer) punctuation(t *token, length int) {
	l.offset += length
	t.kind, t.bare, t.value = punctuationToken, true, l.text[t.start:l.offset]
}

// word reads a name or a keyword, or a literal that starts with a letter.
func (l *lexer) word(t *token) {
	switch first, quoted := lower(l.peek(0)), l.peek(1) == '\''; {
	case quoted && first == 'e':
		l.offset++
		t.kind, t.value = stringToken, l.quotedString(escapeString)
	case quoted && (first == 'b' || first == 'x'):
		l.offset++
		t.kind, t.value = bitsToken, string(rune(first))+l.quotedString(bitString)
	case quoted && first == 'n':
		l.offset++ // N'...' is a literal of this type.
		t.kind, t.bare, t.value, t.limits = nameToken, true, "nchar", keyword.NoFunction|keyword.Known
	case first == 'u' && l.peek(1) == '&' && l.peek(2) == '\'':
		l.offset += 2
		t.kind, t.value = stringToken, l.unicodeEscapes(l.quotedString(plainString))
	case first == 'u' && l.peek(1) == '&' && l.peek(2) == '"':
		l.offset += 2
		t.kind, t.value = nameToken, truncate(l.unicodeEscapes(l.quotedName()))
	default:
		l.skipWhile(isNamePart)
		t.kind, t.bare = nameToken, true
		t.value, t.limits = keyword.Fold(truncate(l.text[t.start:l.offset]))
	}
}

// truncate cuts a name to maxName bytes, between characters.
func truncate(name string) string {
	if len(name) <= maxName {
		return name
	}
	end := maxName
	for end > 0 && !utf8.RuneStart(name[end]) {
		end--
	}
	return name[:end]
}

func (l *lexer) operator(t *token) {
	l.offset++
	for l.offset > l.signsEnd && isOperator(l.peek(0)) && !l.ahead("--") && !l.ahead("/*") {
		l.offset++
	}
	op := l.text[t.start:l.offset]
	if len(op) > 1 && !strings.ContainsAny(op, rareSymbols) {
		// The signs at the end belong to the operand, as in a*-1.
		op = op[:max(1, len(strings.TrimRight(op, "+-")))]
		l.signsEnd, l.offset = l.offset, t.start+len(op)
	}
	t.kind, t.bare, t.value = operatorToken, true, op
	switch {
	case op == "!=":
		t.value = "<>"
	case op == "=>":
		t.kind = punctuationToken
	case len(op) > maxName:
		l.fail(sqlstate.SyntaxError, "operator too long")
	}
}

// digits passes digits, with single underscores between them.
func (l *lexer) digits(class func(byte) bool) {
	for class(l.peek(0)) || l.peek(0) == '_' && class(l.peek(1)) {
		l.offset++
	}
}

// radix returns the digits of the prefix 0x, 0o or 0b, if that is ahead with at least one of them.
func (l *lexer) radix() func(byte) bool {
	if l.peek(0) != '0' {
		return nil
	}
	var class func(byte) bool
	switch lower(l.peek(1)) {
	case 'x':
		class = isHex
	case 'o':
		class = isOctal
	case 'b':
		class = isBinary
	}
	if class != nil && (class(l.peek(2)) || l.peek(2) == '_' && class(l.peek(3))) {
		return class
	}
	return nil
}

func (l *lexer) number(t *token) {
	t.kind = integerToken
	if class := l.radix(); class != nil {
		l.offset += 2
		l.digits(class)
		t.value = l.inDecimal(l.text[t.start:l.offset])
	} else {
		l.decimal(t)
	}
	if isLetter(l.peek(0)) {
		l.skipWhile(isNamePart)
		l.fail(sqlstate.SyntaxError, "trailing junk after numeric literal")
	}
}

// inDecimal converts an integer with a radix prefix. The cost of that is more than linear, hence the limit.
func (l *lexer) inDecimal(literal string) string {
	if len(literal) > maxRadixLiteral {
		l.fail(sqlstate.ProgramLimitExceeded, "integer literal is too long")
		return ""
	}
	n, _ := new(big.Int).SetString(literal, 0)
	return n.String()
}

func (l *lexer) decimal(t *token) {
	l.digits(isDigit)
	if l.peek(0) == '.' && l.peek(1) != '.' {
		t.kind = decimalToken
		l.offset++
		if isDigit(l.peek(0)) {
			l.digits(isDigit)
		}
	}
	signed := l.peek(1) == '+' || l.peek(1) == '-'
	if lower(l.peek(0)) == 'e' && (isDigit(l.peek(1)) || signed && isDigit(l.peek(2))) {
		t.kind = decimalToken
		l.offset += 2
		l.digits(isDigit)
	}
	t.value = strings.ReplaceAll(l.text[t.start:l.offset], "_", "")
}

// dollar reads a parameter, or a string in dollar quotes.
func (l *lexer) dollar(t *token) {
	l.offset++
	if isDigit(l.peek(0)) {
		l.skipWhile(isDigit)
		t.kind, t.value = paramToken, l.text[t.start+1:l.offset]
		if isLetter(l.peek(0)) {
			l.skipWhile(isNamePart)
			l.fail(sqlstate.SyntaxError, "trailing junk after parameter")
		}
		return
	}
	l.skipWhile(isTagPart)
	if l.peek(0) != '$' {
		l.offset = t.start
		l.punctuation(t, 1)
		return
	}
	l.offset++
	tag := l.text[t.start:l.offset]
	body, _, closed := strings.Cut(l.text[l.offset:], tag)
	t.kind, t.value = stringToken, body
	l.offset += len(body) + len(tag)
	if !closed {
		l.unterminated("dollar-quoted string")
	}
}
