package tabular

import (
	"bufio"
	"compress/bzip2"
	"errors"
	"io"
	"slices"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// maxZstdWindow is the most that the zstd command accepts without being told.
const maxZstdWindow = 128 << 20

// A compression's decoder starts no goroutine, so it needs no closing.
type compression struct {
	name       string
	signatures []string
	newDecoder func(*bufio.Reader) (io.Reader, error)
}

var compressions = []compression{
	{"gzip", []string{"\x1f\x8b"}, newGzipDecoder},
	{"zstd", []string{"\x28\xb5\x2f\xfd", "\x50\x2a\x4d\x18"}, newZstdDecoder}, // pzstd opens with a skippable frame.
	{"bzip2", bzip2Signatures(), newBzip2Decoder},
}

// compressionOf returns nil if s is not compressed.
func compressionOf(s source) *compression {
	for i, c := range compressions {
		if slices.ContainsFunc(c.signatures, s.opensWith) {
			return &compressions[i]
		}
	}
	return nil
}

func (c *compression) decompress(s source) (io.Reader, error) {
	decoder, err := c.newDecoder(s.Reader)
	if err != nil {
		return nil, s.explain(c.name, err)
	}
	return &decompressor{name: c.name, source: s, decoder: decoder}, nil
}

// decompressor words its decoder's errors for a user.
type decompressor struct {
	name    string
	source  source
	decoder io.Reader
}

func (d *decompressor) Read(p []byte) (int, error) {
	n, err := d.decoder.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = d.source.explain(d.name, err)
	}
	return n, err
}

func newZstdDecoder(in *bufio.Reader) (io.Reader, error) {
	return zstd.NewReader(in, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
}

func isWindowTooLarge(err error) bool {
	return errors.Is(err, zstd.ErrWindowSizeExceeded) || errors.Is(err, zstd.ErrDecoderSizeExceeded)
}

func newBzip2Decoder(in *bufio.Reader) (io.Reader, error) { return bzip2.NewReader(in), nil }

// bzip2Signatures include the start of a block or of the trailer, since "BZh" alone could
// begin a name.
func bzip2Signatures() (signatures []string) {
	for _, level := range "123456789" {
		signatures = append(signatures, "BZh"+string(level)+"1AY&SY", "BZh"+string(level)+"\x17rE8P")
	}
	return signatures
}

// gzipDecoder reads the members of a gzip file one by one. Left to itself, a gzip.Reader
// holds back the end of a member until the next begins, which would stall a live pipe.
type gzipDecoder struct {
	in      *bufio.Reader
	member  gzip.Reader
	between bool // no member is open
}

func newGzipDecoder(in *bufio.Reader) (io.Reader, error) {
	return &gzipDecoder{in: in, between: true}, nil
}

func (d *gzipDecoder) Read(p []byte) (n int, err error) {
	for n == 0 && err == nil && len(p) > 0 {
		if d.between {
			if err := d.openMember(); err != nil {
				return 0, err
			}
		}
		n, err = d.member.Read(p)
		if d.between = errors.Is(err, io.EOF); d.between {
			err = nil
		}
	}
	return n, err
}

// openMember skips the zeros with which some archivers pad their output.
func (d *gzipDecoder) openMember() error {
	for c, err := d.in.ReadByte(); c == 0; c, err = d.in.ReadByte() {
		if err != nil {
			return err
		}
	}
	if err := d.in.UnreadByte(); err != nil {
		return err
	}
	err := d.member.Reset(d.in)
	d.member.Multistream(false)
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}
