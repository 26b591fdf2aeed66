package graphio

import (
	"fmt"
	"strconv"
)

// Error reports a line that cannot be read, or a file whose meaning is not plain. The message of the latter goes on, in further
// lines, with the file's first rows as they were split.
type Error struct {
	// File is the name that the reader was given, followed for an archive by the member's in parentheses.
	File string
	// Line counts from 1. In a Parquet file, the titles are line 1 and each row is a line.
	Line int
	// Err is the cause.
	Err error
}

func (e *Error) Error() string { return fmt.Sprintf("%s:%d: %v", e.File, e.Line, e.Err) }

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

// unclear marks a fault that shows in one row but concerns the whole file, so that to set the row aside would not mend it.
type unclear struct{ error }

func unclearf(format string, args ...any) error { return unclear{fmt.Errorf(format, args...)} }

func tooFewColumns(wanted string, sep separator, found int) error {
	return fmt.Errorf("too few columns: want %s separated by %v, found %d", wanted, sep, found)
}

func tooManyColumns(found, named int, sep separator) error {
	return fmt.Errorf("the row has %d columns, but the header names %d; put a field that holds %v in quotes", found, named, sep)
}

// excerpt quotes a cell, or its beginning, so that a message stays short.
func excerpt(cell []byte) string {
	const limit = 40
	if len(cell) > limit {
		return strconv.Quote(string(cell[:limit])) + "..."
	}
	return strconv.Quote(string(cell))
}
