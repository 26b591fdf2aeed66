package timely_test

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/gyre-dataflow/gyre/communication"
	"github.com/gyre-dataflow/gyre/timely"
)

func TestAnExchangeAmongManyWorkersKeepsRoutesAndOrder(t *testing.T) {
	const records = 2500
	for _, workers := range []int{32, 33, 64} {
		for name, route := range map[string]func(int) uint64{"spread": func(n int) uint64 { return uint64(n*n + n/7) }, "hot": func(int) uint64 { return 37 }} {
			mustRun(t, workers, func(w *timely.Worker) error {
				var sent, got, want []int
				in, probe := pipeline(w, func(s *Stream) *Stream {
					return timely.Exchange(s, route).Inspect(func(_ Time, n int) { got = append(got, n) })
				})
				for n := range records {
					sent = append(sent, n)
					if route(n)%uint64(workers) == uint64(w.Index()) {
						want = append(want, n)
					}
				}
				if w.Index() == 1 {
					in.Send(sent...)
				}
				in.Close()
				err := w.Await(probe, Time{})
				if !slices.Equal(got, want) {
					t.Errorf("%s: worker %d of %d got %d records, want %d in order", name, w.Index(), workers, len(got), len(want))
				}
				return err
			})
		}
	}
}

// Only the entries of the mailboxes are needed for each pair of workers, and a few words for each exchange that is in use.
func TestEachPairOfWorkersCostsLittle(t *testing.T) {
	const workers, usedExchanges, idleExchanges, mostBytes = 256, 2, 60, 750
	allocated := func(workers int) uint64 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		mustRun(t, workers, func(w *timely.Worker) error {
			in, _ := pipeline(w, func(s *Stream) *Stream {
				for range usedExchanges {
					s = timely.Exchange(s, byValue)
				}
				s = s.Filter(func(int) bool { return false })
				for range idleExchanges {
					s = timely.Exchange(s, byValue)
				}
				return s
			})
			in.Send(w.Index())
			return nil
		})
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc
	}
	// With a cost of a*n + b*n*n for n workers, this difference is b*n*n/2.
	perPair := 2 * (int64(allocated(workers)) - 2*int64(allocated(workers/2))) / (workers * workers)
	if perPair > mostBytes {
		t.Errorf("each pair of workers took %d bytes, want at most %d", perPair, mostBytes)
	}
}

func TestTooManyWorkersAreRefused(t *testing.T) {
	for _, config := range []timely.Config{
		{Workers: 1025},
		{Workers: 513, Transport: communication.Cluster{Hosts: []string{"127.0.0.1:1", "127.0.0.1:2"}}},
	} {
		err := timely.Run(t.Context(), config, func(*timely.Worker) error { return nil })
		if !strings.Contains(fmt.Sprint(err), "1024") {
			t.Errorf("%d workers: got %v", config.Workers, err)
		}
	}
}
