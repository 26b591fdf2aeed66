package jsonb

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/gyre-dataflow/gyre/internal/sqlstate"
)

// binaryVersion starts the binary form of the wire protocol. The text follows it.
const binaryVersion = 1

// Parse adds the value that a text spells. That is JSON as in RFC 8259, but with no \u0000 and no unpaired surrogate.
func (b *Builder) Parse(text []byte) {
	if !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 {
		b.fail(sqlstate.Errorf(sqlstate.CharacterNotInRepertoire, `invalid byte sequence for encoding "UTF8"`))
		return
	}
	p := parser{Builder: b, text: text}
	p.value()
	if p.peek() != endOfText {
		p.expected("the end of the input")
	}
}

// ParseBinary adds a value that is in the binary form of the wire protocol.
func (b *Builder) ParseBinary(data []byte) {
	if len(data) == 0 || data[0] != binaryVersion {
		b.fail(sqlstate.Errorf(sqlstate.InvalidBinaryRepresentation, "unsupported jsonb version number"))
		return
	}
	b.Parse(data[1:])
}

// parser descends recursively. The builder's limit on depth bounds that, because the text seems to end at the first error.
type parser struct {
	*Builder
	text []byte
	at   int
}

const endOfText = 0

// peek skips spaces, and returns the next byte.
func (p *parser) peek() byte {
	for ; p.at < len(p.text) && p.err == nil; p.at++ {
		if c := p.text[p.at]; c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return c
		}
	}
	return endOfText
}

// take passes c, if it is next but for spaces.
func (p *parser) take(c byte) bool {
	if p.peek() != c {
		return false
	}
	p.at++
	return true
}

// skip passes s, if it is next.
func (p *parser) skip(s string) bool {
	if len(p.text)-p.at < len(s) || string(p.text[p.at:p.at+len(s)]) != s {
		return false
	}
	p.at += len(s)
	return true
}

func (p *parser) expected(what string) {
	if p.err != nil {
		return
	}
	err := sqlstate.Errorf(sqlstate.InvalidTextRepresentation, "invalid input syntax for type json")
	before := p.text[:p.at]
	line, column := 1+bytes.Count(before, []byte("\n")), 1+utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:])
	err.Detail = fmt.Sprintf("Expected %s at line %d, column %d.", what, line, column)
	p.fail(err)
}

func (p *parser) value() {
	switch c := p.peek(); {
	case c == '"':
		p.quoted()
	case c == '-' || isDigit(c):
		p.numeral()
	case c == '[':
		p.container(Array, ']')
	case c == '{':
		p.container(Object, '}')
	case p.skip("true"), p.skip("false"):
		p.Bool(c == 't')
	case p.skip("null"):
		p.Null()
	default:
		p.expected("a value")
	}
}

func (p *parser) container(kind Kind, closer byte) {
	p.at++
	p.begin(kind)
	for more := p.peek() != closer; more; more = p.take(',') {
		if kind == Object {
			p.key()
		}
		p.value()
	}
	if !p.take(closer) {
		p.expected(`"," or "` + string(closer) + `"`)
	}
	p.End()
}

func (p *parser) key() {
	if p.peek() != '"' {
		p.expected("a string")
		return
	}
	p.quoted()
	if !p.take(':') {
		p.expected(`":"`)
	}
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func (p *parser) digits() bool {
	start := p.at
	for p.at < len(p.text) && isDigit(p.text[p.at]) {
		p.at++
	}
	return p.at > start
}

func (p *parser) numeral() {
	start := p.at
	p.skip("-")
	ok := p.skip("0") || p.digits()
	if ok && p.skip(".") {
		ok = p.digits()
	}
	if ok && (p.skip("e") || p.skip("E")) {
		if !p.skip("+") {
			p.skip("-")
		}
		ok = p.digits()
	}
	if !ok {
		p.expected("a digit")
		return
	}
	p.number(p.text[start:p.at])
}

// needsEscape reports whether a byte cannot stand for itself in a string.
func needsEscape(c byte) bool { return c < ' ' || c == '"' || c == '\\' }

// A backslash and a letter of escapeLetters stand for the character at the same index of escaped.
const (
	escapeLetters = `"\/bfnrt`
	escaped       = "\"\\/\b\f\n\r\t"
)

func (p *parser) quoted() {
	p.at++
	p.out = append(p.out, byte(String))
	for p.err == nil {
		rest, n := p.text[p.at:], 0
		for n < len(rest) && !needsEscape(rest[n]) {
			n++
		}
		p.out, p.at = append(p.out, rest[:n]...), p.at+n
		switch {
		case p.skip(`"`):
			p.added()
			return
		case p.skip(`\u`):
			p.codePoint()
		case p.skip(`\`):
			p.escapeLetter()
		default:
			p.expected("a closing quotation mark, or an escape for a control character,")
		}
	}
}

func (p *parser) escapeLetter() {
	if p.at < len(p.text) {
		if i := strings.IndexByte(escapeLetters, p.text[p.at]); i >= 0 {
			p.out, p.at = append(p.out, escaped[i]), p.at+1
			return
		}
	}
	p.expected("an escape sequence")
}

func (p *parser) codePoint() {
	r := p.codeUnit()
	if r == 0 {
		err := sqlstate.Errorf(sqlstate.UntranslatableCharacter, "unsupported Unicode escape sequence")
		err.Detail = `Text cannot contain \u0000.`
		p.fail(err)
	}
	if utf16.IsSurrogate(r) {
		var low rune
		if p.skip(`\u`) {
			low = p.codeUnit()
		}
		r = utf16.DecodeRune(r, low)
		if r == utf8.RuneError {
			p.expected("a high surrogate and then a low one")
		}
	}
	p.out = utf8.AppendRune(p.out, r)
}

func (p *parser) codeUnit() rune {
	digits := p.text[p.at:min(p.at+4, len(p.text))]
	unit, err := strconv.ParseUint(string(digits), 16, 16)
	if err != nil || len(digits) < 4 {
		p.expected("four hexadecimal digits")
		return utf8.RuneError
	}
	p.at += 4
	return rune(unit)
}
