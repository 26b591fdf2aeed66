// Package disktest is a file system in memory, which fails on demand and forgets whatever was not synced.
package disktest

import (
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"

	"github.com/gyre-dataflow/gyre/internal/disk"
)

// Forgetful is a [disk.FS] in which every folder exists.
type Forgetful struct {
	mu            sync.Mutex
	names, synced map[string]*contents
	locked        map[string]bool
	// Change number failAt fails, counting from 1, and so do those after it until the next Recover.
	changes, failAt int
}

type contents struct {
	now, synced []byte
	// dirty is what has been written since the last sync. As on Linux, a sync that fails forgets it too, so those bytes can be read
	// but do not last unless they are written again.
	dirty []span
}

type span struct{ from, to int }

// New returns an empty file system.
func New() *Forgetful {
	return &Forgetful{names: map[string]*contents{}, synced: map[string]*contents{}, locked: map[string]bool{}}
}

// FailAfter lets n more writes, syncs and changes of names succeed. The rest find the disk full; a write gets half way.
func (d *Forgetful) FailAfter(n int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.failAt = d.changes + n + 1
}

// Recover ends the failures, and reports whether there were any.
func (d *Forgetful) Recover() (failed bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	failed, d.failAt = d.failAt > 0 && d.changes >= d.failAt, 0
	return failed
}

// LosePower forgets all that was not synced. With a source of luck, some of it survives, in any order.
func (d *Forgetful) LosePower(luck *rand.Rand) {
	d.mu.Lock()
	defer d.mu.Unlock()
	lucky := func() bool { return luck != nil && luck.IntN(2) == 0 }
	all := maps.Clone(d.synced)
	maps.Copy(all, d.names)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if lucky() {
			d.syncName(name)
		}
		if c := d.synced[name]; c != nil {
			c.settle(lucky)
		}
	}
	d.names = maps.Clone(d.synced)
}

func (c *contents) settle(lucky func() bool) {
	const sector = 16
	if lucky() {
		c.synced = resize(c.synced, len(c.now))
	}
	for at, end := 0, min(len(c.now), len(c.synced)); at < end; at += sector {
		if lucky() {
			copy(c.synced[at:], c.now[at:min(at+sector, end)])
		}
	}
	c.now, c.dirty = slices.Clone(c.synced), nil
}

func resize(data []byte, size int) []byte {
	return append(data[:min(size, len(data))], make([]byte, max(0, size-len(data)))...)
}

func (d *Forgetful) syncName(name string) {
	d.synced[name] = d.names[name]
	if d.names[name] == nil {
		delete(d.synced, name)
	}
}

// change calls do, unless it is time to fail.
func (d *Forgetful) change(op, path string, do func()) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.changes++
	if d.failAt > 0 && d.changes >= d.failAt {
		return &fs.PathError{Op: op, Path: path, Err: syscall.ENOSPC}
	}
	do()
	return nil
}

// Open implements [disk.FS].
func (d *Forgetful) Open(path string, flag int) (disk.File, error) {
	d.mu.Lock()
	f := &file{d, path, d.names[path]}
	d.mu.Unlock()
	switch {
	case f.contents == nil && flag&os.O_CREATE == 0:
		return nil, &fs.PathError{Op: "open", Path: path, Err: fs.ErrNotExist}
	case f.contents == nil:
		f.contents = new(contents)
		return f, d.change("open", path, func() { d.names[path] = f.contents })
	case flag&os.O_TRUNC != 0:
		return f, f.Truncate(0)
	}
	return f, nil
}

// Rename implements [disk.FS].
func (d *Forgetful) Rename(from, to string) error {
	return d.change("rename", from, func() {
		d.names[to] = d.names[from]
		delete(d.names, from)
		if d.synced[from] == d.names[to] {
			delete(d.synced, from) // One file cannot come back under both names.
		}
	})
}

// Remove implements [disk.FS].
func (d *Forgetful) Remove(path string) error {
	return d.change("remove", path, func() { delete(d.names, path) })
}

// List implements [disk.FS].
func (d *Forgetful) List(dir string) (names []string, _ error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, path := range slices.Sorted(maps.Keys(d.names)) {
		if filepath.Dir(path) == dir {
			names = append(names, filepath.Base(path))
		}
	}
	return names, nil
}

// MakeDir implements [disk.FS].
func (*Forgetful) MakeDir(string) error { return nil }

// SyncDir implements [disk.FS].
func (d *Forgetful) SyncDir(dir string) error {
	return d.change("sync", dir, func() {
		for _, path := range slices.AppendSeq(slices.Collect(maps.Keys(d.names)), maps.Keys(d.synced)) {
			if filepath.Dir(path) == dir {
				d.syncName(path)
			}
		}
	})
}

// Lock implements [disk.FS].
func (d *Forgetful) Lock(path string) (io.Closer, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.locked[path] {
		return nil, disk.ErrLocked
	}
	d.locked[path] = true
	return &file{disk: d, path: path}, nil
}

// file is an open file or, without contents, a lock.
type file struct {
	disk *Forgetful
	path string
	*contents
}

func (f *file) ReadAt(p []byte, at int64) (n int, err error) {
	f.disk.mu.Lock()
	defer f.disk.mu.Unlock()
	n = copy(p, f.now[min(int(at), len(f.now)):])
	if n < len(p) {
		err = io.EOF
	}
	return n, err
}

func (f *file) WriteAt(p []byte, at int64) (int, error) {
	err := f.disk.change("write", f.path, func() {})
	if err != nil {
		p = p[:len(p)/2]
	}
	f.disk.mu.Lock()
	defer f.disk.mu.Unlock()
	f.now = resize(f.now, max(len(f.now), int(at)+len(p)))
	f.dirty = append(f.dirty, span{int(at), int(at) + len(p)})
	return copy(f.now[at:], p), err
}

func (f *file) Rewrite(p []byte, at int64) error {
	_, err := f.WriteAt(p, at)
	return err
}

func (f *file) Size() (int64, error) {
	f.disk.mu.Lock()
	defer f.disk.mu.Unlock()
	return int64(len(f.now)), nil
}

func (f *file) Truncate(size int64) error {
	return f.disk.change("truncate", f.path, func() { f.now = resize(f.now, int(size)) })
}

func (f *file) Sync() error {
	err := f.disk.change("sync", f.path, func() {
		f.synced = resize(f.synced, len(f.now))
		for _, s := range f.dirty {
			to := min(s.to, len(f.now))
			from := min(s.from, to)
			copy(f.synced[from:to], f.now[from:to])
		}
	})
	f.disk.mu.Lock()
	defer f.disk.mu.Unlock()
	f.dirty = nil
	return err
}

func (f *file) Close() error {
	f.disk.mu.Lock()
	defer f.disk.mu.Unlock()
	delete(f.disk.locked, f.path)
	return nil
}
