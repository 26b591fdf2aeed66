//go:build unix && !aix && !solaris

package disk

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

type opener func(path string, o DraftOptions) (*Draft, error)

func newNamedDraft(path string, o DraftOptions) (*Draft, error) {
	return newDraft(path, o, func(string, fs.FileMode) *os.File { return nil })
}

var openers = map[string]opener{"best": NewDraft, "named": newNamedDraft}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// inBothWays runs a test in an empty working directory, with and without unnamed files.
func inBothWays(t *testing.T, test func(*testing.T, opener)) {
	t.Helper()
	for name, open := range openers {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			test(t, open)
		})
	}
}

func (open opener) write(path, text string, o DraftOptions) error {
	d, err := open(path, o)
	if err != nil {
		return err
	}
	defer d.Abandon()
	_, err = io.WriteString(d, text)
	return errors.Join(err, d.Commit())
}

func requireFiles(t *testing.T, want ...string) {
	t.Helper()
	var got []string
	check(t, filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			text, _ := os.ReadFile(path)
			got = append(got, path+"="+string(text))
		}
		return err
	}))
	if !slices.Equal(got, want) {
		t.Fatalf("the files are %q, want %q", got, want)
	}
}

func TestADraftAppearsWholeOrNotAtAll(t *testing.T) {
	inBothWays(t, func(t *testing.T, open opener) {
		t.Helper()
		name := strings.Repeat("n", 255)
		check(t, open.write(name, "old", DraftOptions{}))
		d, err := open(name, DraftOptions{})
		check(t, err)
		_, err = io.WriteString(d, "half")
		check(t, err)
		d.Abandon()
		requireFiles(t, name+"=old")
		check(t, open.write(name, "new", DraftOptions{}))
		requireFiles(t, name+"=new")
	})
}

func TestADraftFollowsLinksAndKeepsPermissions(t *testing.T) {
	inBothWays(t, func(t *testing.T, open opener) {
		t.Helper()
		check(t, errors.Join(os.MkdirAll("a/b", 0o700), os.Symlink("a/b", "deep"), os.Symlink("deep/../file", "link")))
		for _, perm := range []fs.FileMode{0o600, 0o777, 0o400} {
			check(t, open.write("link", perm.String(), DraftOptions{Perm: 0o600}))
			requireFiles(t, "a/file="+perm.String())
			check(t, os.Chmod("link", perm))
			check(t, open.write("link", "again", DraftOptions{}))
			if info, _ := os.Stat("a/file"); info.Mode() != perm {
				t.Errorf("got %v, want %v", info.Mode(), perm)
			}
		}
	})
}

func TestKeepSameReplacesOnlyWhatDiffers(t *testing.T) {
	inBothWays(t, func(t *testing.T, open opener) {
		t.Helper()
		long := strings.Repeat("x", 1<<16)
		texts := []string{"", "a", long, long + "a", long + "b"}
		for _, old := range texts {
			for _, text := range texts {
				check(t, open.write("f", old, DraftOptions{}))
				before, _ := os.Stat("f")
				check(t, open.write("f", text, DraftOptions{KeepSame: true}))
				requireFiles(t, "f="+text)
				if after, _ := os.Stat("f"); os.SameFile(before, after) != (old == text) {
					t.Errorf("%d bytes after %d: kept is %v", len(text), len(old), old != text)
				}
			}
		}
	})
}

func TestAnExclusiveDraftReplacesNothing(t *testing.T) {
	inBothWays(t, func(t *testing.T, open opener) {
		t.Helper()
		check(t, errors.Join(open.write("f", "first", DraftOptions{Exclusive: true}), os.Symlink("elsewhere", "link")))
		for _, path := range []string{"f", "link"} {
			if err := open.write(path, "second", DraftOptions{Exclusive: true}); !errors.Is(err, fs.ErrExist) {
				t.Errorf("%s: got %v", path, err)
			}
		}
		requireFiles(t, "f=first")
	})
}

func TestErrorsNameTheTarget(t *testing.T) {
	inBothWays(t, func(t *testing.T, open opener) {
		t.Helper()
		check(t, errors.Join(os.Mkdir("dir", 0o700), os.Symlink("loop", "loop")))
		for _, path := range []string{"missing/f", "dir", "loop"} {
			if err := open.write(path, "", DraftOptions{}); !strings.HasPrefix(fmt.Sprint(err), "open "+path+": ") || strings.Contains(err.Error(), "gyre") {
				t.Errorf("%s: got %v", path, err)
			}
		}
	})
}

func TestDraftsOfOneTargetDoNotHarmEachOther(t *testing.T) {
	inBothWays(t, func(t *testing.T, open opener) {
		t.Helper()
		live, err := open("f", DraftOptions{})
		check(t, err)
		var writers sync.WaitGroup
		for range 4 {
			writers.Go(func() {
				for range 10 {
					if err := open.write("f", "other", DraftOptions{}); err != nil {
						t.Error(err)
					}
				}
			})
		}
		writers.Wait()
		_, err = io.WriteString(live, "last")
		check(t, errors.Join(err, live.Commit()))
		live.Abandon()
		requireFiles(t, "f=last")
	})
}

func TestAKilledProcessLeavesNothingForLong(t *testing.T) {
	const variable = "GYRE_TEST_DRAFT"
	if open := openers[os.Getenv(variable)]; open != nil {
		d, err := open("f", DraftOptions{})
		check(t, err)
		_, err = io.WriteString(d, "half")
		check(t, err)
		fmt.Println(d.name != "")
		_, _ = io.Copy(io.Discard, os.Stdin) // It waits to be killed.
		d.Abandon()
		return
	}
	self, err := os.Executable()
	check(t, err)
	for way := range openers {
		t.Chdir(t.TempDir())
		child := exec.CommandContext(t.Context(), self, "-test.run", t.Name())
		child.Env = append(os.Environ(), variable+"="+way)
		_, inErr := child.StdinPipe()
		out, outErr := child.StdoutPipe()
		check(t, errors.Join(inErr, outErr, child.Start()))
		named, err := bufio.NewReader(out).ReadString('\n')
		check(t, errors.Join(err, child.Process.Kill()))
		_ = child.Wait() // It was killed.
		if left, _ := os.ReadDir("."); (len(left) > 0) != (named == "true\n") || way == "named" && len(left) != 1 {
			t.Errorf("%s: it left %v", way, left)
		}
		check(t, WriteWhole("f", []byte("next"), DraftOptions{}))
		requireFiles(t, "f=next")
	}
}
