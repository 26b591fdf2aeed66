package tabular

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxLayers allows for a compressed member of an archive that was compressed twice, and
// stops a file that unpacks to itself.
const maxLayers = 4

// Text is what a file holds under its compression, archive and encoding.
type Text struct {
	io.Reader // of UTF-8
	// Member is the path in a tar archive, if there is one.
	Member                  string
	WasCompressed, WasUTF16 bool

	source source
}

// Packing says what a file may be packed in, other than gzip, zstd and bzip2.
type Packing struct {
	// IsMember, unless it is nil, picks the one file to read in a tar archive. Members says what it looks for, as in "is named like a graph".
	IsMember func(path string) bool
	Members  string
	// Growing lets a read after io.EOF give what has since been added to a file that is not compressed.
	Growing bool
}

// Unpack recognises the layers around a file's text by their first bytes. It never waits for bytes beyond the end of the first line.
// An error for data that ends too soon, here or from a read, wraps [io.ErrUnexpectedEOF].
func Unpack(in io.Reader, p Packing) (t Text, err error) {
	for range maxLayers + 1 {
		s := newSource(in, p.Growing && !t.WasCompressed)
		switch method := compressionOf(s); {
		case method != nil:
			in, err = method.decompress(s)
			t.WasCompressed = true
		case s.opensWith("\xff\xfe") || s.opensWith("\xfe\xff"):
			t.Reader, t.WasUTF16 = newUTF16Reader(s, p.Growing), true
			return t, nil
		case !isTar(s):
			t.Reader, t.source = s, s
			return t, s.binaryFailure()
		case p.IsMember != nil:
			in, t.Member, err = openMember(s, p)
		default:
			err = errors.New("the file is a tar archive; unpack it first")
		}
		if err != nil {
			return t, err
		}
	}
	return t, fmt.Errorf("the file is packed more than %d times over", maxLayers)
}

// OpensWith reports whether text that has not been read, and was not UTF-16, opens with a signature.
func (t Text) OpensWith(signature string) bool { return !t.WasUTF16 && t.source.opensWith(signature) }

// A utf16Reader is like a [transform.Reader], but can go on after io.EOF.
type utf16Reader struct {
	raw            io.Reader
	growing, ended bool
	decoder        *transform.Writer
	chunk          []byte
	text           bytes.Buffer
}

func newUTF16Reader(raw io.Reader, growing bool) *utf16Reader {
	r := &utf16Reader{raw: raw, growing: growing, chunk: make([]byte, readSize)}
	r.decoder = transform.NewWriter(&r.text, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder())
	return r
}

func (r *utf16Reader) Read(p []byte) (int, error) {
	for r.text.Len() == 0 {
		if r.ended {
			return 0, io.EOF
		}
		n, err := r.raw.Read(r.chunk)
		_, _ = r.decoder.Write(r.chunk[:n]) // It cannot fail, since it writes to memory, and replaces what it cannot decode.
		if errors.Is(err, io.EOF) && !r.growing {
			_, r.ended = r.decoder.Close(), true
		}
		if err != nil && r.text.Len() == 0 {
			return 0, err
		}
	}
	return r.text.Read(p)
}

// A source is one layer of input, whose first bytes can be examined before they are read.
type source struct {
	*bufio.Reader
	origin *stickyReader
}

func newSource(in io.Reader, growing bool) source {
	origin := &stickyReader{in: in, growing: growing}
	return source{bufio.NewReaderSize(origin, readSize), origin}
}

// opensWith waits for another byte only while those before it match.
func (s source) opensWith(prefix string) bool {
	for i := range len(prefix) {
		if head, err := s.Peek(i + 1); err != nil || head[i] != prefix[i] {
			return false
		}
	}
	return true
}

// failure returns the error, other than io.EOF, that follows the buffered bytes.
func (s source) failure() error {
	if errors.Is(s.origin.err, io.EOF) {
		return nil
	}
	return s.origin.err
}

// binaryFailure is the failure of a source that is not text, such as an archive that was
// cut too short to be recognised.
func (s source) binaryFailure() error {
	if head, _ := s.Peek(s.Buffered()); bytes.IndexByte(head, 0) < 0 {
		return nil
	}
	return s.failure()
}

// explain words an error from the decoder of s, which may only be passing on a failure of
// s itself.
func (s source) explain(format string, err error) error {
	switch {
	case s.failure() != nil:
		return s.failure()
	case errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF):
		return cutShort(format)
	case isWindowTooLarge(err):
		return fmt.Errorf("the zstd window is larger than the limit of %d MiB; unpack the file first", maxZstdWindow>>20)
	}
	return fmt.Errorf("the %s data is corrupt (%w)", format, err)
}

// cutShort is the error of data in a format that ends too soon.
type cutShort string

func (format cutShort) Error() string { return "the " + string(format) + " data is cut short" }
func (cutShort) Unwrap() error        { return io.ErrUnexpectedEOF }

// stickyReader repeats its first error, which a [bufio.Reader] would forget after a Peek.
type stickyReader struct {
	in      io.Reader
	growing bool // io.EOF is not repeated
	err     error
}

func (r *stickyReader) Read(p []byte) (n int, err error) {
	if r.err == nil || r.growing && errors.Is(r.err, io.EOF) {
		n, r.err = r.in.Read(p)
	}
	return n, r.err
}
