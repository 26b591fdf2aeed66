package disk

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/zeebo/xxh3"
)

// Draft is a file that takes the place of its target whole, or not at all.
//
// Where the system can, a draft has no name until it is committed, so a process that is killed leaves nothing. Elsewhere, and for the
// moment between a link and a rename, it has a hidden name beside the target. The next draft of that target removes any whose process has ended.
type Draft struct {
	options DraftOptions
	// path is what errors call the target, whose own path has no links.
	path, target string
	file         *os.File
	name         string // empty while it has none
}

// DraftOptions says how a [Draft] is committed.
type DraftOptions struct {
	// Perm is the permissions, before the umask, if there is no file to take them from. Zero means 0o666.
	Perm fs.FileMode
	// KeepSame leaves the target untouched if it has the same bytes already.
	KeepSame bool
	// Exclusive follows no link and replaces nothing: Commit fails with [fs.ErrExist] if the name is taken. It needs hard links.
	Exclusive bool
}

// WriteWhole gives a file all of some data, by way of a [Draft].
func WriteWhole(path string, data []byte, o DraftOptions) error {
	d, err := NewDraft(path, o)
	if err != nil {
		return err
	}
	defer d.Abandon()
	if _, err := d.Write(data); err != nil {
		return err
	}
	return d.Commit()
}

// NewDraft starts one for the regular file that a path leads to, or will. The caller must call Abandon, even after Commit. All
// errors are [*fs.PathError]s with that path.
func NewDraft(path string, o DraftOptions) (*Draft, error) { return newDraft(path, o, openUnnamed) }

func newDraft(path string, o DraftOptions, openUnnamed func(dir string, perm fs.FileMode) *os.File) (*Draft, error) {
	d, perm := &Draft{options: o, path: path, target: path}, cmp.Or(o.Perm, 0o666)
	replaces := false
	if !o.Exclusive {
		switch existing, err := os.Stat(path); {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return nil, d.blame("open", err)
		case existing.IsDir():
			return nil, d.blame("open", syscall.EISDIR)
		case !existing.Mode().IsRegular():
			return nil, d.blame("open", errors.New("not a regular file"))
		default:
			perm, replaces = existing.Mode().Perm(), true
		}
		d.target = FollowLinks(path)
	}
	d.reclaim()
	d.file = openUnnamed(filepath.Dir(d.target), perm)
	if d.file != nil {
		hold(d.file)
	} else if err := d.openNamed(perm); err != nil {
		return nil, d.blame("open", err)
	}
	if replaces {
		_ = d.file.Chmod(perm) // It undoes the umask, where the file system has permissions at all.
	}
	return d, nil
}

// FollowLinks returns where a path leads. It also follows those that lead to no file yet. It cleans no path before its links are resolved, since ".." may follow one.
func FollowLinks(path string) string {
	const mostLinks = 255
	for range mostLinks {
		dir, base := filepath.Split(path)
		if resolved, err := filepath.EvalSymlinks(dir + "."); err == nil {
			dir = strings.TrimSuffix(resolved, string(filepath.Separator)) + string(filepath.Separator)
		}
		next, err := os.Readlink(dir + base)
		if err != nil {
			return dir + base
		}
		path = next
		if !filepath.IsAbs(next) {
			path = dir + next
		}
	}
	return path
}

// prefix starts the name of every draft of the target. It has a hash, since the target's name may be as long as a name can be.
func (d *Draft) prefix() string {
	return fmt.Sprintf(".gyre-%016x-", xxh3.HashString(filepath.Base(d.target)))
}

func (d *Draft) newName() string {
	return filepath.Join(filepath.Dir(d.target), d.prefix()+rand.Text())
}

// reclaim ignores errors, since a draft that stays only takes room.
func (d *Draft) reclaim() {
	dir, err := os.Open(filepath.Dir(d.target))
	if err != nil {
		return
	}
	defer Discard(dir)
	names, _ := dir.Readdirnames(0)
	prefix := d.prefix()
	for _, name := range names {
		if strings.HasPrefix(name, prefix) {
			removeUnlessHeld(filepath.Join(dir.Name(), name))
		}
	}
}

// openNamed tries again if another process reclaims the file before this one holds it.
func (d *Draft) openNamed(perm fs.FileMode) error {
	for {
		name := d.newName()
		file, err := os.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL, perm)
		if err != nil {
			return err
		}
		hold(file)
		if _, err := os.Lstat(name); !errors.Is(err, fs.ErrNotExist) {
			d.file, d.name = file, name
			return nil
		}
		Discard(file)
	}
}

// Write appends to the draft. It does not buffer.
func (d *Draft) Write(p []byte) (int, error) {
	n, err := d.file.Write(p)
	return n, d.blame("write", err)
}

// Commit makes the draft the target, so that it outlasts a power failure.
func (d *Draft) Commit() error {
	if !d.options.KeepSame || !d.isSame() {
		if err := d.file.Sync(); err != nil {
			return d.blame("sync", err)
		}
		if err := d.publish(); err != nil {
			return d.blame("write", err)
		}
	}
	// A target that was the same may be from a process that was killed before this. Some folders cannot be opened or synced at all.
	err := Real.SyncDir(filepath.Dir(d.target))
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.EINVAL) {
		return nil
	}
	return d.blame("sync", err)
}

func (d *Draft) publish() error {
	if d.name == "" {
		if err := linkUnnamed(d.file, d.target); d.options.Exclusive || !errors.Is(err, fs.ErrExist) {
			return err
		}
		d.name = d.newName() // Only a rename can replace a file.
		if err := linkUnnamed(d.file, d.name); err != nil {
			return err
		}
	}
	if d.options.Exclusive {
		return os.Link(d.name, d.target)
	}
	return renameHeld(d.file, d.name, d.target)
}

// isSame reports whether the target is known to have the draft's bytes.
func (d *Draft) isSame() bool {
	target, err := OpenShared(d.target)
	if err != nil {
		return false
	}
	defer Discard(target)
	ours, theirs := make([]byte, 1<<16), make([]byte, 1<<16)
	for at := int64(0); ; at += int64(len(ours)) {
		n, ourErr := d.file.ReadAt(ours, at)
		m, theirErr := target.ReadAt(theirs, at)
		if !bytes.Equal(ours[:n], theirs[:m]) {
			return false
		}
		if ourErr != nil || theirErr != nil {
			return errors.Is(ourErr, io.EOF) && errors.Is(theirErr, io.EOF)
		}
	}
}

// Abandon removes a draft that was not committed, and frees one that was. It may be called more than once.
func (d *Draft) Abandon() {
	Discard(d.file)
	if d.name != "" {
		_ = os.Remove(d.name) // Either it has been renamed, or the next draft reclaims it.
	}
}

// blame names the target instead of the draft.
func (d *Draft) blame(op string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: d.path, Err: cmp.Or(errors.Unwrap(err), err)}
}
