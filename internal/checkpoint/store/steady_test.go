package store_test

import (
	"os"
	"testing"

	"github.com/gyre-dataflow/gyre/internal/checkpoint/store"
	"github.com/gyre-dataflow/gyre/internal/disk"
)

func TestAReaderKeepsTheFilesThatAJobRemoves(t *testing.T) {
	f := store.Folder{Files: disk.Real, Dir: t.TempDir()}
	path := f.Path("log-1-00000000")
	if err := os.WriteFile(path, []byte("frames"), 0o600); err != nil {
		t.Fatal(err)
	}
	err := f.Steadily(func(held store.Folder) error {
		if err := os.Remove(path); err != nil {
			return err
		}
		for range 2 {
			if data, err := disk.ReadFile(held.Files, path); string(data) != "frames" {
				t.Errorf("got %q, %v", data, err)
			}
		}
		return nil
	})
	if err != nil {
		t.Error(err)
	}
}
