// Package cell writes text as a cell of CSV.
package cell

import (
	"strings"
	"unicode/utf8"
)

// Append keeps a spreadsheet from taking text for a formula, or splitting it at the semicolons that some locales use.
// It puts an apostrophe before a formula, and before what could be taken for one so marked, so distinct texts stay distinct.
func Append(row []byte, text string) []byte {
	first, _ := utf8.DecodeRuneInString(strings.TrimLeft(strings.TrimLeft(text, "'"), " "))
	if strings.ContainsRune("=+-@＝＋－＠\t\r", first) {
		text = "'" + text
	}
	if strings.ContainsAny(text, ",;\"\r\n") {
		text = `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
	}
	return append(row, text...)
}
