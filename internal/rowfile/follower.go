package rowfile

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"time"
)

// A follower stays with one file of a growing partition, whatever becomes of its name.
type follower struct {
	// live is the path that the file had while it was written.
	live string
	// reader is nil while the file has to be found.
	*reader
	// mark is where the follower was when its file was lost, or where an earlier run left it.
	mark bookmark

	// drained says that the file had no more rows when it was as info says.
	drained bool
	// superseded says that a later file with the same live path has rows, so the writer has left this one.
	superseded bool
	// gone is when the file was found to have no name in its folder, if it was. It can still be read, since it is open.
	gone time.Time

	// unaudited says that the file has been modified since the last audit began. An audit compares it with goal.
	unaudited bool
	audit     *checker
	goal      prefix
}

// linger is how long a file that is gone may still be written to, by a program that has yet to open its successor.
const linger = 5 * time.Second

func (f *follower) isRotated() bool   { return f.path != f.live || !f.gone.IsZero() }
func (f *follower) isAbandoned() bool { return !f.gone.IsZero() && time.Since(f.gone) > linger }

func (f *follower) attach(r *reader) {
	f.close()
	*f = follower{live: f.live, reader: r, superseded: f.superseded}
}

func (f *follower) close() {
	if f.reader != nil {
		f.reader.close()
		f.reader = nil
	}
}

func isUnmodified(before, now fs.FileInfo) bool {
	return os.SameFile(before, now) && before.Size() == now.Size() && before.ModTime().Equal(now.ModTime())
}

// inspect reports whether the file is still at its path. It returns ErrChanged if it finds that what was read has changed.
func (f *follower) inspect() (inPlace bool, _ error) {
	info, err := os.Stat(f.path)
	inPlace = err == nil && os.SameFile(info, f.info)
	if !inPlace {
		if info, err = f.file.Stat(); err != nil {
			return false, err
		}
	}
	if !isUnmodified(f.info, info) {
		f.drained, f.unaudited = false, true
	}
	f.info = info
	if err := f.continueAudit(); err != nil {
		return inPlace, f.explain(err)
	}
	return inPlace, f.look()
}

// continueAudit takes a step in comparing the whole file with what was read. A modification is nearly always an append, so the
// steps are small, and a large file delays nothing. A change near the end does not wait for it: see [tailReader].
func (f *follower) continueAudit() (err error) {
	const step = 128 << 10
	if f.audit == nil && f.unaudited {
		f.unaudited, f.goal = false, f.consumed.prefix()
		f.audit, err = newChecker(f.file)
	}
	switch audit := f.audit; {
	case audit == nil || err != nil:
		return err
	case audit.offset+step < f.goal.length:
		return audit.advance(audit.offset + step)
	default:
		f.audit = nil
		return audit.check(f.goal)
	}
}

// checkLeft lets a last line count without its end, once the writer has left the file.
func (f *follower) checkLeft() {
	if f.growing && (f.superseded && f.isRotated() || f.isAbandoned()) {
		f.growing, f.drained = false, false
	}
}

// look sets drained if the file has no row.
func (f *follower) look() error {
	f.checkLeft()
	if f.drained {
		return nil
	}
	_, err := f.peek(noLimit)
	f.drained = errors.Is(err, io.EOF)
	if f.drained {
		return nil
	}
	return err
}

// openAt returns a reader of a growing file, at a bookmark. It returns ErrChanged if the file lacks what was read.
func openAt(path string, format Format, b bookmark) (*reader, error) {
	r, err := openReader(path, format, true)
	if err != nil {
		return nil, err
	}
	if err := r.skipTo(b); err != nil {
		r.close()
		return nil, err
	}
	return r, nil
}
