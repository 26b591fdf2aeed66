package dashboard

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gyre-dataflow/gyre/communication"
	"github.com/gyre-dataflow/gyre/internal/loopback"
	"github.com/gyre-dataflow/gyre/timely"
	"github.com/gyre-dataflow/gyre/timely/eventlog"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// eventually fails with the last complaint of a check that has one for half a minute.
func eventually(t *testing.T, check func() (complaint string)) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		if complaint := check(); complaint == "" {
			return
		} else if time.Now().After(deadline) {
			t.Fatal(complaint)
		}
	}
}

// start runs a program on two workers in each of some processes, until the test ends. Only the first process's page hears anything.
func start(t *testing.T, processes int, program func(*timely.Worker) error) *Page {
	t.Helper()
	hosts, err := loopback.FreeHosts(t.Context(), processes)
	must(t, err)
	var running sync.WaitGroup
	var pages []*Page
	for process := range processes {
		pages = append(pages, New())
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

func request(p http.Handler, path string) *httptest.ResponseRecorder {
	response := httptest.NewRecorder()
	p.ServeHTTP(response, httptest.NewRequest(http.MethodGet, "http://localhost"+path, nil))
	return response
}

func stateOf(t *testing.T, p *Page, query string) (v view) {
	t.Helper()
	must(t, json.Unmarshal(request(p, "/state?"+query).Body.Bytes(), &v))
	return v
}

// named returns the number of the last operator with a name.
func (d *dataflowView) named(name string) int {
	for i, op := range slices.Backward(d.Operators) {
		if op.Name == name {
			return i
		}
	}
	return -1
}

// hostileName would be markup in HTML, SVG and DOT.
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

// countDown sends each number round a loop until it is 0.
func countDown(numbers ...int) func(*timely.Worker) error {
	return func(w *timely.Worker) error {
		var in *timely.Input[int]
		w.Dataflow(func(s *timely.Scope) {
			in = timely.NewInput[int](s)
			loop := s.Nest("count down")
			feedback := timely.NewFeedback[int](loop, 1)
			dealt := timely.Exchange(in.Stream().Enter(loop).Concat(feedback.Stream()), func(n int) uint64 { return uint64(n) })
			feedback.Connect(timely.Map(dealt.Filter(func(n int) bool { return n > 0 }), func(n int) int { return n - 1 }))
			dealt.Leave().Probe()
		})
		for epoch := 0; epoch < len(numbers) && w.Index() == 0; epoch++ {
			in.AdvanceTo(timely.Time{uint64(epoch)})
			in.Send(numbers[epoch])
		}
		return nil
	}
}

// lacks returns a complaint unless some text has all the words.
func lacks(text string, words ...string) string {
	for _, word := range words {
		if !strings.Contains(text, word) {
			return "there is no " + word + " in " + text
		}
	}
	return ""
}

func requireWords(t *testing.T, text string, words ...string) {
	t.Helper()
	if complaint := lacks(text, words...); complaint != "" {
		t.Error(complaint)
	}
}
