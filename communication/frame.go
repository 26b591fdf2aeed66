package communication

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"

	"github.com/klauspost/compress/s2"
)

// A block is a kind and some bytes. It travels as one or more frames, each with this header:
//
//	length of the body: 4 | kind: 1 | flags: 1 | CRC-32C of those six bytes and the body: 4
//
// docs/cluster.md states the whole format.
const (
	headerSize   = 10
	checkedSize  = 6
	maxFrameBody = 1 << 20 // both before and after compression
	maxBlock     = 1 << 30
)

type blockKind byte

const (
	helloBlock blockKind = 1 + iota
	urgentBlock
	bulkBlock
	creditBlock
	heartbeatBlock
	goodbyeBlock
	abortBlock
	noteBlock
)

const (
	compressed = 1 << iota
	continued  // the next frame has more of the block
)

type block struct {
	kind blockKind
	body []byte
}

func (b block) isLast() bool { return b.kind == goodbyeBlock || b.kind == abortBlock }

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func checksum(header, body []byte) uint32 {
	return crc32.Update(crc32.Checksum(header[:checkedSize], castagnoli), castagnoli, body)
}

type blockWriter struct {
	out      io.Writer
	compress bool
	header   [headerSize]byte
	packed   []byte
}

func (w *blockWriter) write(b block) error {
	for len(b.body) > maxFrameBody {
		if err := w.writeFrame(b.kind, continued, b.body[:maxFrameBody]); err != nil {
			return err
		}
		b.body = b.body[maxFrameBody:]
	}
	return w.writeFrame(b.kind, 0, b.body)
}

func (w *blockWriter) writeFrame(kind blockKind, flags byte, body []byte) error {
	const leastWorthCompressing = 256
	if w.compress && len(body) >= leastWorthCompressing {
		w.packed = s2.Encode(w.packed[:cap(w.packed)], body) //nolint:staticcheck // S2 has a successor, but is the wire format.
		if len(w.packed) < len(body) {
			flags, body = flags|compressed, w.packed
		}
	}
	header := append(binary.LittleEndian.AppendUint32(w.header[:0], uint32(len(body))), byte(kind), flags)
	_, err := w.out.Write(binary.LittleEndian.AppendUint32(header, checksum(header, body)))
	if err == nil {
		_, err = w.out.Write(body)
	}
	return err
}

// blockReader never allocates more than a frame ahead of what has really arrived.
type blockReader struct {
	in     io.Reader
	limit  int // of a block
	header [headerSize]byte
}

var errChecksum = errors.New("a frame fails its checksum")

// read returns a block that is the caller's to keep. It uses the given storage if that is large enough.
func (r *blockReader) read(storage []byte) (b block, err error) {
	for flags := byte(continued); flags&continued != 0; storage = nil {
		body, err := r.readFrame(storage, min(maxFrameBody, r.limit-len(b.body)))
		if err != nil {
			return block{}, err
		}
		b.kind, flags = blockKind(r.header[4]), r.header[5]
		if b.body == nil {
			b.body = body
		} else {
			b.body = append(b.body, body...)
		}
	}
	return b, nil
}

func (r *blockReader) readFrame(storage []byte, limit int) ([]byte, error) {
	if _, err := io.ReadFull(r.in, r.header[:]); err != nil {
		return nil, err
	}
	size := binary.LittleEndian.Uint32(r.header[:])
	if size > uint32(limit) {
		return nil, fmt.Errorf("a frame of %d bytes is over the limit of %d", size, limit)
	}
	body := slices.Grow(storage[:0], int(size))[:size]
	if _, err := io.ReadFull(r.in, body); err != nil {
		return nil, err
	}
	if binary.LittleEndian.Uint32(r.header[checkedSize:]) != checksum(r.header[:], body) {
		return nil, errChecksum
	}
	if r.header[5]&compressed == 0 {
		return body, nil
	}
	if size, _ := s2.DecodedLen(body); size > limit { // Decode reports any other fault.
		return nil, fmt.Errorf("a frame expands to %d bytes, over the limit of %d", size, limit)
	}
	return s2.Decode(nil, body)
}
