package datetime

import (
	"math"
	"strconv"
	"strings"
)

type tokenKind uint8

const (
	numberToken tokenKind = iota + 1 // 19990108 or 1.5
	clockToken                       // 04:05:06.789
	joinedToken                      // 1999-01-08, Jan-08-1999 or America/New_York
	wordToken                        // January or -infinity
	signedToken                      // -08:00 or +1.5
)

// A token is a piece of the text of a date, a time or an interval. Its text lacks the sign, which is '+', '-' or 0.
type token struct {
	kind tokenKind
	sign byte
	text string
}

const (
	maxTokens = 25
	// maxTokenBytes bounds the tokens together, and not the space between them.
	maxTokenBytes = 256
)

// tokenize returns no tokens for a text that is too long or has a character that cannot be in one.
func tokenize(text string) (tokens [maxTokens]token, n int) {
	for size := 0; ; n++ {
		_, text = span(text, func(c byte) bool { return isSpace(c) || isPunctuation(c) && !isSign(c) && c != '.' })
		if text == "" {
			return tokens, n
		}
		var t token
		t, text = cutToken(text)
		size += len(t.text) + 1
		if t.kind == 0 || n == maxTokens || size > maxTokenBytes {
			return tokens, 0
		}
		tokens[n] = t
	}
}

func cutToken(text string) (_ token, rest string) {
	var t token
	switch first := text[0]; {
	case isDigit(first):
		t.kind, rest = afterNumeric(text)
	case first == '.':
		t.kind, rest = numberToken, after(text[1:], isDigit, "")
	case isLetter(first):
		t.kind = wordToken
		t.text, rest = span(text, isLetter)
		if startsWithAny(rest, "-/.") || startsWithAny(rest, "+0123456789") && !isKeyword(t.text) {
			t.kind, rest = joinedToken, after(rest, isAlphanumeric, "+-/_.:")
		}
	case isSign(first):
		t.sign, text = first, after(text[1:], isSpace, "")
		if startsWith(text, isDigit) {
			t.kind, rest = signedToken, after(text, isDigit, ":.-")
		} else if startsWith(text, isLetter) {
			t.kind, rest = wordToken, after(text, isLetter, "")
		}
	}
	t.text = text[:len(text)-len(rest)]
	return t, rest
}

// afterNumeric passes a token that starts with a digit. The parts of a date have one separator throughout.
func afterNumeric(text string) (_ tokenKind, rest string) {
	rest = after(text, isDigit, "")
	switch {
	case startsWithAny(rest, ":"):
		return clockToken, after(rest, isDigit, ":.")
	case !startsWithAny(rest, "-/."):
		return numberToken, rest
	}
	separator := rest[:1]
	if !startsWith(rest[1:], isDigit) {
		return joinedToken, after(rest, isAlphanumeric, separator)
	}
	rest = after(rest[1:], isDigit, "")
	if separator == "." && !startsWithAny(rest, ".") {
		return numberToken, rest
	}
	return joinedToken, after(rest, isDigit, separator)
}

func isDigit(c byte) bool        { return c-'0' < 10 }
func isLetter(c byte) bool       { return c|0x20-'a' < 26 }
func isAlphanumeric(c byte) bool { return isDigit(c) || isLetter(c) }
func isSpace(c byte) bool        { return c == ' ' || c-'\t' < 5 }
func isSign(c byte) bool         { return c == '+' || c == '-' }
func isPunctuation(c byte) bool  { return c > ' ' && c < 0x7F && !isAlphanumeric(c) }

func toLower(c byte) byte {
	if isLetter(c) {
		return c | 0x20
	}
	return c
}

// is ignores the case of ASCII letters only, unlike strings.EqualFold.
func is(a, b string) bool {
	if len(a) != len(b) {
		return false
	}
	for i := range len(a) {
		if toLower(a[i]) != toLower(b[i]) {
			return false
		}
	}
	return true
}

func startsWith(text string, class func(byte) bool) bool { return text != "" && class(text[0]) }

func startsWithAny(text, chars string) bool {
	return text != "" && strings.IndexByte(chars, text[0]) >= 0
}

// span splits a text after the longest prefix whose characters are in a class.
func span(text string, class func(byte) bool) (prefix, rest string) {
	i := 0
	for i < len(text) && class(text[i]) {
		i++
	}
	return text[:i], text[i:]
}

// after drops the longest prefix whose characters are in a class or among some others.
func after(text string, class func(byte) bool, others string) string {
	for startsWith(text, class) || startsWithAny(text, others) {
		text = text[1:]
	}
	return text
}

// skip drops a first character, and reports whether it was there.
func skip(text *string, c byte) bool {
	if *text == "" || (*text)[0] != c {
		return false
	}
	*text = (*text)[1:]
	return true
}

// cutSign returns -1 or 1.
func cutSign(text string) (sign int64, rest string) {
	if skip(&text, '-') {
		return -1, text
	}
	skip(&text, '+')
	return 1, text
}

// valueOf returns the value of some digits, or 0 for none, or the greatest integer for too many.
func valueOf(digits string) int64 {
	var n int64
	for i := range len(digits) {
		digit := int64(digits[i] - '0')
		if n > (math.MaxInt64-digit)/10 {
			return math.MaxInt64
		}
		n = 10*n + digit
	}
	return n
}

func cutNumber(text string) (n int64, rest string) {
	digits, rest := span(text, isDigit)
	return valueOf(digits), rest
}

// readFraction reads a text that is empty, or a point and any digits.
func readFraction(text string) (x float64, ok bool) {
	if text == "" || text == "." {
		return 0, true
	}
	if text[0] != '.' || after(text[1:], isDigit, "") != "" {
		return 0, false
	}
	x, err := strconv.ParseFloat(text, 64)
	return x, err == nil
}

func fractionMicros(x float64) int64 { return int64(math.RoundToEven(x * perSecond)) }

// A reading is a time as it was written, whose parts may be out of range.
type reading struct{ hour, minute, second, micro int64 }

func (r reading) micros(c *checked) int64 {
	return c.add(c.mul(r.hour, perHour), r.minute*perMinute+r.second*perSecond+r.micro)
}

func (r reading) isTimeOfDay() bool {
	return r.hour <= 24 && r.minute < 60 && r.second <= 60 && r.micros(new(checked)) <= perDay
}

// readClock reads H:M, H:M:S, H:M:S.F or M:S.F, and if minutesFirst is set takes the first for M:S. A 60th second runs on into the next minute.
func readClock(text string, minutesFirst bool) (r reading, _ fault) {
	r.hour, text = cutNumber(text)
	if !skip(&text, ':') {
		return r, badSyntax
	}
	r.minute, text = cutNumber(text)
	if skip(&text, ':') {
		r.second, text = cutNumber(text)
	} else if minutesFirst || text != "" {
		r = reading{minute: r.hour, second: r.minute}
	}
	fraction, ok := readFraction(text)
	r.micro = fractionMicros(fraction)
	switch {
	case !ok:
		return r, badSyntax
	case r.minute > 59 || r.second > 60:
		return r, badField
	}
	return r, noFault
}

// readOffset reads H, HMM, H:M or H:M:S, and returns microseconds east.
func readOffset(sign byte, text string) (int64, fault) {
	var r reading
	digits, rest := span(text, isDigit)
	r.hour = valueOf(digits)
	if skip(&rest, ':') {
		r.minute, rest = cutNumber(rest)
		if skip(&rest, ':') {
			r.second, rest = cutNumber(rest)
		}
	} else if rest == "" && len(digits) > 2 {
		r.hour, r.minute = r.hour/100, r.hour%100
	}
	switch {
	case r.hour >= maxOffset/perHour || r.minute > 59 || r.second > 59:
		return 0, badOffset
	case rest != "":
		return 0, badSyntax
	case sign == '-':
		return -r.micros(new(checked)), noFault
	}
	return r.micros(new(checked)), noFault
}
