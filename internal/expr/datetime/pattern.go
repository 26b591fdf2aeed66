package datetime

import (
	"strings"
	"unicode/utf8"
)

// Pattern is a template for to_char, to_date and to_timestamp, such as 'FMDay, DD Mon YYYY HH24:MI'. It is safe for concurrent use.
// Every text is a pattern: what is not a code stands for itself.
type Pattern struct{ items []item }

// An item is a code with its modifiers, or else one character.
type item struct {
	// code is in upper case, or empty for a character.
	code string
	// text is the character, or the code as it was written, whose case a name follows.
	text string
	// A character is quoted if it was in double quotes. A code is trimmed by FM, and localized by TM.
	quoted, trimmed, localized bool
	// ordinal is "", "TH" or "th".
	ordinal string
}

// codes has each code before any that is a prefix of it.
const codes = "A.D. A.M. AD AM B.C. BC CC DAY DDD DD DY D FF1 FF2 FF3 FF4 FF5 FF6 FX HH24 HH12 HH IDDD ID IW IYYY IYY IY I J MI MM MONTH MON MS " +
	"OF P.M. PM Q RM SSSSS SSSS SS TZH TZM TZ US WW W Y,YYY YYYY YYY YY Y"

// NewPattern compiles a pattern, for use on many rows.
func NewPattern(text string) *Pattern {
	var p Pattern
	for quoted := false; text != ""; {
		if !quoted {
			it, rest := cutCode(text)
			text = rest
			if it.code != "" {
				p.items = append(p.items, it)
				continue
			}
		}
		if skip(&text, '"') {
			quoted = !quoted
		} else if text != "" {
			if len(text) > 1 && (quoted || text[1] == '"') {
				skip(&text, '\\')
			}
			_, size := utf8.DecodeRuneInString(text)
			p.items, text = append(p.items, item{text: text[:size], quoted: quoted}), text[size:]
		}
	}
	return &p
}

// cutCode drops a prefix such as FM even if no code follows.
func cutCode(text string) (it item, rest string) {
	cut := func(modifier string) string {
		if !isSpelt(text, modifier) {
			return ""
		}
		written := text[:len(modifier)]
		text = text[len(modifier):]
		return written
	}
	it.trimmed = cut("FM") != ""
	it.localized = !it.trimmed && cut("TM") != ""
	for code := range strings.FieldsSeq(codes) {
		if it.text = cut(code); it.text != "" {
			it.code = code
			it.ordinal = cut("TH")
			if it.ordinal == "" {
				text = strings.TrimPrefix(text, "SP") // PostgreSQL reserves this suffix, and ignores it.
			}
			break
		}
	}
	return it, text
}

// isSpelt reports whether a text starts with a code in upper or lower case, or for a name with a capital.
func isSpelt(text, code string) bool {
	if len(text) < len(code) || !is(text[:len(code)], code) {
		return false
	}
	switch written := text[:len(code)]; written {
	case code, "Month", "Mon", "Day", "Dy":
		return true
	default:
		return written == strings.ToLower(code)
	}
}

// isNumeric reports whether the item is a code for digits.
func (it *item) isNumeric() bool {
	switch it.code {
	case "", "A.D.", "AD", "B.C.", "BC", "A.M.", "AM", "P.M.", "PM", "DAY", "DY", "MONTH", "MON", "RM", "FX", "OF", "TZ", "TZH":
		return false
	}
	return true
}
