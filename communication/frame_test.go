package communication

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/gyre-dataflow/gyre/internal/wire"
)

func framed(compress bool, blocks ...block) []byte {
	var out bytes.Buffer
	w := blockWriter{out: &out, compress: compress}
	for _, b := range blocks {
		_ = w.write(b) // A buffer never fails.
	}
	return out.Bytes()
}

func readBlock(data []byte) (block, error) {
	return (&blockReader{in: bytes.NewReader(data), limit: maxBlock}).read(nil)
}

func TestBlocksSurviveFraming(t *testing.T) {
	noise := make([]byte, 2*maxFrameBody+1)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	for _, body := range [][]byte{{}, {7}, noise[:maxFrameBody], noise, make([]byte, 3*maxFrameBody)} {
		for _, compress := range []bool{false, true} {
			if got, err := readBlock(framed(compress, block{bulkBlock, body})); err != nil || got.kind != bulkBlock || !bytes.Equal(got.body, body) {
				t.Errorf("%d bytes came back as %d, of kind %d: %v", len(body), len(got.body), got.kind, err)
			}
		}
	}
	if size := len(framed(true, block{bulkBlock, make([]byte, blockSize)})); size > 100 {
		t.Errorf("a block of zeros was compressed to %d bytes", size)
	}
}

// The bytes are those that docs/cluster.md gives.
func TestAFrameHasTheDocumentedForm(t *testing.T) {
	if got := framed(false, block{creditBlock, wire.AppendInt(nil, 300)}); fmt.Sprintf("% x", got) != "02 00 00 00 04 00 5f b2 9f d3 ac 02" {
		t.Errorf("got % x", got)
	}
}

func TestEveryFlippedBitIsNoticed(t *testing.T) {
	data := framed(true, block{urgentBlock, bytes.Repeat([]byte("tide"), 100)})
	for bit := range 8 * len(data) {
		spoilt := bytes.Clone(data)
		spoilt[bit/8] ^= 1 << (bit % 8)
		if _, err := readBlock(spoilt); err == nil {
			t.Errorf("bit %d passed", bit)
		}
	}
}

func TestAClaimedSizeIsNotAllocated(t *testing.T) {
	var bomb bytes.Buffer
	_ = (&blockWriter{out: &bomb}).writeFrame(bulkBlock, compressed, binary.AppendUvarint(nil, 1<<30))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for _, data := range [][]byte{bytes.Repeat([]byte{0xff}, headerSize), bomb.Bytes()} {
		if _, err := readBlock(data); err == nil || !strings.Contains(err.Error(), "over the limit") {
			t.Errorf("got %v", err)
		}
	}
	if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > maxFrameBody {
		t.Errorf("%d bytes were allocated", after.TotalAlloc-before.TotalAlloc)
	}
}

func TestHellosNameTheirDifference(t *testing.T) {
	ours := newHello(Cluster{Hosts: make([]string, 2)}, 1)
	for body, want := range map[string]string{
		`{"version":2,"process":"later"}`:                 "it has protocol version 2, but process 0 has 1",
		`{"version":1,"shape":{"byte order":"middling"}}`: `it has byte order "middling", but process 0 has`,
	} {
		theirs, err := readHello(bytes.NewReader(append([]byte(magic), framed(false, block{helloBlock, []byte(body)})...)))
		if err = errors.Join(err, ours.difference(theirs)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s: got %v", body, err)
		}
	}
}

func FuzzHello(f *testing.F) {
	ours := newHello(Cluster{Hosts: make([]string, 2), Settings: map[string]string{"a": "b"}}, 1)
	greeting, _ := ours.encode()
	f.Add(greeting[len(magic)+headerSize:])
	f.Add(greeting)
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, stream := range [][]byte{data, append([]byte(magic), framed(false, block{helloBlock, data})...)} {
			if h, err := readHello(bytes.NewReader(stream)); err == nil && ours.difference(h) == nil && h.Shape["workers"] != "1" {
				t.Errorf("%+v was taken for a member", h)
			}
		}
	})
}

// FuzzLink gives a link raw bytes, and the same bytes behind a good checksum.
func FuzzLink(f *testing.F) {
	f.Add(byte(bulkBlock), []byte{1, 0, 5, 2, 'h', 'i'})
	f.Add(byte(heartbeatBlock), []byte{1, 2, 3, 4})
	f.Add(byte(abortBlock), []byte{1, 2, 'n', 'o'})
	f.Add(byte(0x80|bulkBlock), framed(true, block{urgentBlock, make([]byte, 300)})[headerSize:])
	f.Add(byte(0), framed(true, block{creditBlock, []byte{9}}, block{goodbyeBlock, nil}))
	f.Fuzz(func(t *testing.T, kind byte, data []byte) {
		var stream bytes.Buffer
		_ = (&blockWriter{out: &stream}).writeFrame(blockKind(kind&0xf), kind>>7*compressed, data)
		for _, in := range []io.Reader{bytes.NewReader(data), &stream} {
			n := newNode(t.Context(), Cluster{Hosts: make([]string, 2), PeerTimeout: time.Hour}, 2, func(error) {})
			l := newLink(n, 1, connection{Conn: readOnly{in: in}})
			_ = l.read()
			delivered := len(n.local.members[0].inbox) + len(n.local.members[1].inbox)
			if uint64(delivered) > l.received {
				t.Errorf("%d messages were delivered, but %d counted", delivered, l.received)
			}
			n.links[1] = l
			n.stalled(n.ledger())
			n.stop(context.Canceled)
			n.tasks.Wait()
		}
	})
}

type readOnly struct {
	connection
	in io.Reader
}

func (r readOnly) Read(p []byte) (int, error) { return r.in.Read(p) }
