package sqlparse

// Cut cuts text after its first semicolon that is outside quotes, comments and parentheses, as psql does.
// The statement keeps all that comes before, and the semicolon. It need not be valid, and can be blank.
//
// If there is no such semicolon, Cut returns text, "", false. A console then reads another line, unless the text is blank.
// A script that has ended runs the text as it is.
//
// Cut stops at the end of the statement, so the rest may be the data of a COPY. It keeps no state:
// a reader that gathers a long statement by lines should call it again only after a line that has a semicolon.
func Cut(text string) (statement, rest string, complete bool) {
	l := lexer{text: text}
	var t token
	for depth := 0; ; {
		l.scan(&t)
		switch {
		case t.kind == endToken:
			return text, "", false
		case t.is("("):
			depth++
		case t.is(")") && depth > 0:
			depth--
		case t.is(";") && depth == 0:
			return text[:t.end], text[t.end:], true
		}
	}
}

// IsBlank reports whether text has only spaces, semicolons and whole comments.
func IsBlank(text string) bool {
	l := lexer{text: text}
	var t token
	for {
		l.scan(&t)
		if !t.is(";") {
			return t.kind == endToken
		}
	}
}
