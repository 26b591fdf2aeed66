package checkpoint

import (
	"fmt"
	"io"
	"os"
	"runtime"
	"sync"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/gyre-dataflow/gyre/internal/checkpoint/format1"
	"github.com/gyre-dataflow/gyre/internal/checkpoint/store"
	"github.com/gyre-dataflow/gyre/internal/disk"
	"github.com/gyre-dataflow/gyre/internal/record"
	"github.com/gyre-dataflow/gyre/timely"
)

// Options describes a store. Package durable documents them.
type Options struct {
	store.Folder
	// Every is the time between checkpoints, or 0 if they are taken only on request.
	Every    time.Duration
	Version  string
	Settings map[string]string
	// Changes and Added say what has become of tables, fields and operators.
	record.Changes
	Added []string
	// KeepEvents and ReadAgain are the ways on, for a changed program whose folder has state from events.
	KeepEvents, ReadAgain bool
	Warn                  func(error)
	// Executable identifies the running code.
	Executable func() (string, error)
	// Handover, unless nil, takes the place of the migration from format 1, for a program that no longer has the dataflow which wrote the folder.
	// It describes the old job in some blobs. The folder then starts afresh with the same ID, and keeps those while a run could need them.
	Handover func(*format1.Folder, *store.Pack) ([]store.Extent, error)
}

// NewStore returns a store, and touches no file.
func NewStore(o Options) *timely.Store {
	return timely.NewStore(func(w *timely.Worker) (timely.Checkpointer, error) { return open(w, o) })
}

// Executable returns a hash of the file that this process runs.
var Executable = sync.OnceValues(func() (string, error) {
	path, err := os.Executable()
	if runtime.GOOS == "linux" {
		path, err = "/proc/self/exe", nil // A deployment may have put another file in its place.
	}
	if err != nil {
		return "", err
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer disk.Discard(file)
	hash := xxh3.New()
	_, err = io.Copy(hash, file)
	return fmt.Sprintf("%x", hash.Sum128().Bytes()), err
})
