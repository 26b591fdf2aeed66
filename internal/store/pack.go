package store

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"

	"github.com/klauspost/compress/zstd"
	"github.com/zeebo/xxh3"

	"github.com/gyre-dataflow/gyre/internal/disk"
	"github.com/gyre-dataflow/gyre/internal/wire"
)

// Extent is the place of a piece of state, in a pack: the file that one worker wrote for one checkpoint.
type Extent struct {
	// State is a line of the outline.
	State  int    `json:"state"`
	Worker int    `json:"worker"`
	File   string `json:"file"`
	Offset int64  `json:"offset"`
	Size   int64  `json:"size"`
	Sum    string `json:"sum"`
}

func newEncoder() *zstd.Encoder {
	e, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<18)) // The options are valid.
	return e
}

func newDecoder() *zstd.Decoder {
	d, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1)) // Likewise, and so it starts no goroutine.
	return d
}

func sumOf(h *xxh3.Hasher) string { return fmt.Sprintf("%016x", h.Sum64()) }

func (f folder) openPack(name string) (disk.File, error) {
	if !packName.MatchString(name) {
		return nil, f.damaged(name, "that is not the name of a pack")
	}
	file, err := f.Files.Open(f.path(name), os.O_RDONLY)
	return file, f.unreadable(name, err)
}

// copyExtent fails if what it has copied is not what was written.
func (f folder) copyExtent(dst io.Writer, e Extent) error {
	file, err := f.openPack(e.File)
	if err != nil {
		return err
	}
	defer disk.Discard(file)
	hash := xxh3.New()
	if _, err := io.Copy(io.MultiWriter(dst, hash), io.NewSectionReader(file, e.Offset, e.Size)); err != nil {
		return err
	}
	if sumOf(hash) != e.Sum {
		return f.damaged(e.File, "the checksum of bytes %d to %d is wrong", e.Offset, e.Offset+e.Size)
	}
	return nil
}

// readBlocks lends each block of a piece to use. The compressed stream has a checksum of its own.
func (f folder) readBlocks(e Extent, decoder *zstd.Decoder, use func([]byte) error) error {
	file, err := f.openPack(e.File)
	if err != nil {
		return err
	}
	defer disk.Discard(file)
	if err := decoder.Reset(io.NewSectionReader(file, e.Offset, e.Size)); err != nil {
		return err
	}
	var block bytes.Buffer
	for in := bufio.NewReader(decoder); ; block.Reset() {
		length, err := binary.ReadUvarint(in)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			_, err = io.CopyN(&block, in, int64(length))
		}
		if err == nil {
			err = use(block.Bytes())
		}
		if err != nil {
			return f.damaged(e.File, "the piece at byte %d cannot be read: %v", e.Offset, err)
		}
	}
}

// packWriter creates its file when it is first given something.
type packWriter struct {
	folder
	name   string
	file   disk.File
	buffer *bufio.Writer
	size   int64
	hash   xxh3.Hasher // of the piece in hand
}

func (p *packWriter) Write(data []byte) (_ int, err error) {
	if p.file == nil {
		p.name = "pack-" + rand.Text()[:26]
		file, err := p.Files.Open(p.path(p.name), os.O_WRONLY|os.O_CREATE|os.O_EXCL)
		if err != nil {
			return 0, err
		}
		p.file, p.buffer = file, bufio.NewWriterSize(io.NewOffsetWriter(file, 0), 1<<18)
	}
	p.size += int64(len(data))
	_, _ = p.hash.Write(data) // A hash never fails.
	return p.buffer.Write(data)
}

// add returns the place of all that write writes.
func (p *packWriter) add(write func() error) (Extent, error) {
	start := p.size
	p.hash.Reset()
	err := write()
	return Extent{File: p.name, Offset: start, Size: p.size - start, Sum: sumOf(&p.hash)}, err
}

func (p *packWriter) compress(ctx context.Context, encoder *zstd.Encoder, blocks iter.Seq[[]byte]) error {
	encoder.Reset(p)
	var length []byte
	for block := range blocks {
		length = wire.AppendInt(length[:0], len(block))
		_, lengthErr := encoder.Write(length)
		if _, err := encoder.Write(block); cmp.Or(lengthErr, err, ctx.Err()) != nil {
			return cmp.Or(lengthErr, err, context.Cause(ctx))
		}
	}
	return encoder.Close()
}

// finish makes the pack last or, after an error, gives its room back.
func (p *packWriter) finish(err error) error {
	if p.file == nil {
		return err
	}
	if err == nil {
		err = cmp.Or(p.buffer.Flush(), p.file.Sync(), p.Files.SyncDir(p.Dir))
	}
	if err = cmp.Or(err, p.file.Close()); err != nil {
		_ = p.Files.Remove(p.path(p.name)) // Otherwise the next run does.
	}
	return err
}
