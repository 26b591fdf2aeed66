//go:build full || race

package durable_test

import (
	"context"
	"errors"
	"flag"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gyre-dataflow/gyre/durable"
	"github.com/gyre-dataflow/gyre/eventtime"
	"github.com/gyre-dataflow/gyre/timely"
)

var recording = flag.Bool("record", false, "write the folders of the current format that testdata lacks")

// Each folder was left by a run of a job, with a checkpoint and then a log. The folders, the jobs
// and their messages must never change: if this fails, users' state would no longer open.
func TestFoldersOfFormat1Open(t *testing.T) {
	from := eventtime.Slices(randomMessages(1)...)
	for _, name := range slices.Sorted(maps.Keys(jobs)) {
		t.Run(name, func(t *testing.T) {
			into := func(sink *ledger[string]) func(*timely.Scope) {
				return func(s *timely.Scope) { durable.Write(jobs[name](materialOf(s, from)), sink) }
			}
			kept := "testdata/format1/" + strings.ReplaceAll(name, " ", "-")
			if _, err := os.Stat(kept); err != nil && *recording {
				recordFolder(t, kept, jobs[name], from)
			}
			state, err := durable.Inspect(kept)
			if err != nil || state.Saved == 0 || state.Logged <= state.Saved {
				t.Fatalf("the folder has %+v, %v", state, err)
			}
			want := ledger[string]{next: state.Saved}
			must(t, runToEnd(t.Context(), timely.Config{Workers: 1}, into(&want)))
			for _, workers := range []int{state.Workers, 3} {
				got := ledger[string]{next: state.Saved}
				must(t, runToEnd(t.Context(), timely.Config{Workers: workers, Store: durable.In(folderWith(t, contentsOf(t, kept)))}, into(&got)))
				requireSame(t, got.lines, want.lines)
			}
		})
	}
}

// recordFolder takes a checkpoint after some epochs, and logs the rest.
func recordFolder(t *testing.T, dir string, job func(material) *lines, from eventtime.Origin[message]) {
	t.Helper()
	const epochs = 30
	config, sink := timely.Config{Workers: 2, Store: durable.Options{Every: durable.OnRequest}.In(dir)}, new(ledger[string])
	must(t, timely.Run(t.Context(), config, func(w *timely.Worker) error {
		var written *timely.Probe
		w.Dataflow(func(s *timely.Scope) { written = durable.Write(job(materialOf(s, stallingOrigin{from, epochs})), sink) }).CloseInputs()
		if w.Index() > 0 {
			return nil
		}
		return errors.Join(w.Await(written, timely.Time{epochs - 1}), w.Suspend())
	}))
	must(t, runToEnd(t.Context(), config, func(s *timely.Scope) { durable.Write(job(materialOf(s, from)), sink) }))
	must(t, os.Remove(filepath.Join(dir, "lock")))
}

// The partitions of a stallingOrigin can each be read only so often.
type stallingOrigin struct {
	eventtime.Origin[message]
	reads int
}

type stallingPartition struct {
	eventtime.Replayable[message]
	reads int
}

func (o stallingOrigin) Open(ctx context.Context, i int, position []byte) (eventtime.Partition[message], error) {
	p, err := o.Origin.Open(ctx, i, position)
	return &stallingPartition{p.(eventtime.Replayable[message]), o.reads}, err
}

func (p *stallingPartition) Read(dst []message) (int, error) {
	if p.reads--; p.reads < 0 {
		return 0, eventtime.ErrPending
	}
	return p.Replayable.Read(dst)
}
