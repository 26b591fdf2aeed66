// Package cell writes text as a cell of CSV.
package cell

import (
	"strings"
	"unicode/utf8"
)

// Append keeps a spreadsheet from taking text for a formula, or splitting it at the semicolons that some locales use.
func Append(row []byte, text string) []byte {
	if first, _ := utf8.DecodeRuneInString(strings.TrimLeft(text, " ")); strings.ContainsRune("=+-@＝＋－＠\t\r", first) {
		text = "'" + text
	}
	if strings.ContainsAny(text, ",;\"\r\n") {
		text = `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
	}
	return append(row, text...)
}
