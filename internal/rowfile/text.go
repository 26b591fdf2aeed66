package rowfile

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/gyre-dataflow/gyre/eventtime"
	"github.com/gyre-dataflow/gyre/internal/tabular"
)

const readSize = 32 << 10

// textOf returns a file's text from its start. If the file has begun and is not compressed, a read after io.EOF gives what has been appended.
func textOf(file io.ReaderAt) (tabular.Text, error) {
	var magic [2]byte
	n, err := file.ReadAt(magic[:], 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return tabular.Text{}, err
	}
	if n == 0 || n == 1 && strings.IndexByte("\x1f\xff\xfe", magic[0]) >= 0 {
		return tabular.Text{Reader: bytes.NewReader(magic[:n])}, nil // What comes later could not be decoded, since the encoding is not yet known.
	}
	text, err := tabular.Unpack(&tailReader{file: file}, tabular.Packing{Growing: true})
	if !text.WasCompressed && !text.WasUTF16 { // A check must see the file as it is then, not what Unpack has buffered.
		text = tabular.Text{Reader: &tailReader{file: file}}
	}
	return text, err
}

// A tailReader fails with ErrChanged once the last bytes that it read are no longer there, so that it never joins the start of
// one text to the rest of another.
type tailReader struct {
	file          io.ReaderAt
	offset        int64
	tail, scratch []byte
}

func (r *tailReader) Read(p []byte) (int, error) {
	const tailSize = 1 << 10
	n, err := r.file.ReadAt(p, r.offset)
	// The tail is checked after the read, or a rewrite between the two would pass.
	r.scratch = append(r.scratch[:0], r.tail...)
	found, tailErr := r.file.ReadAt(r.scratch, r.offset-int64(len(r.tail)))
	if tailErr != nil && !errors.Is(tailErr, io.EOF) {
		return 0, tailErr
	}
	if !bytes.Equal(r.scratch[:found], r.tail) {
		return 0, eventtime.ErrChanged
	}
	r.offset += int64(n)
	r.scratch = append(r.scratch, p[max(0, n-tailSize):n]...)
	r.tail = append(r.tail[:0], r.scratch[max(0, len(r.scratch)-tailSize):]...)
	return n, err
}

// A digest hashes a text from its start.
type digest struct {
	hash   xxh3.Hasher
	offset int64
	last   byte
}

func (d *digest) Write(p []byte) (int, error) {
	if len(p) > 0 {
		d.offset, d.last = d.offset+int64(len(p)), p[len(p)-1]
	}
	return d.hash.Write(p)
}

func (d *digest) prefix() prefix { return prefix{d.offset, d.hash.Sum64()} }

// A checker compares a file with ever longer prefixes.
type checker struct {
	digest
	text io.Reader
}

func newChecker(file io.ReaderAt) (*checker, error) {
	text, err := textOf(file)
	return &checker{text: text}, err
}

// advance reads up to an offset, and returns ErrChanged if the text is shorter.
func (c *checker) advance(offset int64) error {
	_, err := io.CopyN(&c.digest, c.text, offset-c.offset)
	if errors.Is(err, io.EOF) {
		return eventtime.ErrChanged
	}
	return err
}

// check returns ErrChanged unless the text begins with a prefix.
func (c *checker) check(p prefix) error {
	if err := c.advance(p.length); err != nil || c.prefix() != p {
		return cmp.Or(err, eventtime.ErrChanged)
	}
	return nil
}

// measure returns the prefix that is a file's whole text.
func measure(file io.ReaderAt) (prefix, error) {
	c, err := newChecker(file)
	if err == nil {
		_, err = io.Copy(&c.digest, c.text)
	}
	return c.prefix(), err
}
