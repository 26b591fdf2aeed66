package graphio

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strconv"
	"unicode/utf8"

	"github.com/gyre-dataflow/gyre/internal/lazyregexp"
)

const (
	readSize = 64 << 10
	// maxLineSize limits a line that holds one edge, and maxListSize one that lists all of
	// a vertex's neighbours.
	maxLineSize   = 1 << 20
	maxListSize   = 256 << 20
	byteOrderMark = "\uFEFF"
)

var errBinary = errors.New("a NUL byte: the file is binary, or UTF-16 without a byte order mark")

// lineReader reads lines of text that end in LF, CRLF or CR. It asks for input only when
// it has no whole line left.
type lineReader struct {
	unended      bool // the last line had no end
	file         string
	limit        int // on the length of a line
	allowArchive bool
	onSkip       func(line []byte) // if not nil, is lent each line that nextRow skips

	packed  io.Reader // the input, until the first read unpacks it
	content content
	err     error // what follows the buffered text

	buf        []byte
	start, end int // buf[start:end] has not been consumed
	// A CR ends its line at once, since a live pipe may have nothing to send after it.
	// afterCR says that one ended the buffer, so an LF would still belong to that line.
	afterCR bool

	held   []heldLine // come before the buffer
	count  int        // of the lines taken from the buffer
	number int        // of the line last returned
}

// A heldLine is a copy of a line that was read ahead.
type heldLine struct {
	text   []byte
	number int
}

func newLineReader(in io.Reader, file string) *lineReader {
	return &lineReader{file: file, limit: maxLineSize, packed: in}
}

// next returns a line without its end. The line is borrowed until the next call. The
// error is io.EOF or an [*Error].
func (r *lineReader) next() ([]byte, error) {
	if len(r.held) > 0 {
		line := r.held[0]
		r.held, r.number = r.held[1:], line.number
		return line.text, nil
	}
	for scanned := 0; ; r.fill() {
		rest := r.buf[r.start:r.end]
		scanned += textLength(rest[scanned:])
		switch {
		case scanned > r.limit:
			return nil, r.blameNext(cmp.Or(refuseOpening(rest), fmt.Errorf("the line is longer than the limit of %d MiB", r.limit>>20)))
		case scanned < len(rest) && rest[scanned] == 0:
			return nil, r.blameNext(errBinary)
		case scanned < len(rest), scanned > 0 && errors.Is(r.err, io.EOF):
			r.unended = scanned == len(rest)
			r.consume(scanned)
			return r.clean(rest[:scanned])
		case errors.Is(r.err, io.EOF):
			return nil, io.EOF
		case r.err != nil: // Even if there is some text: the failure may have cut it short.
			return nil, r.blameNext(r.err)
		}
	}
}

// nextRow is like next, but skips comments and empty rows.
func (r *lineReader) nextRow() ([]byte, error) {
	for {
		line, err := r.next()
		if err != nil || isRow(line) {
			return line, err
		}
		if r.onSkip != nil {
			r.onSkip(line)
		}
	}
}

// hold copies the line last read, for unread.
func (r *lineReader) hold(line []byte) heldLine { return heldLine{bytes.Clone(line), r.number} }

// unread has lines read again.
func (r *lineReader) unread(lines ...heldLine) { r.held = append(lines, r.held...) }

// consume moves past a line of the given length, and past its end if it has one.
func (r *lineReader) consume(length int) {
	r.count++
	r.number = r.count
	end := r.start + length
	if end < r.end && r.buf[end] == '\r' {
		if r.afterCR = end+1 == r.end; !r.afterCR && r.buf[end+1] == '\n' {
			end++
		}
	}
	r.start = min(end+1, r.end)
}

func (r *lineReader) clean(line []byte) ([]byte, error) {
	if r.content.wasUTF16 && bytes.ContainsRune(line, utf8.RuneError) {
		return nil, r.blame(errors.New("the UTF-16 text is damaged or cut short"))
	}
	// Files that were concatenated have a mark at the start of each.
	return bytes.TrimPrefix(line, []byte(byteOrderMark)), nil
}

// fill reads once.
func (r *lineReader) fill() {
	if r.buf == nil {
		r.buf = make([]byte, readSize)
		r.content, r.err = unpack(r.packed, r.allowArchive)
		return
	}
	r.makeRoom()
	n, err := r.content.Read(r.buf[r.end:])
	if r.afterCR && n > 0 {
		if r.afterCR = false; r.buf[r.start] == '\n' {
			r.start++
		}
	}
	r.end, r.err = r.end+n, err
}

func (r *lineReader) makeRoom() {
	rest := r.buf[r.start:r.end]
	switch {
	case len(rest) == len(r.buf):
		r.buf = make([]byte, min(2*len(r.buf), r.limit+1))
	case r.start == 0:
		return
	}
	r.start, r.end = 0, copy(r.buf, rest)
}

// blame attributes err to the line last read.
func (r *lineReader) blame(err error) error { return r.blameLine(r.number, err) }

func (r *lineReader) blameNext(err error) error { return r.blameLine(r.count+1, err) }

func (r *lineReader) blameLine(number int, err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err // The Error names the file.
	}
	file := r.file
	if r.content.member != "" {
		quoted := strconv.Quote(r.content.member)
		file += "(" + quoted[1:len(quoted)-1] + ")"
	}
	return &Error{File: file, Line: max(number, 1), Err: err}
}

// textLength returns how many bytes come before the first line end or NUL.
func textLength(text []byte) int {
	for i, c := range text {
		if c <= '\r' && (isLineEnd(c) || c == 0) {
			return i
		}
	}
	return len(text)
}

// errorCell matches a row that opens with the result of a spreadsheet's failed formula.
var errorCell = lazyregexp.New(`^#(N/A|DIV/0!|REF!|VALUE!|NUM!|NULL!|NAME\?)[\t,;]`)

// isComment reports whether a line starts with # or %, other than in an errorCell.
func isComment(line []byte) bool {
	line = bytes.TrimSpace(line)
	return len(line) > 0 && (line[0] == '#' && !errorCell.Match(line) || line[0] == '%')
}

// isRow reports whether a line is neither a comment nor empty. A spreadsheet writes an
// empty row as a run of separators.
func isRow(line []byte) bool {
	for _, c := range bytes.TrimSpace(line) {
		if !isBlank(c) && c != ',' && c != ';' {
			return !isComment(line)
		}
	}
	return false
}

func isBlank(c byte) bool   { return c == ' ' || c == '\t' }
func isLineEnd(c byte) bool { return c == '\n' || c == '\r' }
func isDigit(c byte) bool   { return c-'0' <= 9 }
