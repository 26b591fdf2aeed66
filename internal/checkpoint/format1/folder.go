// Package format1 reads the state folders of format 1, and migrates them. All that Gyre knows of that format is here, and in docs/state-format.md.
//
// Format 1 knows a state by its line in an outline of the dataflow, and has no tables: it logs their writes, and saves only what derives from
// them. So a folder can be migrated only by its own program. The migration works out the outline that the program's dataflow had, and from that
// which state is which. It changes no file of format 1, so until the new job's file replaces the old, the folder is as it was.
package format1

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/gyre-dataflow/gyre/internal/checkpoint/state"
	"github.com/gyre-dataflow/gyre/internal/checkpoint/store"
	"github.com/gyre-dataflow/gyre/internal/disk"
	"github.com/gyre-dataflow/gyre/internal/lazyregexp"
)

// Folder is what a folder of format 1 holds.
type Folder struct {
	folder store.Folder
	Job
	// Start is the newest checkpoint that is sound, and Skipped says what is wrong with those after it. Number 0 is the empty state, and has no file.
	Start   Manifest
	Skipped []error
	// Log is empty if no run got as far as to start.
	Log store.Scan
}

// Job says whose state a folder has.
type Job struct {
	ID        string            `json:"id"`
	ByteOrder string            `json:"byte_order"`
	Settings  map[string]string `json:"settings"`
	Outline   []string          `json:"outline"`
}

// Manifest is a checkpoint. The State of each of its pieces is a line of the outline.
type Manifest struct {
	Number   uint64         `json:"number"`
	Previous uint64         `json:"previous"`
	Job      string         `json:"job"`
	Epoch    uint64         `json:"epoch"`
	Workers  int            `json:"workers"`
	Taken    time.Time      `json:"taken"`
	Pieces   []store.Extent `json:"pieces"`
}

var numberedName = lazyregexp.New(`^(checkpoint|log)-(\d{8,18})$`)

// Files returns the names of a folder's manifests and segments of format 1.
func Files(f store.Folder) ([]string, error) {
	names, err := f.Files.List(f.Dir)
	return slices.DeleteFunc(names, func(name string) bool { return !numberedName.MatchString(name) }), err
}

// numbered returns the numbers of the files of a kind, in order.
func numbered(names []string, kind string) (numbers []uint64) {
	for _, name := range names {
		if parts := numberedName.FindStringSubmatch(name); parts[1] == kind {
			number, _ := strconv.ParseUint(parts[2], 10, 64) // It has few enough digits.
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	return numbers
}

// Open checks every checksum that a run would rely on.
func Open(folder store.Folder) (f *Folder, err error) {
	f = &Folder{folder: folder}
	if f.Job, err = store.ReadDocument[Job](folder, store.JobName, 1); err != nil {
		return nil, err
	}
	names, err := Files(folder)
	if err != nil || len(names) == 0 {
		return f, err
	}
	for _, number := range slices.Backward(numbered(names, "checkpoint")) {
		m, err := f.verify(number)
		if err == nil {
			f.Start = m
			break
		}
		if !errors.Is(err, store.ErrDamaged) {
			return nil, err
		}
		f.Skipped = append(f.Skipped, err)
	}
	if f.Log, err = f.log().Scan(f.Start.Number, numbered(names, "log")); err != nil && len(f.Skipped) > 0 {
		err = fmt.Errorf("%w, and no earlier checkpoint can stand in", f.Skipped[0])
	}
	return f, err
}

// Dir returns the folder's path.
func (f *Folder) Dir() string { return f.folder.Dir }

func (f *Folder) log() store.Log { return store.Log{Folder: f.folder, Seed: f.ID, Prefix: "log-"} }

// Entries returns those that have been logged since the checkpoint, in order of epoch. The State of each is the number of its journal.
func (f *Folder) Entries() ([]state.Entry, error) { return f.log().Entries(f.Log.Segments()) }

// Logged returns the first epoch that is neither in the checkpoint nor in the log.
func (f *Folder) Logged() uint64 { return max(f.Start.Epoch, f.Log.End()) }

func (f *Folder) verify(number uint64) (Manifest, error) {
	name := fmt.Sprintf("checkpoint-%08d", number)
	m, err := store.ReadDocument[Manifest](f.folder, name, 1)
	if err != nil {
		return m, f.folder.Unreadable(name, err)
	}
	if m.Job != f.ID || m.Number != number {
		return m, f.folder.Damaged(name, "it belongs to another job, or has been renamed")
	}
	for _, piece := range m.Pieces {
		if piece.State < 0 || piece.State >= len(f.Outline) {
			return m, f.folder.Damaged(name, "it has a piece of an unknown state")
		}
		if err := f.folder.CopyExtent(io.Discard, piece); err != nil {
			return m, err
		}
	}
	return m, nil
}

// Damage returns what is wrong with files that a run can do without.
func (f *Folder) Damage() []error {
	var err error
	if f.Start.Previous > 0 {
		_, err = f.verify(f.Start.Previous)
	}
	if err == nil && f.Start.Number > 0 {
		_, err = f.log().Scan(f.Start.Previous, []uint64{f.Start.Number})
	}
	if err != nil {
		return append(slices.Clip(f.Skipped), err)
	}
	return f.Skipped
}

// Bytes returns the checkpoint's size by the name of the operator.
func (f *Folder) Bytes() map[string]int64 {
	sizes := map[string]int64{}
	for _, piece := range f.Start.Pieces {
		name, _, _ := strings.Cut(f.Outline[piece.State], ": ")
		sizes[name] += piece.Size
	}
	return sizes
}

// pieces returns those of a line.
func (f *Folder) pieces(line int) []store.Extent {
	return slices.DeleteFunc(slices.Clone(f.Start.Pieces), func(piece store.Extent) bool { return piece.State != line })
}

// ReadLine lends use each block of a line's pieces.
func (f *Folder) ReadLine(line int) func(use func([]byte) error) error {
	return func(use func([]byte) error) error {
		for _, piece := range f.pieces(line) {
			if err := f.readPiece(piece, use); err != nil {
				return err
			}
		}
		return nil
	}
}

// readPiece lends use each block of a piece, which is one zstd stream of blocks, each after its length.
func (f *Folder) readPiece(piece store.Extent, use func([]byte) error) error {
	file, err := f.folder.OpenPack(piece.File)
	if err != nil {
		return err
	}
	defer disk.Discard(file)
	decoder, err := zstd.NewReader(io.NewSectionReader(file, piece.Offset, piece.Size), zstd.WithDecoderConcurrency(1))
	if err != nil {
		return err
	}
	defer decoder.Close()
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
			return f.folder.Damaged(piece.File, "the piece at byte %d cannot be read: %v", piece.Offset, err)
		}
	}
}
