package tabular

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"unicode/utf8"
)

const (
	// ByteOrderMark may open any line, since files that were joined end to end have one at the start of each.
	ByteOrderMark = "\uFEFF"
	// MaxRowLines limits the lines that quoted cells may spread a row over, so that a stray quote is soon reported.
	MaxRowLines = 100

	readSize = 64 << 10
)

var (
	errBinary  = errors.New("a NUL byte: the file is binary, or UTF-16 without a byte order mark")
	errDamaged = errors.New("the UTF-16 text is damaged or cut short")
)

// A Scanner reads lines that end in LF, CRLF or CR. It asks for input only when it has no whole line left, so it can follow a live pipe.
// What it returns is borrowed until its next call.
type Scanner struct {
	// Limit is the greatest length of a line or a row.
	Limit int

	text Text
	err  error // what follows the buffered text
	buf  []byte
	place
	// last is where the line last read begins.
	last   place
	mark   place
	marked bool
}

// A place is a point between two lines.
type place struct {
	offset int // in the buffer
	lines  int // before it
	// A CR ends its line at once, since a live pipe may have nothing to send after it. So an LF may still belong to that line.
	afterCR bool
	unended bool // the line before it has no end
}

// NewScanner returns a scanner with a Limit.
func NewScanner(text Text, limit int) *Scanner { return &Scanner{Limit: limit, text: text} }

// Lines returns the number of lines that have been consumed.
func (s *Scanner) Lines() int { return s.lines }

// Unended reports whether the text ended in the line last read, with no line end.
func (s *Scanner) Unended() bool { return s.unended }

// Mark has all further text kept in memory, until Rewind returns to this place.
func (s *Scanner) Mark() { s.mark, s.marked = s.place, true }

// Rewind returns to the mark, and removes it.
func (s *Scanner) Rewind() { s.place, s.marked = s.mark, false }

// Unread puts back the line or row last read.
func (s *Scanner) Unread() { s.place = s.last }

// Line returns the next line without its end. An error, which is io.EOF after the last line, consumes nothing.
// With the error of a line that is too long comes its beginning.
func (s *Scanner) Line() ([]byte, error) {
	for length := 0; ; s.fill(s.offset) {
		rest := s.Buffered()
		length += textLength(rest[length:])
		switch {
		case length > s.Limit:
			return rest, fmt.Errorf("the line is longer than the limit of %d MiB", s.Limit>>20)
		case length < len(rest) && rest[length] == 0:
			return nil, errBinary
		case length == len(rest) && s.err == nil:
		case length == len(rest) && (length == 0 || !errors.Is(s.err, io.EOF)): // A failure may have cut the line short.
			return nil, s.err
		case s.text.WasUTF16 && bytes.ContainsRune(rest[:length], utf8.RuneError):
			return nil, errDamaged
		default:
			s.last = s.place
			s.consume(length, 1)
			return bytes.TrimPrefix(rest[:length], []byte(ByteOrderMark)), nil
		}
	}
}

// Extend returns the row that opens with a line, which must be the one last read. It is longer than the line if a quoted cell holds line ends,
// and these become LF. A quote that does not make a well-formed row within the limits is a stray one, and leaves the line as it is.
func (s *Scanner) Extend(line []byte, d Dialect) []byte {
	if bytes.IndexByte(line, '"') < 0 {
		return line
	}
	if length, _ := d.Measure(line, math.MaxInt, true); length > 0 {
		return line
	}
	for {
		text := s.buf[s.last.offset:]
		row := bytes.TrimPrefix(text, []byte(ByteOrderMark))
		length, cells := d.Measure(row, math.MaxInt, errors.Is(s.err, io.EOF))
		if cells > 0 && length <= s.Limit && countLineEnds(row[:length-1]) < MaxRowLines && bytes.IndexByte(row[:length], 0) < 0 {
			whole := bytes.TrimRight(row[:length], "\r\n")
			s.place = s.last
			s.consume(len(text)-len(row)+len(whole), 1+countLineEnds(whole))
			return bytes.ReplaceAll(bytes.ReplaceAll(whole, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
		}
		if length > 0 || s.err != nil || len(row) > s.Limit || countLineEnds(row) >= MaxRowLines {
			return row[:len(line)]
		}
		s.fill(s.last.offset)
	}
}

// Buffered returns the text that has been read and not consumed, for a caller that can take lines faster than Line does.
func (s *Scanner) Buffered() []byte {
	if s.afterCR && s.offset < len(s.buf) {
		s.afterCR = false
		if s.buf[s.offset] == '\n' {
			s.offset++
		}
	}
	return s.buf[s.offset:]
}

// Skip consumes whole lines of the buffered text. Their length includes the last line end, or the first byte of it.
func (s *Scanner) Skip(length, lines int) {
	if length > 0 {
		s.consume(length-1, lines)
	}
}

// consume moves past some lines, and past the first byte of the end of the last, which their length leaves out.
func (s *Scanner) consume(length, lines int) {
	s.offset, s.lines = s.offset+length, s.lines+lines
	s.unended = s.offset == len(s.buf)
	if !s.unended {
		s.afterCR = s.buf[s.offset] == '\r'
		s.offset++
	}
}

// Block moves the whole rows that are buffered, and at least one, to another scanner, so that they can be parsed while s goes on.
// A line for which isRow is false, such as a comment, opens no quotes. Block does not count the lines that it moves: [Scanner.Restart] numbers them.
func (s *Scanner) Block(block *Scanner, d Dialect, isRow func(line []byte) bool) error {
	s.Mark()
	defer func() { s.marked = false }()
	if err := s.skipRow(d, isRow); err != nil {
		return err
	}
	// The rows end at the last line end, unless a quote may hold it.
	rest := s.Buffered()
	whole := bytes.LastIndexAny(rest, "\r\n") + 1
	plain := bytes.LastIndexAny(rest[:d.closedLength(rest[:whole])], "\r\n") + 1
	size := s.consumedSinceMark() + whole
	s.Skip(plain, 0)
	for s.consumedSinceMark() < size {
		if s.skipRow(d, isRow) != nil {
			break // The next call meets the error again.
		}
	}
	*block = Scanner{Limit: s.Limit, text: Text{WasUTF16: s.text.WasUTF16}, err: io.EOF, buf: append(block.buf[:0], s.buf[s.mark.offset:s.offset]...)}
	block.mark.afterCR, block.afterCR = s.mark.afterCR, s.mark.afterCR
	return nil
}

func (s *Scanner) consumedSinceMark() int { return len(s.buf) - len(s.Buffered()) - s.mark.offset }

// Restart returns to the start of a block, and says how many lines come before it.
func (s *Scanner) Restart(lines int) {
	s.place = s.mark
	s.lines = lines
}

func (s *Scanner) skipRow(d Dialect, isRow func([]byte) bool) error {
	line, err := s.Line()
	if err == nil && isRow(line) {
		s.Extend(line, d)
	}
	return err
}

// Read gives the text that has not been consumed, for formats that are not made of lines.
func (s *Scanner) Read(p []byte) (int, error) {
	for len(s.Buffered()) == 0 {
		if s.err != nil {
			return 0, s.err
		}
		s.fill(s.offset)
	}
	n := copy(p, s.buf[s.offset:])
	s.offset += n
	return n, nil
}

// fill reads once. It may drop the text before an offset, unless that is marked.
func (s *Scanner) fill(keep int) {
	if s.marked {
		keep = min(keep, s.mark.offset)
	}
	kept := s.buf[keep:]
	if len(kept)+readSize > cap(s.buf) {
		s.buf = append(make([]byte, 0, 2*max(readSize, len(kept))), kept...)
	} else if keep > 0 {
		s.buf = s.buf[:copy(s.buf, kept)]
	}
	s.offset, s.last.offset, s.mark.offset = s.offset-keep, s.last.offset-keep, s.mark.offset-keep
	n, err := s.text.Read(s.buf[len(s.buf) : len(s.buf)+readSize])
	s.buf, s.err = s.buf[:len(s.buf)+n], err
}

// textLength returns how many bytes come before the first line end or NUL.
func textLength(text []byte) int {
	for i, c := range text {
		if c <= '\r' && (IsLineEnd(c) || c == 0) {
			return i
		}
	}
	return len(text)
}

func countLineEnds(text []byte) int {
	return bytes.Count(text, []byte("\n")) + bytes.Count(text, []byte("\r")) - bytes.Count(text, []byte("\r\n"))
}
