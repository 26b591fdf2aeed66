package disk

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/zeebo/xxh3"
)

// Appender continues a file of results after a crash. What is written again is compared with what is there, so a reader that
// follows the file sees each byte once. The file is cut only where they differ.
//
// If something else removes, replaces, cuts or extends the file, the next Write or Sync fails.
type Appender struct {
	files FS
	path  string
	file  File
	// synced is the latest receipt, until something is written after it.
	synced []byte
	// The bytes from at to size are left from an earlier run, and have yet to be confirmed.
	at, size int64
	old      []byte // scratch
}

// ReceiptSize is the size of a receipt, which is a length and a hash of at most tailSize bytes before it.
const ReceiptSize = 16

const tailSize = 4096

// OpenAppender goes on from a receipt of [Appender.Sync], or from the start if that is empty. With fresh it first empties the file.
func OpenAppender(files FS, path string, receipt []byte, fresh bool) (*Appender, error) {
	flag := os.O_RDWR
	if len(receipt) != ReceiptSize {
		flag |= os.O_CREATE
	}
	file, err := files.Open(path, flag)
	if errors.Is(err, fs.ErrNotExist) && len(receipt) > 0 {
		return nil, fmt.Errorf("%s is missing, and had results that cannot be given again", path)
	} else if err != nil {
		return nil, err
	}
	a := &Appender{files: files, path: path, file: file}
	err = a.resume(receipt, fresh)
	if err == nil {
		err = files.SyncDir(filepath.Dir(path))
	}
	if err != nil {
		Discard(file)
		return nil, err
	}
	return a, nil
}

func (a *Appender) resume(receipt []byte, fresh bool) (err error) {
	if a.size, err = a.file.Size(); err != nil {
		return err
	}
	if fresh {
		return a.Trim()
	}
	if len(receipt) != ReceiptSize {
		return nil
	}
	a.at, a.synced = int64(binary.LittleEndian.Uint64(receipt)), receipt
	if a.at > a.size {
		return fmt.Errorf("%s has %d bytes, and %d were committed to it", a.path, a.size, a.at)
	}
	return a.check(a.file)
}

// check fails unless a file has the length that the appender left, and agrees with the latest receipt.
func (a *Appender) check(file File) error {
	size, err := file.Size()
	switch {
	case err != nil:
		return err
	case size != a.size:
		return fmt.Errorf("%s was changed during the run: it has %d bytes, and should have %d", a.path, size, a.size)
	case a.synced == nil:
		return nil
	}
	found, err := a.receipt(file)
	if err == nil && !bytes.Equal(found, a.synced) {
		return fmt.Errorf("%s does not have the results that were committed to it", a.path)
	}
	return err
}

// checkName checks the file that a reader would find, since writes to one that has lost its name still succeed.
func (a *Appender) checkName() error {
	named, err := a.files.Open(a.path, os.O_RDONLY)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s was moved or removed during the run", a.path)
	} else if err != nil {
		return err
	}
	defer Discard(named)
	return a.check(named)
}

// Len returns how many bytes have been written or confirmed.
func (a *Appender) Len() int64 { return a.at }

// Contents returns all that the file has.
func (a *Appender) Contents() io.Reader { return io.NewSectionReader(a.file, 0, a.size) }

// Unconfirmed returns what an earlier run left beyond [Appender.Len].
func (a *Appender) Unconfirmed() *io.SectionReader {
	return io.NewSectionReader(a.file, a.at, a.size-a.at)
}

func (a *Appender) Write(p []byte) (int, error) {
	if err := a.check(a.file); err != nil {
		return 0, err
	}
	a.synced = nil
	old, err := a.read(a.file, a.at, min(int64(len(p)), a.size-a.at))
	if err != nil {
		return 0, err
	}
	same := 0
	for same < len(old) && old[same] == p[same] {
		same++
	}
	// What matches is written too. The earlier run may have ended because its sync failed, and then those bytes can be read
	// but no later sync would make them last.
	if err := a.file.Rewrite(p[:same], a.at); err != nil {
		return 0, err
	}
	a.at += int64(same)
	if same == len(p) {
		return same, nil
	}
	if err := a.Trim(); err != nil {
		return same, err
	}
	n, err := a.file.WriteAt(p[same:], a.at)
	a.at += int64(n)
	a.size = a.at
	return same + n, err
}

// Trim removes what an earlier run left beyond all that has been written.
func (a *Appender) Trim() error {
	if a.size == a.at {
		return nil
	}
	if err := a.file.Truncate(a.at); err != nil {
		return err
	}
	a.size = a.at
	return a.file.Sync()
}

// Sync makes all that has been written last, and returns a receipt for it.
func (a *Appender) Sync() ([]byte, error) {
	if err := a.check(a.file); err != nil {
		return nil, err
	}
	if err := a.file.Sync(); err != nil {
		return nil, err
	}
	receipt, err := a.receipt(a.file)
	if err != nil {
		return nil, err
	}
	a.synced = receipt
	return receipt, a.checkName()
}

// Close does not sync.
func (a *Appender) Close() error { return a.file.Close() }

func (a *Appender) receipt(file File) ([]byte, error) {
	n := min(a.at, tailSize)
	tail, err := a.read(file, a.at-n, n)
	return binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(nil, uint64(a.at)), xxh3.Hash(tail)), err
}

func (a *Appender) read(file File, from, n int64) (_ []byte, err error) {
	a.old = append(a.old[:0], make([]byte, n)...)
	if n > 0 {
		_, err = file.ReadAt(a.old, from)
	}
	return a.old, err
}
