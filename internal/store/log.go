package store

import (
	"bytes"
	"encoding/binary"
	"io"
	"os"

	"github.com/klauspost/compress/zstd"
	"github.com/zeebo/xxh3"

	"github.com/gyre-dataflow/gyre/internal/disk"
	"github.com/gyre-dataflow/gyre/internal/wire"
)

// Entry is some of what a journal noted in an epoch.
type Entry struct {
	Journal int
	Epoch   uint64
	Data    []byte
}

// Segment is the sound part of a file of the log. Segment n has the epochs that follow checkpoint n.
type Segment struct {
	Number uint64
	Size   int
}

// A segment is a row of blocks: a word, a checksum, and a body. The first block's body is the size of the segment before. Then each frame,
// whose word is its length, is followed by a seal once it has been synced. So damage is a torn write only if no seal comes after it.
const (
	blockHead = 16
	sealWord  = "gyreseal"
)

// signer makes the checksums of a segment, which hold only for their own job, file and offset.
type signer uint64

func signerOf(job string, number uint64) signer { return signer(xxh3.HashStringSeed(job, number)) }

func (s signer) sum(at int, body []byte) uint64 { return xxh3.HashSeed(body, uint64(s)+uint64(at)) }

func (s signer) frame(at int, body []byte) []byte {
	head := binary.LittleEndian.AppendUint64(make([]byte, 0, blockHead+len(body)), uint64(len(body)))
	return append(binary.LittleEndian.AppendUint64(head, s.sum(at, body)), body...)
}

func (s signer) seal(at int) []byte {
	return binary.LittleEndian.AppendUint64([]byte(sealWord), s.sum(at, []byte(sealWord)))
}

// frameAt returns the body of a frame, or false if there is none.
func (s signer) frameAt(data []byte, at int) ([]byte, bool) {
	if len(data)-at < blockHead {
		return nil, false
	}
	length, rest := binary.LittleEndian.Uint64(data[at:]), data[at+blockHead:]
	if length > uint64(len(rest)) {
		return nil, false
	}
	return rest[:length], s.sum(at, rest[:length]) == binary.LittleEndian.Uint64(data[at+8:])
}

func (s signer) hasSealFrom(data []byte, at int) bool {
	for ; ; at++ {
		skip := bytes.Index(data[at:], []byte(sealWord))
		if skip < 0 {
			return false
		}
		if at += skip; bytes.HasPrefix(data[at:], s.seal(at)) {
			return true
		}
	}
}

// scanned is what a segment's file holds.
type scanned struct {
	Segment
	sizeBefore int
	frames     [][]byte
	// sealed is the offset after the last seal, or after the header if there is none.
	sealed int
}

// scan reads at most limit bytes of a segment, and stops at a torn write.
func (f folder) scan(job string, number uint64, limit int) (s scanned, err error) {
	name, signer := segmentName(number), signerOf(job, number)
	data, err := disk.ReadFile(f.Files, f.path(name))
	if err != nil {
		return s, f.unreadable(name, err)
	}
	data = data[:min(limit, len(data))]
	first, ok := signer.frameAt(data, 0)
	if !ok {
		return s, f.damaged(name, "its header is wrong")
	}
	s = scanned{Segment: Segment{number, blockHead + len(first)}, sizeBefore: int(wire.NewReader(first).Uint())}
	s.sealed = s.Size
	for {
		if bytes.HasPrefix(data[s.Size:], signer.seal(s.Size)) {
			s.Size += blockHead
			s.sealed = s.Size
		} else if body, ok := signer.frameAt(data, s.Size); ok {
			s.frames, s.Size = append(s.frames, body), s.Size+blockHead+len(body)
		} else if signer.hasSealFrom(data, s.Size) {
			return s, f.damaged(name, "what was logged at byte %d has changed", s.Size)
		} else {
			return s, nil
		}
	}
}

// end returns the first epoch that is not logged in the segment or before it, or 0 if it has no frames.
func (s *scanned) end() uint64 {
	if len(s.frames) == 0 {
		return 0
	}
	return wire.NewReader(s.frames[len(s.frames)-1]).Uint()
}

// appendEntries decodes a frame: the first epoch after it, and then its entries, compressed.
func appendEntries(entries []Entry, frame []byte, decoder *zstd.Decoder) ([]Entry, error) {
	r := wire.NewReader(frame)
	r.Uint()
	data, err := decoder.DecodeAll(r.Take(r.Len()), nil)
	if err != nil {
		return nil, err
	}
	for r = wire.NewReader(data); r.Len() > 0; {
		entries = append(entries, Entry{int(r.Uint()), r.Uint(), r.Bytes()})
	}
	return entries, r.Finish()
}

// logWriter appends to the last segment.
type logWriter struct {
	Segment
	signer signer
	file   disk.File
}

func (f folder) createSegment(job string, number uint64, sizeBefore int) (*logWriter, error) {
	header := signerOf(job, number).frame(0, wire.AppendInt(nil, sizeBefore))
	if err := f.publish(segmentName(number), header); err != nil {
		return nil, err
	}
	return f.openSegment(job, Segment{number, len(header)})
}

func (f folder) openSegment(job string, s Segment) (*logWriter, error) {
	file, err := f.Files.Open(f.path(segmentName(s.Number)), os.O_RDWR)
	if err != nil {
		return nil, err
	}
	return &logWriter{s, signerOf(job, s.Number), file}, nil
}

// mend removes a torn write, and makes the rest last. Sealed is the offset after the last seal.
//
// A seal proves that all before it was synced, so only that seal and what follows it are in doubt. They are written again, because a
// sync alone would not do: after a failed fsync, Linux keeps the pages readable but marks them clean, and no later sync writes them.
func (w *logWriter) mend(sealed int) error {
	size, err := w.file.Size()
	if err != nil {
		return err
	}
	if size != int64(w.Size) {
		if err := w.file.Truncate(int64(w.Size)); err != nil {
			return err
		}
	}
	from := int64(sealed - blockHead)
	doubtful := io.NewSectionReader(w.file, from, int64(w.Size)-from)
	if _, err := io.Copy(io.NewOffsetWriter(w.file, from), doubtful); err != nil {
		return err
	}
	if err := w.file.Sync(); err != nil || sealed == w.Size {
		return err
	}
	return w.write(w.signer.seal(w.Size))
}

func (w *logWriter) append(entries []Entry, end uint64, encoder *zstd.Encoder) error {
	var data []byte
	for _, e := range entries {
		data = wire.AppendBytes(binary.AppendUvarint(wire.AppendInt(data, e.Journal), e.Epoch), e.Data)
	}
	if err := w.write(w.signer.frame(w.Size, encoder.EncodeAll(data, binary.AppendUvarint(nil, end)))); err != nil {
		return err
	}
	if err := w.file.Sync(); err != nil {
		return err
	}
	return w.write(w.signer.seal(w.Size))
}

func (w *logWriter) write(block []byte) error {
	_, err := w.file.WriteAt(block, int64(w.Size))
	w.Size += len(block)
	return err
}
