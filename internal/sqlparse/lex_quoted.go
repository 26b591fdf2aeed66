package sqlparse

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/gyre-dataflow/gyre/internal/sqlstate"
)

// A stringStyle says what is special between single quotes.
type stringStyle uint8

const (
	bitString    stringStyle = iota // Nothing is.
	plainString                     // Two quotes stand for one.
	escapeString                    // Also, a backslash starts an escape.
)

func (l *lexer) quotedName() string {
	start := l.offset + 1
	for l.peek(0) == '"' {
		length := strings.IndexByte(l.text[l.offset+1:], '"')
		if length < 0 {
			l.unterminated("quoted identifier")
			return ""
		}
		l.offset += length + 2
	}
	if l.offset-1 == start {
		l.fail(sqlstate.SyntaxError, "zero-length delimited identifier")
	}
	return strings.ReplaceAll(l.text[start:l.offset-1], `""`, `"`)
}

// quotedString reads a string from its opening quote. One that has nothing special in it is not copied.
func (l *lexer) quotedString(style stringStyle) string {
	stops := "'"
	if style == escapeString {
		stops = `'\`
	}
	var value []byte
	l.offset++
	for {
		length := strings.IndexAny(l.text[l.offset:], stops)
		if length < 0 {
			l.unterminated("quoted string")
			return ""
		}
		piece, stop := l.text[l.offset:l.offset+length], l.peek(length)
		l.offset += length + 1
		switch {
		case stop == '\\':
			value = l.escape(append(value, piece...))
		case style != bitString && l.peek(0) == '\'':
			l.offset++
			value = append(append(value, piece...), '\'')
		case l.continueString():
			value = append(value, piece...)
		case value == nil:
			return piece
		default:
			whole := string(append(value, piece...))
			if invalidByte(whole) >= 0 {
				l.fail(sqlstate.CharacterNotInRepertoire, invalidEncoding)
			}
			return whole
		}
	}
}

// continueString moves past the next opening quote, if that is on a later line with only spaces and line comments before it.
func (l *lexer) continueString() bool {
	start := l.offset
	l.skipWhile(isSpace)
	for l.ahead("--") {
		l.skipLine()
		l.skipWhile(isSpace)
	}
	if l.peek(0) == '\'' && strings.ContainsAny(l.text[start:l.offset], "\n\r") {
		l.offset++
		return true
	}
	l.offset = start
	return false
}

// escape appends what the text after a backslash stands for.
func (l *lexer) escape(value []byte) []byte {
	switch c := l.peek(0); {
	case l.offset == len(l.text):
		return value
	case isOctal(c):
		return append(value, l.byteEscape(isOctal, 8, 3))
	case c == 'x' && isHex(l.peek(1)):
		l.offset++
		return append(value, l.byteEscape(isHex, 16, 2))
	case lower(c) == 'u':
		r := l.backslashCode()
		if utf16.IsSurrogate(r) && l.peek(0) == '\\' && lower(l.peek(1)) == 'u' {
			l.offset++
			r = joinSurrogates(r, l.backslashCode())
		}
		return l.appendCode(value, r)
	default:
		l.offset++
		if i := strings.IndexByte("bfnrtv", c); i >= 0 {
			c = "\b\f\n\r\t\v"[i]
		}
		return append(value, c)
	}
}

func (l *lexer) byteEscape(class func(byte) bool, base, most int) byte {
	start := l.offset
	for l.offset < start+most && class(l.peek(0)) {
		l.offset++
	}
	n, _ := strconv.ParseUint(l.text[start:l.offset], base, 16)
	return byte(n)
}

// backslashCode reads uXXXX or UXXXXXXXX.
func (l *lexer) backslashCode() rune {
	digits := 4
	if l.peek(0) == 'U' {
		digits = 8
	}
	l.offset++
	r, ok := hexCode(l.text[l.offset:], digits)
	if !ok {
		l.fail(sqlstate.InvalidEscapeSequence, "invalid Unicode escape")
		return 0
	}
	l.offset += digits
	return r
}

// hexCode returns the number in the first digits of text, if it has so many.
func hexCode(text string, digits int) (rune, bool) {
	n, err := strconv.ParseUint(text[:min(digits, len(text))], 16, 32)
	return rune(n), err == nil && len(text) >= digits
}

// joinSurrogates returns the character of a pair, or the first, which is no character, if they are not a pair.
func joinSurrogates(high, low rune) rune {
	if r := utf16.DecodeRune(high, low); r != utf8.RuneError {
		return r
	}
	return high
}

func (l *lexer) appendCode(value []byte, r rune) []byte {
	switch {
	case utf16.IsSurrogate(r):
		l.fail(sqlstate.SyntaxError, "invalid Unicode surrogate pair")
	case r == 0 || !utf8.ValidRune(r):
		l.fail(sqlstate.SyntaxError, "invalid Unicode escape value")
	}
	return utf8.AppendRune(value, r)
}

// unicodeEscapes resolves the escapes in the body of U&'...' or U&"...", after reading any UESCAPE clause.
func (l *lexer) unicodeEscapes(body string) string {
	mark := l.escapeMark()
	var value []byte
	for {
		piece, rest, found := strings.Cut(body, mark)
		value = append(value, piece...)
		switch {
		case !found:
			return string(value)
		case strings.HasPrefix(rest, mark):
			value, body = append(value, mark...), rest[1:]
		default:
			r, rest := l.markedCode(rest)
			if utf16.IsSurrogate(r) && strings.HasPrefix(rest, mark) {
				var low rune
				low, rest = l.markedCode(rest[1:])
				r = joinSurrogates(r, low)
			}
			value, body = l.appendCode(value, r), rest
		}
	}
}

// markedCode reads XXXX or +XXXXXX from the start of text.
func (l *lexer) markedCode(text string) (r rune, rest string) {
	digits := 4
	if strings.HasPrefix(text, "+") {
		digits, text = 6, text[1:]
	}
	r, ok := hexCode(text, digits)
	if !ok {
		l.fail(sqlstate.SyntaxError, "invalid Unicode escape")
		return 0, ""
	}
	return r, text[digits:]
}

// escapeMark reads UESCAPE 'c' if that is ahead, and returns the character that starts an escape.
func (l *lexer) escapeMark() string {
	before := *l
	start := l.skipSpace()
	l.skipWhile(isNamePart)
	if word := l.text[start:l.offset]; len(word) != len("uescape") || !strings.EqualFold(word, "uescape") {
		*l = before
		return `\`
	}
	mark := token{start: l.skipSpace()}
	switch {
	case l.peek(0) == '\'':
		mark.kind, mark.value = stringToken, l.quotedString(plainString)
	case l.peek(0) == '$':
		l.dollar(&mark)
	case lower(l.peek(0)) == 'e':
		l.word(&mark)
	}
	if c := mark.value; mark.kind != stringToken || len(c) != 1 || isHex(c[0]) || isSpace(c[0]) || strings.Contains(`+'"`, c) {
		l.fail(sqlstate.SyntaxError, "invalid Unicode escape character")
		return `\`
	}
	return mark.value
}

const invalidEncoding = `invalid byte sequence for encoding "UTF8"`

// invalidByte returns the offset of the first byte that is zero or is not UTF-8, or -1.
func invalidByte(text string) int {
	if utf8.ValidString(text) {
		return strings.IndexByte(text, 0)
	}
	for i, r := range text {
		if r == 0 || r == utf8.RuneError && !strings.HasPrefix(text[i:], string(utf8.RuneError)) {
			return i
		}
	}
	return -1
}
