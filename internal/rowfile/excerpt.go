package rowfile

import "bytes"

// An excerpt has the rows of a partition's last read, so that a record which later turns out to be bad can be given as it was written.
type excerpt struct {
	prefix string
	text   []byte
	rows   []excerptRow
}

type excerptRow struct {
	line       int64
	start, end int // in text
}

func (e *excerpt) reset() {
	const mostKept = 4 << 20
	if cap(e.text) > mostKept {
		e.text = nil
	}
	e.text, e.rows = e.text[:0], e.rows[:0]
}

func (e *excerpt) add(line int64, row []byte) {
	e.rows = append(e.rows, excerptRow{line, len(e.text), len(e.text) + len(row)})
	e.text = append(e.text, row...)
}

// Locate implements eventtime.Located. A row that spans lines has the number of its first.
func (e *excerpt) Locate(i int) (prefix string, line int64, row []byte) {
	r := e.rows[i]
	return e.prefix, r.line, bytes.TrimRight(e.text[r.start:r.end], "\r\n")
}
