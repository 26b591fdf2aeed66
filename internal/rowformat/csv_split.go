package rowformat

import (
	"bytes"
	"math"
	"reflect"
)

// Split lets a row span lines only if it is then well formed and as wide as the header. Otherwise its quote is a stray one, and
// the row is just its first line, which Decode refuses.
//
// While a file is paused within quotes, the writer may yet close them. The quote is taken for a stray one if a later line is a
// record by itself, since to wait would then hold records back, perhaps for ever.
func (d *csvDecoder) Split(data []byte, supply Supply) (n int, tentative bool) {
	first := LineEnd(data, supply)
	if bytes.IndexByte(data[:first], '"') < 0 {
		return first, false
	}
	if d.width == 0 {
		return splitHeader(data, supply, first), false
	}
	n, cells := d.scan(data, supply)
	switch {
	case n > 0 && cells == d.width:
		return n, false
	case n > 0 || supply == Ended:
		return first, false
	case supply == Paused && d.hasRecord(data[first:]):
		return first, true
	}
	return 0, false
}

// splitHeader takes the first separator under which the row is well formed, or else just its first line.
func splitHeader(data []byte, supply Supply, first int) int {
	for _, separator := range []byte(separators) {
		form := dialectOf(data[:first], separator)
		form.width = math.MaxInt
		if n, cells := form.scan(data, supply); cells > 0 || n == 0 && supply == Flowing {
			return n
		}
	}
	return first
}

// scan returns the length and width of the first row under RFC 4180, or 0 if it is not complete. It stops with a width of 0
// where the row is malformed or too wide, so that stray quotes do not each cost a pass over the file.
func (d dialect) scan(data []byte, supply Supply) (n, cells int) {
	const (
		start = iota
		bare
		quoted
		closed
	)
	state, cells := start, 1
	for i, c := range data {
		switch {
		case state == quoted && c == '"':
			state = closed
		case state == quoted, state == start && d.padded && c == ' ':
		case isLineEnd(c):
			return i + 1, cells
		case c == d.separator && cells < d.width:
			state, cells = start, cells+1
		case c == '"' && state != bare:
			state = quoted
		case c == d.separator || c == '"' || state == closed:
			return i + 1, 0
		default:
			state = bare
		}
	}
	if supply == Ended && state != quoted {
		return len(data), cells
	}
	return 0, 0
}

// hasRecord reports whether any complete line can be decoded.
func (d *csvDecoder) hasRecord(data []byte) bool {
	record := reflect.New(d.typ).Interface()
	for n := LineEnd(data, Paused); n > 0; n = LineEnd(data, Paused) {
		if !d.isBlank(data[:n]) && d.Decode(data[:n], record) == nil {
			return true
		}
		data = data[n:]
	}
	return false
}
