// Package plural words counts for messages.
package plural

import "strconv"

// Count returns a number and the form of its noun that agrees with it.
func Count(n int64, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return strconv.FormatInt(n, 10) + " " + many
}
