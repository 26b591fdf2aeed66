package disk_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/gyre-dataflow/gyre/internal/disk"
	"github.com/gyre-dataflow/gyre/internal/testkit/disktest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Only Windows lets a reader stand in the way.
func TestAReaderDoesNotKeepAFileFromBeingRenamedOrRemoved(t *testing.T) {
	path := filepath.Join(t.TempDir(), "pack")
	must(t, os.WriteFile(path, []byte("state"), 0o600))
	reader, err := disk.Real.Open(path, os.O_RDONLY)
	must(t, err)
	defer disk.Discard(reader)
	must(t, disk.Real.Rename(path, path+".1"))
	must(t, disk.Real.Remove(path+".1"))
	if _, err := disk.Real.Open(path, os.O_RDONLY); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("opening the removed file gives %v", err)
	}
}

func TestResultsWhoseSyncFailedAreWrittenAgain(t *testing.T) {
	files := disktest.New()
	for _, fails := range []bool{true, false} {
		out, err := disk.OpenAppender(files, "out", nil, false)
		must(t, err)
		_, err = out.Write([]byte("results"))
		must(t, err)
		if fails {
			files.FailAfter(0)
		}
		if _, err := out.Sync(); fails != (err != nil) {
			t.Fatalf("the sync gives %v", err)
		}
		files.Recover()
	}
	files.LosePower(nil)
	if text, err := disk.ReadFile(files, "out"); string(text) != "results" {
		t.Errorf("the file has %q, %v", text, err)
	}
}
