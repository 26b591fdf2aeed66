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
// and leaves any other row to the general path. Such a row opens with its ends, and has no quote, no empty cell and no stray space.

// notPlain stands for a position once a scan has failed.
const notPlain = -1

// appendPlain consumes lines for as long as they are plain.
func (p *edgeParser) appendPlain(rows []Row, lines *lineReader) []Row {
	if p.columns.src != 0 || p.columns.dst != 1 || p.keys != nil || p.direction != absent || p.bipartite || p.hasAttributes {
		return rows
	}
	text, start, taken := lines.Buffered(), 0, 0
	needsValues := p.wantTimes || p.wantWeights && p.columns.weight != absent
	for {
		rows = slices.Grow(rows, 1)[:len(rows)+1]
		row := &rows[len(rows)-1]
		*row = Row{Weight: 1}
		end := p.scanEnd(&row.Edge.Src, text, start)
		if end != notPlain {
			end = p.scanEnd(&row.Edge.Dst, text, skipSeparator(text, end, p.sep))
		}
		if end != notPlain && (needsValues || !tabular.IsLineEnd(text[end])) {
			end = p.scanValues(row, text, end)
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

// scanEnd sets a vertex that is zero, and returns the position of the separator or line end after its name.
func (p *edgeParser) scanEnd(v *Vertex, text []byte, start int) int {
	if n, end := scanInteger(text, start); end != notPlain && end < len(text) && (p.sep.matches(text[end]) || tabular.IsLineEnd(text[end])) {
		v.Number = n
		return end
	}
	end, isASCII := scanCell(text, start, p.sep)
	if end == notPlain {
		return notPlain
	}
	name := text[start:end]
	switch first := name[0]; {
	case first < '/' || first == ';': // It may be a comment, an empty row, an arrow or a negative number.
		return notPlain
	case !isASCII && !isTidy(name), p.isWatched(name):
		return notPlain
	case isDigit(first):
		if n, ok := parseCanonical(name); ok {
			v.Number = n
			return end
		}
	}
	v.IsText, v.Text = true, p.names.add(name)
	return end
}

// isWatched reports whether a name may be part of a repeated header, or may prove the first row to be an edge.
func (p *edgeParser) isWatched(name []byte) bool {
	return p.header != nil && bytes.Equal(name, p.header[0]) || p.unproven != nil && p.firstNamed < 2 && p.isFirstName(name)
}

// isTidy reports whether a cell is UTF-8 with nothing to trim.
func isTidy(cell []byte) bool {
	return utf8.Valid(cell) && len(bytes.TrimSpace(cell)) == len(cell) && !bytes.HasPrefix(cell, []byte(tabular.ByteOrderMark)) && !bytes.ContainsRune(cell, utf8.RuneError)
}

// scanValues reads the cells after the ends, and returns the position of the line end.
func (p *edgeParser) scanValues(row *Row, text []byte, end int) int {
	p.cells = append(p.cells[:0], nil, nil)
	for !tabular.IsLineEnd(text[end]) {
		start := skipSeparator(text, end, p.sep)
		if start < len(text) && tabular.IsLineEnd(text[start]) {
			end = start
			break
		}
		var isASCII bool
		if end, isASCII = scanCell(text, start, p.sep); end == notPlain || text[start] == '#' || !isASCII && !isTidy(text[start:end]) {
			return notPlain
		}
		p.cells = append(p.cells, text[start:end])
	}
	cells := p.times.join(p.cells, p.sep, p.columns.time, p.columns.minWidth())
	if p.checkWidth(len(cells)) != nil || p.parseValues(row, cells, nil) != nil {
		return notPlain
	}
	return end
}

const eachByte = 0x0101010101010101

// scanCell returns the position of the separator or line end after a cell. The cell must not be empty, or hold a quote or a
// control character, or open or close with a space. It looks at eight bytes at a time, and so fails near the end of text.
func scanCell(text []byte, start int, sep separator) (end int, isASCII bool) {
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
		case end == start:
			return notPlain, false
		case sep.matches(c) || tabular.IsLineEnd(c):
			if text[end-1] == ' ' {
				return notPlain, false
			}
			return end, all&(0x80*eachByte) == 0
		case c != ' ' && c != '!':
			return notPlain, false
		}
		end++
	}
	return notPlain, false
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
