package rowfile

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gyre-dataflow/gyre/eventtime"
	"github.com/gyre-dataflow/gyre/internal/lazyregexp"
)

// This file is how a growing partition tells a new file from a rotated one, a copy, and a rewrite.

// A candidate is a file without a follower.
type candidate struct {
	path, live string
	info       fs.FileInfo
}

// admit gives followers to the new files that have a record, oldest generation first.
func (p *growing) admit() error {
	listed, err := p.list()
	if err != nil {
		return err
	}
	candidates := p.unfollowed(listed)
	if p.moved || len(candidates) > 0 {
		missed, err := p.missedGenerations(listed)
		if err != nil {
			return err
		}
		candidates, p.moved = append(candidates, missed...), false
	}
	slices.SortFunc(candidates, compareCandidates)
	for _, c := range candidates {
		if err := p.consider(c); err != nil || p.moved {
			return err
		}
	}
	return nil
}

// unfollowed returns the listed files that are new, or have been modified since they were declined.
func (p *growing) unfollowed(listed []string) (candidates []candidate) {
	held, declined := p.heldPaths(), map[string]fs.FileInfo{}
	for _, path := range listed {
		if held[path] != nil {
			continue
		}
		info, err := os.Stat(path)
		if before := p.declined[path]; err == nil && before != nil && !p.moved && isUnmodified(before, info) {
			declined[path] = info
		} else if err == nil {
			candidates = append(candidates, candidate{path, p.liveOf(path, listed), info})
		}
	}
	p.declined = declined
	return candidates
}

// missedGenerations returns the files that were live, and were rotated out of the listing, while no run looked. They are newer
// than one that is followed or, if there is none, than the job.
func (p *growing) missedGenerations(listed []string) (missed []candidate, _ error) {
	oldest := map[string]candidate{}
	if p.single && len(p.files) == 0 {
		oldest[p.path] = candidate{}
	}
	for _, f := range slices.Backward(p.files) {
		if f.isRotated() {
			oldest[f.live] = candidate{f.path, f.live, f.info}
		}
	}
	for live, followed := range oldest { // The caller sorts.
		siblings, err := siblingsOf(live)
		if err != nil {
			return nil, err
		}
		for _, path := range siblings {
			if slices.Contains(listed, path) || p.liveOf(path, []string{live}) != live {
				continue
			}
			info, err := os.Stat(path)
			if err != nil || !info.Mode().IsRegular() {
				continue
			}
			c := candidate{path, live, info}
			if followed.info == nil && info.ModTime().UnixNano() > p.began || followed.info != nil && compareAges(c, followed) > 0 {
				missed = append(missed, c)
			}
		}
	}
	return missed, nil
}

// stamp is what rotation adds to a name: a number or a date, or the ending of gzip, or both.
var stamp = lazyregexp.New(`^([._-]\d[\d._T-]*)?(\.gz)?$`)

func isStamped(path, live string) bool {
	rest, found := strings.CutPrefix(path, live)
	return found && rest != "" && stamp.MatchString(rest)
}

var digits = lazyregexp.New(`\d+`)

// isNamedLike reports whether two paths differ from a live one in the same way, but for their numbers.
func isNamedLike(path, rotated, live string) bool {
	stem := strings.TrimSuffix(live, filepath.Ext(live))
	scheme := func(path string) string {
		return digits.ReplaceAllString(strings.TrimSuffix(path[len(stem):], ".gz"), "0")
	}
	return rotated != live && strings.HasPrefix(path, stem) && strings.HasPrefix(rotated, stem) && scheme(path) == scheme(rotated)
}

// liveOf returns the path from which a file was rotated, or else its own. A name such as app.log.1 says so. One such as app-1.log
// could be a file in its own right, and counts only once a file has been seen to move to a name like it.
func (p *growing) liveOf(path string, listed []string) string {
	for _, f := range p.files {
		if isStamped(path, f.live) || isNamedLike(path, f.path, f.live) {
			return f.live
		}
	}
	if i := slices.IndexFunc(listed, func(live string) bool { return isStamped(path, live) }); i >= 0 {
		return listed[i]
	}
	return path
}

func compareCandidates(a, b candidate) int {
	switch {
	case a.live != b.live:
		return strings.Compare(sortKey(a.live), sortKey(b.live))
	case a.path == a.live:
		return +1
	case b.path == b.live:
		return -1
	}
	return compareAges(a, b)
}

// counter is a stamp that grows with age, unlike a date.
var counter = lazyregexp.New(`\.\d{1,3}(\.gz)?$`)

// compareAges puts the older of two rotated files first. Their names decide only where a coarse clock does not.
func compareAges(a, b candidate) int {
	byName := strings.Compare(sortKey(a.path), sortKey(b.path))
	if counter.MatchString(a.path) {
		byName = -byName
	}
	return cmp.Or(a.info.ModTime().Compare(b.info.ModTime()), byName)
}

// consider follows a candidate, unless it has no record yet or is a known file in another guise. If the file has moved
// since it was listed, the order of the candidates is in doubt, so consider sets moved and leaves the rest to the next sweep.
func (p *growing) consider(c candidate) error {
	r, err := openNew(c.path, p.format)
	if now, statErr := os.Stat(c.path); statErr != nil || !os.SameFile(now, c.info) {
		if err == nil {
			r.close()
		}
		p.moved = true
		return nil
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		if time.Since(c.info.ModTime()) < linger {
			return nil // It is still being compressed or copied.
		}
		return err
	}
	p.declined[c.path] = c.info
	if err != nil {
		return unlessTransient(err)
	}
	switch twin := p.twinOf(r, c.live); {
	case p.holderOf(r.info) != nil:
		r.close()
	case twin != nil:
		r.close()
		return p.reconcile(twin, c.path)
	default:
		delete(p.declined, c.path)
		p.files = append(p.files, &follower{live: c.live, reader: r})
	}
	return nil
}

// openNew returns a reader at a file's first record, or io.EOF if it has none. A compressed file must be whole, since it
// cannot be read further once its end has been met.
func openNew(path string, format Format) (*reader, error) {
	r, err := openReader(path, format, true)
	if err != nil {
		return nil, err
	}
	if r.compressed {
		_, err = measure(r.file)
		err = r.explain(err)
	}
	if err == nil {
		_, err = r.peek(noLimit)
	}
	if err != nil {
		r.close()
		return nil, err
	}
	return r, nil
}

// unlessTransient drops the errors of a file that is still being written, or has just been moved.
func unlessTransient(err error) error {
	for _, transient := range []error{io.EOF, io.ErrUnexpectedEOF, fs.ErrNotExist, eventtime.ErrChanged} {
		if errors.Is(err, transient) {
			return nil
		}
	}
	return err
}

// twinOf returns the follower of whose file a new one is a copy or a later version, or else nil. The sign is that it has the same
// first record, or that it has taken the place of a file that was deleted, and so not rotated.
func (p *growing) twinOf(r *reader, live string) *follower {
	for _, f := range slices.Backward(p.files) {
		if f.live != live || r.path == live && isStamped(f.path, live) {
			continue
		}
		if f.head == r.head || r.path == live && f.path == live && !f.superseded && isDeleted(f.info) {
			return f
		}
	}
	return nil
}

// reconcile moves a follower to a new version of its file, as an editor saves one. It ignores a copy under another name.
func (p *growing) reconcile(f *follower, path string) error {
	if path != f.live {
		return nil
	}
	r, err := openAt(path, p.format, f.bookmark())
	if err != nil {
		return err
	}
	delete(p.declined, path)
	f.attach(r)
	return nil
}
