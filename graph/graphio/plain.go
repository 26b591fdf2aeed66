package graphio

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
	"unicode/utf8"

	"github.com/gyre-dataflow/gyre/internal/tabular"
)

// This file is the fast path. It takes the rows that make up nearly all of a large file straight from the buffer, in one pass,
// and leaves any other row to the general path. Such a row has no stray space, and no quote or line end within a cell.

// notPlain stands for a position once a scan has failed.
const notPlain = -1

// appendPlain consumes lines for as long as they are plain.
func (p *edgeParser) appendPlain(rows []Row, lines *lineReader) []Row {
	if p.keys != nil || p.bipartite || p.hasAttributes || p.hasFloatEnd {
		return rows
	}
	text, start, taken := lines.Buffered(), 0, 0
	endsSuffice := p.columns.src == 0 && p.columns.dst == 1 && !p.wantTimes && (!p.wantWeights || p.unweighted || p.columns.weight == absent)
	for {
		rows = slices.Grow(rows, 1)[:len(rows)+1]
		row := &rows[len(rows)-1]
		*row = Row{Weight: 1}
		end := notPlain
		switch {
		case !endsSuffice || start == len(text):
		case isDigit(text[start]):
			end = p.sep.scanIntegers(&row.Edge, text, start)
		default:
			end = p.scanWords(&row.Edge, text, start)
		}
		if end == notPlain {
			endsSuffice = false // The next rows are likely to be like this one.
			end = p.scanRow(row, text, start)
		}
		if end == notPlain || end-start > lines.Limit {
			lines.Skip(start, taken)
			return rows[:len(rows)-1]
		}
		if text[end] == '\r' && end+1 < len(text) && text[end+1] == '\n' {
			end++
		}
		start, taken = end+1, taken+1
	}
}

// scanIntegers reads two integers that end a line, and returns the position of the line end.
func (s separator) scanIntegers(e *Edge, text []byte, start int) int {
	src, end := scanInteger(text, start)
	if end == notPlain || end == len(text) || !s.matches(text[end]) {
		return notPlain
	}
	dst, end := scanInteger(text, end+1)
	if end == notPlain || end == len(text) || !tabular.IsLineEnd(text[end]) {
		return notPlain
	}
	e.Src.Number, e.Dst.Number = src, dst
	return end
}

// scanWords does the same for two names in ASCII that open with a letter.
func (p *edgeParser) scanWords(e *Edge, text []byte, start int) int {
	middle, srcIsASCII := scanUntil(text, start, p.sep)
	if !srcIsASCII || tabular.IsLineEnd(text[middle]) {
		return notPlain
	}
	end, dstIsASCII := scanUntil(text, middle+1, p.sep)
	if !dstIsASCII || !tabular.IsLineEnd(text[end]) {
		return notPlain
	}
	src, dst := text[start:middle], text[middle+1:end]
	if !isWord(src) || !isWord(dst) || p.isWatched(src) || p.unproven != nil && p.isWatched(dst) {
		return notPlain
	}
	both := p.names.add(text[start:end])
	e.Src.IsText, e.Src.Text, e.Dst.IsText, e.Dst.Text = true, both[:len(src)], true, both[len(src)+1:]
	return end
}

func isWord(name []byte) bool {
	return len(name) > 0 && (name[0]|0x20)-'a' < 26 && name[len(name)-1] != ' '
}

// scanRow returns the position of the row's line end. The ends are not among the cells that it collects.
func (p *edgeParser) scanRow(row *Row, text []byte, start int) int {
	cells, end := p.cells[:0], start
	if start == len(text) || text[start] < '/' && text[start] != '"' || text[start] == ';' || text[start] == 0xef {
		return notPlain // It may be a comment, an empty row or a byte order mark.
	}
	for {
		var cell []byte
		switch len(cells) {
		case p.columns.src:
			end = p.scanEnd(&row.Edge.Src, text, start)
		case p.columns.dst:
			end = p.scanEnd(&row.Edge.Dst, text, start)
		default:
			cell, end = p.scanCell(text, start)
		}
		if end == notPlain {
			return notPlain
		}
		cells = append(cells, cell)
		if tabular.IsLineEnd(text[end]) {
			break
		}
		start = skipSeparator(text, end, p.sep)
	}
	p.cells = cells
	if !p.acceptCells(row, cells) {
		return notPlain
	}
	return end
}

// acceptCells leaves a row to the general path if a time may have moved its ends, or if its direction is not the file's.
func (p *edgeParser) acceptCells(row *Row, cells [][]byte) bool {
	c := &p.columns
	if c.time != absent && p.sep == blanks {
		if c.time < max(c.src, c.dst) && (p.times.Format != "" || len(cellAt(cells, c.time)) <= 2 || !isInteger(cells[c.time])) {
			return false
		}
		if c.time > max(c.src, c.dst) {
			cells = p.times.join(cells, p.sep, c.time, c.minWidth())
		}
	}
	if p.direction != absent && isUndirected(cellAt(cells, p.direction)) != p.symmetric {
		return false
	}
	return len(cells) >= p.minWidth && (p.maxWidth == 0 || len(cells) <= p.maxWidth) && (!p.wantWeights && !p.wantTimes || p.parseValues(row, cells, nil) == nil)
}

// scanEnd sets a vertex that is zero, and returns the position of the separator or line end after its name.
func (p *edgeParser) scanEnd(v *Vertex, text []byte, start int) int {
	if start < len(text) && isDigit(text[start]) {
		if n, end := scanInteger(text, start); end != notPlain && p.endsCell(text, end) {
			v.Number = n
			return end
		}
	}
	name, end := p.scanCell(text, start)
	if len(name) == 0 || name[0] == '-' || name[0] == '{' || p.isWatched(name) { // It may be an arrow, a negative number or attributes.
		return notPlain
	}
	if isDigit(name[0]) {
		if n, ok := parseCanonical(name); ok {
			v.Number = n
			return end
		}
	}
	v.IsText, v.Text = true, p.names.add(name)
	return end
}

func (p *edgeParser) endsCell(text []byte, i int) bool {
	return i < len(text) && (p.sep.matches(text[i]) || tabular.IsLineEnd(text[i]))
}

// scanCell returns a cell, and the position of the separator or line end after it. It returns no cell if it fails.
func (p *edgeParser) scanCell(text []byte, start int) (cell []byte, end int) {
	var isASCII bool
	switch {
	case start == len(text):
		return nil, notPlain
	case text[start] == '"':
		end, isASCII = scanUntil(text, start+1, '"')
		if end == notPlain || text[end] != '"' || !p.endsCell(text, end+1) {
			return nil, notPlain
		}
		cell, end = text[start+1:end], end+1
	default:
		end, isASCII = scanUntil(text, start, p.sep)
		if end == notPlain || p.sep == blanks && (end == start || text[start] == '#') {
			return nil, notPlain
		}
		cell = text[start:end]
	}
	if len(cell) > 0 && (cell[0] == ' ' || cell[len(cell)-1] == ' ' || !isASCII && !isTidy(cell)) {
		return nil, notPlain
	}
	return cell, end
}

// isWatched reports whether a name may be part of a repeated header, or may prove the first row to be an edge.
func (p *edgeParser) isWatched(name []byte) bool {
	return p.header != nil && bytes.Equal(name, cellAt(p.header, p.columns.src)) || p.unproven != nil && p.firstNamed < 2 && p.isFirstName(name)
}

// isTidy reports whether a cell is sound UTF-8 with nothing to trim.
func isTidy(cell []byte) bool {
	return len(bytes.TrimSpace(cell)) == len(cell) && !bytes.ContainsRune(cell, utf8.RuneError)
}

const eachByte = 0x0101010101010101

// scanUntil returns the position of the next separator or line end. It fails at any other quote or control character.
// It looks at eight bytes at a time, and so also fails near the end of text.
func scanUntil(text []byte, start int, sep separator) (end int, isASCII bool) {
	var all uint64
	for end = start; end+8 <= len(text); {
		word := binary.LittleEndian.Uint64(text[end:])
		other := word ^ uint64(sep)*eachByte
		// The lowest flag is that of the first byte that is the separator, or is no greater than a quote.
		flags := ((word-('"'+1)*eachByte)&^word | (other-eachByte)&^other) & (0x80 * eachByte)
		all |= word
		if flags == 0 {
			end += 8
			continue
		}
		end += bits.TrailingZeros64(flags) / 8
		switch c := text[end]; {
		case sep.matches(c) || tabular.IsLineEnd(c):
			return end, all&(0x80*eachByte) == 0
		case c != ' ' && c != '!':
			return notPlain, false
		}
		end++
	}
	return notPlain, false
}

// readPlain consumes the next line if it is buffered, and is an update such as "7 + 1 2" that has no fault.
func (r *UpdateReader) readPlain(u *Update) bool {
	p, text := &r.parser, r.lines.Buffered()
	isInOrder := p.columns.time == 0 && p.op == 1 && p.columns.src == 2 && p.columns.dst == 3
	if !isInOrder || p.sep == undecided || p.wantWeights && !p.unweighted || p.times.Format != "" || !p.times.started {
		return false
	}
	t, i := scanInteger(text, 0)
	if i == notPlain || i+2 >= len(text) || !p.sep.matches(text[i]) || text[i+1] != '+' && text[i+1] != '-' || !p.sep.matches(text[i+2]) {
		return false
	}
	end := p.sep.scanIntegers(&u.Edge, text, i+3)
	if end == notPlain || p.times.check(t, false, text[:i]) != nil {
		return false
	}
	u.Time, u.Weight = t, 1
	u.Diff, _ = parseOp(text[i+1 : i+2])
	r.lines.Skip(end+1, 1)
	r.lines.text, r.lines.number = text[:end], r.lines.Lines()
	return true
}

// skipSeparator returns len(text), where nothing can be scanned, if there is none at i.
func skipSeparator(text []byte, i int, sep separator) int {
	if i == len(text) || !sep.matches(text[i]) {
		return len(text)
	}
	for i++; sep == blanks && i < len(text) && isBlank(text[i]); {
		i++
	}
	return i
}

// scanInteger reads the canonical integer at text[start]. It fails near the end of text,
// and so leaves the last row of each block to the general path.
func scanInteger(text []byte, start int) (n int64, end int) {
	const maxDigits = 18 // Any more could overflow.
	if start+8 > len(text) {
		return 0, notPlain
	}
	n, digits := leadingDigits(binary.LittleEndian.Uint64(text[start:]))
	if end = start + digits; digits == 8 {
		for ; end < len(text) && isDigit(text[end]); end++ {
			n = 10*n + int64(text[end]-'0')
		}
	}
	if digits = end - start; digits == 0 || digits > maxDigits || text[start] == '0' && digits > 1 {
		return 0, notPlain
	}
	return n, end
}

// leadingDigits reads the digits that open eight bytes, the first in the lowest. It has no
// branch on their count, which a processor cannot predict.
func leadingDigits(word uint64) (n int64, count int) {
	word ^= '0' * eachByte // A digit becomes its value, and any other byte exceeds 9.
	count = bits.TrailingZeros64(((word+6*eachByte)|word)&(0xf0*eachByte)) / 8
	word <<= 64 - 8*uint(count) // Zeros lead, and what followed the digits is gone.
	word = (10*word + word>>8) & 0x00ff00ff00ff00ff
	word = (100*word + word>>16) & 0x0000ffff0000ffff
	return int64(uint32(10000*word + word>>32)), count
}

var inNumber = func() (set [256]bool) {
	for _, c := range "0123456789+-.eE" {
		set[c] = true
	}
	return set
}()
