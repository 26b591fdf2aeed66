//go:build full

package browser

import (
	"bytes"
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/gyre-dataflow/gyre/communication"
	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/graph"
	"github.com/gyre-dataflow/gyre/internal/loopback"
	"github.com/gyre-dataflow/gyre/timely"
	"github.com/gyre-dataflow/gyre/timely/dashboard"
	"github.com/gyre-dataflow/gyre/timely/eventlog"
	"github.com/gyre-dataflow/gyre/timely/timelytest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// start runs a program on two workers in each of some processes, until the test ends. Only the first process's page hears anything.
func start(t *testing.T, processes int, program func(*timely.Worker) error) *dashboard.Page {
	t.Helper()
	hosts, err := loopback.FreeHosts(t.Context(), processes)
	must(t, err)
	var running sync.WaitGroup
	var pages []*dashboard.Page
	for process := range processes {
		pages = append(pages, dashboard.New())
		config := timely.Config{Workers: 2, Transport: communication.Cluster{Hosts: hosts, Process: process}, Listeners: []eventlog.Listener{pages[process]}}
		running.Go(func() {
			if err := timely.Run(t.Context(), config, program); err != nil && !errors.Is(t.Context().Err(), context.Canceled) {
				t.Error(err)
			}
		})
	}
	t.Cleanup(running.Wait)
	return pages[0]
}

// replayOf records a simulated run.
func replayOf(t *testing.T, program func(*timely.Worker) error) *dashboard.Page {
	t.Helper()
	path := filepath.Join(t.TempDir(), "events")
	must(t, timelytest.Run(t.Context(), timelytest.Config{Seed: 1, Listeners: []eventlog.Listener{eventlog.File(path)}}, program))
	recording, err := os.ReadFile(path)
	must(t, err)
	run, records, err := eventlog.Read(bytes.NewReader(recording))
	must(t, err)
	page, err := dashboard.Replay(run, records)
	must(t, err)
	return page
}

// keepChanging runs SCC on a graph in which the first worker swaps some edges in each epoch, for ever.
func keepChanging(w *timely.Worker) error {
	const vertices, swaps = 1000, 20
	var in *differential.Input[graph.Edge[int]]
	var probe *timely.Probe
	w.Dataflow(func(s *timely.Scope) {
		in = differential.NewInput[graph.Edge[int]](s)
		probe = graph.SCC(in.Collection()).Probe()
	})
	rng := rand.New(rand.NewPCG(1, 1))
	var edges []graph.Edge[int]
	for epoch := uint64(0); w.Index() == 0; epoch++ {
		for len(edges) < 2*vertices {
			edges = append(edges, graph.Edge[int]{Src: rng.IntN(vertices), Dst: rng.IntN(vertices)})
			in.Insert(edges[len(edges)-1])
		}
		in.AdvanceTo(timely.Time{epoch + 1})
		if err := w.Await(probe, timely.Time{epoch}); err != nil {
			return err
		}
		for _, e := range edges[:swaps] {
			in.Remove(e)
		}
		edges = edges[swaps:]
		time.Sleep(20 * time.Millisecond)
	}
	return nil
}

// hostileName would be markup in HTML and SVG.
const hostileName = `<img src=x onerror="window.owned=1"> &lt; \N "`

// getStuck has an operator that, on the last worker, keeps a capability for epoch 3. Beside it is a branch that is sound.
func getStuck(w *timely.Worker) error {
	var in *timely.Input[int]
	w.Dataflow(func(s *timely.Scope) {
		in = timely.NewInput[int](s)
		hoarded := timely.Unary(in.Stream(), nil, "Hoarder", func(in *timely.Inlet[int], out *timely.Outlet[int]) func() {
			if w.Index() == w.Peers()-1 {
				out.Retain(timely.Time{3})
			}
			return func() {
				for stamp, data := range in.Messages() {
					out.Send(stamp, data)
				}
			}
		})
		sound := timely.Fuse(in.Stream(), hostileName, func(_ timely.Stamp, data []int, emit func([]int)) { emit(data) })
		timely.Exchange(timely.Map(hoarded, func(n int) int { return n + 1 }).Concat(sound), func(n int) uint64 { return uint64(n) }).Probe()
	})
	in.Send(1, 2, 3)
	in.AdvanceTo(timely.Time{7})
	defer w.NewWaker().Close() // Otherwise the run would fail, and say the same in words.
	return w.StepUntil(func() bool { return false })
}

// countDown sends a number round a loop until it is 0.
func countDown(w *timely.Worker) error {
	var in *timely.Input[int]
	w.Dataflow(func(s *timely.Scope) {
		in = timely.NewInput[int](s)
		loop := s.Nest("count down")
		feedback := timely.NewFeedback[int](loop, 1)
		dealt := timely.Exchange(in.Stream().Enter(loop).Concat(feedback.Stream()), func(n int) uint64 { return uint64(n) })
		feedback.Connect(timely.Map(dealt.Filter(func(n int) bool { return n > 0 }), func(n int) int { return n - 1 }))
		dealt.Leave().Probe()
	})
	if w.Index() == 0 {
		in.Send(3)
	}
	return nil
}
