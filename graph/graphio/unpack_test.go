package graphio

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"io"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/klauspost/compress/zstd"

	"github.com/gyre-dataflow/gyre/internal/tabular"
)

// must is for writing to memory, which cannot fail.
func must(errs ...error) {
	if err := errors.Join(errs...); err != nil {
		panic(err)
	}
}

// A compressor can be flushed in the middle of its stream.
type compressor interface {
	io.WriteCloser
	Flush() error
}

func newGzipWriter(out io.Writer) compressor { return gzip.NewWriter(out) }

func newZstdWriter(out io.Writer) compressor {
	w, err := zstd.NewWriter(out, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<16), zstd.WithEncoderLevel(zstd.SpeedFastest))
	must(err)
	return w
}

func compress(newWriter func(io.Writer) compressor, text string, end func(compressor) error) string {
	var out strings.Builder
	w := newWriter(&out)
	_, err := io.WriteString(w, text)
	must(err, end(w))
	return out.String()
}

func gzipped(text string) string { return compress(newGzipWriter, text, compressor.Close) }
func zstded(text string) string  { return compress(newZstdWriter, text, compressor.Close) }

// bzipped is "1 2\n3 4\n", since the standard library cannot write bzip2.
const bzipped = "BZh91AY&SY\xd0\xb5\x1d\x3d\x00\x00\x02\x58\x00\x00\x10\x40\x00\x3c\x00\x20\x00\x30\xc0\x08\x69\xb2\x88\x23\x27\x8b\xb9\x22\x9c\x28\x48\x68\x5a\x8e\x9e\x80"

func inUTF16(order binary.AppendByteOrder, text string) string {
	var out []byte
	for _, unit := range utf16.Encode([]rune(tabular.ByteOrderMark + text)) {
		out = order.AppendUint16(out, unit)
	}
	return string(out)
}

// tarred takes names and contents in turn.
func tarred(files ...string) string {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for i := 0; i < len(files); i += 2 {
		must(w.WriteHeader(&tar.Header{Name: files[i], Size: int64(len(files[i+1]))}))
		_, err := io.WriteString(w, files[i+1])
		must(err)
	}
	must(w.Close())
	return out.String()
}

const loopMatrix = coordinate + "pattern general\n1 1 1\n1 1\n"

var packedFiles = []example{
	{gzipped(""), ""},
	{gzipped("1 2\n3") + gzipped("") + gzipped(" 4\n") + "\x00\x00", "1>2|3>4"},
	{zstded("1 2\n3") + zstded(" 4\n"), "1>2|3>4"},
	{"\x50\x2a\x4d\x18\x01\x00\x00\x00x" + zstded("1 2\n"), "1>2"},
	{bzipped + bzipped, "1>2|3>4|1>2|3>4"},
	{gzipped(gzipped("1 2\n")), "1>2"},
	{inUTF16(binary.LittleEndian, "é\t𝔸\r\n"), "é>𝔸"},
	{gzipped(inUTF16(binary.BigEndian, "1 2")), "1>2"},
	{gzipped(tarred("m/", "", "m/._m.mtx", "\x00", "m/m_coord.mtx", "x", "m/m.mtx", loopMatrix, "m/m_b.mtx", "x")), "1>1|1"},
	{tarred("k/README.k", "x", "k/meta.k", "x", "k/out.k_k", "% sym\n1 2\n"), "sym|1>2"},
	{tarred("README.txt", "x", "pair.graph.gz", gzipped("2 1\n2\n1\n")), "sym|1>2|2>1|1|2"},

	{tarred("README", "x"), "g:1: no file in the archive is named like a graph, such as NAME/NAME.mtx or out.NAME; unpack it and name the file to read"},
	{tarred("out.a", "1 2\n", "out.b", "3 4\n"), `g(out.a):2: the archive also holds "out.b"; unpack it and name the file to read`},
	{tarred("out.a", "1 2\n3 4\n")[:512+6], "g(out.a):2: the tar data is cut short"},
	{gzipped("1 2\n") + "3 4\n5 6\n7 8\n", "g:2: the gzip data is corrupt (gzip: invalid header)"},
	{gzipped(gzipped(gzipped(gzipped(gzipped("1 2\n"))))), "g:1: the file is packed more than 4 times over"},
	{"\x28\xb5\x2f\xfd\x00\xa0\x01\x00\x00", "g:1: the zstd window is larger than the limit of 128 MiB; unpack the file first"},
	{inUTF16(binary.LittleEndian, "1 2\n3 45")[:17], "g:2: the UTF-16 text is damaged or cut short"},
}

func TestPackedFiles(t *testing.T) { check(t, "g", Options{}, packedFiles) }

func TestEveryTruncationIsReported(t *testing.T) {
	const text, longestSignature = "1 2\n3 4\n", 10
	for _, packed := range []string{gzipped(text), zstded(text), bzipped, gzipped(tarred("out.g", text))} {
		for n := longestSignature; n < len(packed); n++ {
			if got := describe(strings.NewReader(packed[:n]), "g", Options{}); !strings.HasSuffix(got, " data is cut short") {
				t.Errorf("%q: got %s", packed[:n], got)
			}
		}
	}
}

func TestAnArchivesChecksumIsVerified(t *testing.T) {
	packed := []byte(gzipped(tarred("out.g", "1 2\n")))
	packed[len(packed)-8]++
	check(t, "g", Options{}, []example{{string(packed), "g(out.g):2: the gzip data is corrupt (gzip: invalid checksum)"}})
}

// stalledPipe fails the test where a live pipe would block.
type stalledPipe struct{ t *testing.T }

func (p stalledPipe) Read([]byte) (int, error) {
	p.t.Error("the reader waits for input although it has a whole line")
	return 0, io.EOF
}

func TestReadersFollowALivePipe(t *testing.T) {
	for name, pack := range map[string]func(string) string{
		"plain":        func(text string) string { return text },
		"UTF-16":       func(text string) string { return inUTF16(binary.LittleEndian, text) },
		"gzip member":  gzipped,
		"zstd frame":   zstded,
		"flushed gzip": func(text string) string { return compress(newGzipWriter, text, compressor.Flush) },
		"flushed zstd": func(text string) string { return compress(newZstdWriter, text, compressor.Flush) },
	} {
		t.Run(name, func(t *testing.T) {
			pipe := func(text string) io.Reader { return io.MultiReader(strings.NewReader(pack(text)), stalledPipe{t}) }
			for _, end := range []string{"\n", "\r"} {
				_, updateErr := NewUpdateReader(pipe("1"+end), "u").Read()
				_, vertexErr := NewVertexReader(pipe("7"+end), "v").Read()
				r, err := NewReader(pipe(strings.Repeat("1 2"+end, headRows+1)), "g", Options{})
				for i := 0; i <= headRows && err == nil; i++ {
					_, err = r.Read()
				}
				if err := errors.Join(updateErr, vertexErr, err); err != nil {
					t.Error(err)
				}
			}
		})
	}
}
