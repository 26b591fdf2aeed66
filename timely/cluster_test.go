package timely_test

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gyre-dataflow/gyre/communication"
	"github.com/gyre-dataflow/gyre/internal/loopback"
	"github.com/gyre-dataflow/gyre/timely"
)

// onProcesses makes separate runs that share only their TCP connections, and returns their errors.
func onProcesses(t *testing.T, processes, workers int, program func(*timely.Worker) error) []error {
	t.Helper()
	hosts, err := loopback.FreeHosts(t.Context(), processes)
	if err != nil {
		t.Fatal(err)
	}
	errs := make([]error, processes)
	var all sync.WaitGroup
	for i := range processes {
		c := communication.Cluster{Hosts: hosts, Process: i, PeerTimeout: 2 * time.Second}
		all.Go(func() { errs[i] = timely.Run(t.Context(), timely.Config{Workers: workers, Transport: c}, program) })
	}
	all.Wait()
	return errs
}

func mustRunOnTwoProcesses(t *testing.T, workers int, program func(*timely.Worker) error) {
	t.Helper()
	if err := errors.Join(onProcesses(t, 2, workers, program)...); err != nil {
		t.Fatal(err)
	}
}

func TestEachValueCrossesOnceThoughAWorkerBuildsLate(t *testing.T) {
	for run := range 200 {
		var arrivals [10]atomic.Int32
		mustRunOnTwoProcesses(t, 2, func(w *timely.Worker) error {
			if w.Index() == run%8 {
				time.Sleep(2 * time.Millisecond)
			}
			in, _ := pipeline(w, func(s *Stream) *Stream {
				return timely.Exchange(s, byValue).Inspect(func(_ Time, n int) {
					if arrivals[n].Add(1); n%4 != w.Index() {
						t.Errorf("worker %d got %d", w.Index(), n)
					}
				})
			})
			for n := range arrivals {
				if n/3 == w.Index() {
					in.Send(n)
				}
			}
			return nil
		})
		for n := range arrivals {
			if got := arrivals[n].Load(); got != 1 {
				t.Fatalf("run %d: %d arrived %d times", run, n, got)
			}
		}
	}
}

// Worker 1 goes on receiving before it has built the dataflow, so it must keep its own copy of each message.
func TestEarlyMessagesKeepTheirRecordsAndTimes(t *testing.T) {
	const epochs, each = 50, 3000
	var sent atomic.Bool
	var arrived atomic.Int32
	mustRunOnTwoProcesses(t, 1, func(w *timely.Worker) (err error) {
		for steps := 0; w.Index() == 1 && steps < 20 && err == nil; err = w.Step() {
			if time.Sleep(time.Millisecond); sent.Load() {
				steps++
			}
		}
		in, _ := pipeline(w, func(s *Stream) *Stream {
			return timely.Exchange(s, func(int) uint64 { return 1 }).Inspect(func(at Time, n int) {
				if uint64(n/each) == at.Epoch() {
					arrived.Add(1)
				}
			})
		})
		for n := 0; w.Index() == 0 && n < epochs*each; n++ {
			if in.Send(n); (n+1)%each == 0 {
				in.AdvanceTo(Time{uint64((n + 1) / each)})
			}
		}
		sent.Store(true)
		return err
	})
	if arrived.Load() != epochs*each {
		t.Errorf("%d records arrived at their times, want %d", arrived.Load(), epochs*each)
	}
}

// across returns what worker 1 receives of the records that worker 0 sends from another process.
func across[T any](t *testing.T, records ...T) (got []T, err error) {
	t.Helper()
	errs := onProcesses(t, 2, 1, func(w *timely.Worker) error {
		w.Dataflow(func(s *timely.Scope) {
			own := timely.FromSeq(s, slices.Values(records[:len(records)*(1-w.Index())]))
			timely.Exchange(own, func(T) uint64 { return 1 }).Inspect(func(_ Time, record T) { got = append(got, record) })
		})
		return nil
	})
	return got, cmp.Or(errs...)
}

func TestStringsAndNestedSlicesSurviveTheWire(t *testing.T) {
	type log struct {
		Name  string
		Pages [][]string
		marks []int16
	}
	want := []log{{}, {"Jura\x00é", [][]string{nil, {}, {"", "a"}}, []int16{-1, 2}}, {Name: string(make([]byte, 3<<20))}}
	if got, err := across(t, want...); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %d records that differ, or %v", len(got), err)
	}
}

func TestARecordWithPointersNeedsItsOwnEncoding(t *testing.T) {
	noon := time.Date(2024, 3, 1, 12, 0, 0, 5, time.UTC)
	if got, err := across(t, noon); err != nil || !slices.Equal(got, []time.Time{noon}) {
		t.Errorf("got %v, %v", got, err)
	}
	type order struct{ Price *int }
	_, err := across(t, order{})
	requireMentions(t, err, "cluster_test.go", "cannot pass between processes", "order.Price has type *int")

	type reading struct { // Its methods would drop the level.
		time.Time
		Level int
	}
	if got, err := across(t, reading{noon, 3}); err != nil || !slices.Equal(got, []reading{{noon, 3}}) {
		t.Errorf("got %v, %v", got, err)
	}
	type priced struct {
		time.Time
		Price *int
	}
	_, err = across(t, priced{Time: noon})
	requireMentions(t, err, "cannot pass between processes")
}

func TestProcessesThatBuiltDifferentDataflowsSayHow(t *testing.T) {
	same := func(s *Stream) *Stream { return timely.Map(s, func(n int) int { return n }) }
	usual := func(s *Stream) *Stream { return timely.Exchange(same(s), byValue) }
	for want, odd := range map[string]func(*timely.Worker){
		"worker 0 has Exchange of int as int": func(w *timely.Worker) {
			pipeline(w, func(s *Stream) *Stream { return timely.Broadcast(same(s)) })
		},
		"worker 1 has Exchange of string as string (": func(w *timely.Worker) {
			pipeline(w, func(s *Stream) *Stream {
				timely.Exchange(timely.Map(s, func(int) string { return "" }), func(string) uint64 { return 0 })
				return s
			})
		},
		"is not the same on workers 0 and 1": func(w *timely.Worker) {
			pipeline(w, func(s *Stream) *Stream { usual(s); return s })
		},
		"where worker 1 has Filter (": func(w *timely.Worker) {
			pipeline(w, func(s *Stream) *Stream { return usual(s).Filter(func(int) bool { return false }) })
		},
		"worker 1 never built": func(*timely.Worker) {},
	} {
		for _, err := range onProcesses(t, 2, 1, func(w *timely.Worker) error {
			if w.Index() == 1 {
				odd(w)
				return nil
			}
			in, probe := pipeline(w, usual)
			in.Send(1)
			defer w.NewWaker().Close() // With this open, no stall can be seen.
			return w.Await(probe, Time{0})
		}) {
			requireMentions(t, err, "different dataflows", want)
		}
	}
}

func TestAPanicStopsEveryProcessShortOfItsTime(t *testing.T) {
	errs := onProcesses(t, 3, 1, func(w *timely.Worker) error {
		in, probe := pipeline(w, func(s *Stream) *Stream {
			return timely.Exchange(s, byValue).Inspect(func(Time, int) { panic("out of ink") })
		})
		in.Send(1)
		in.AdvanceTo(Time{1})
		err := w.Await(probe, Time{0})
		if probe.Done(Time{0}) {
			t.Error("the time is reported complete")
		}
		return err
	})
	requireMentions(t, errs[0], "process 1 (127.0.0.1:", "out of ink")
	requireMentions(t, errs[2], "process 1 (127.0.0.1:", "out of ink")
}

// The producer is no source, so no valve holds it. Only the network can.
func TestASlowReceiverHoldsAnOperatorBack(t *testing.T) {
	const messages, size = 1000, 1 << 13 // 64 MiB
	var sent, received, lead atomic.Int64
	mustRunOnTwoProcesses(t, 1, func(w *timely.Worker) error {
		w.Dataflow(func(s *timely.Scope) {
			op := timely.NewOperator(s, "Flood")
			out := timely.NewOutlet[int64](op)
			held, data := out.Retain(Time{}), make([]int64, size)
			op.OnRun(func() {
				if w.Index() == 1 || sent.Load() == messages*size {
					held.Drop()
					return
				}
				out.SendAt(Time{}, data...)
				lead.Store(max(lead.Load(), sent.Add(size)-received.Load()))
				op.Activate()
			})
			timely.Exchange(out.Stream(), func(int64) uint64 { return 1 }).Inspect(func(Time, int64) {
				if received.Add(1) == 1 {
					time.Sleep(300 * time.Millisecond)
				}
			})
		})
		return nil
	})
	if received.Load() != messages*size || 8*lead.Load() > 12<<20 {
		t.Errorf("%d records arrived, and the sender was up to %d bytes ahead", received.Load(), 8*lead.Load())
	}
}

// In each of three trips every process sends the other far more than its credit allows.
func TestALoopThatCongestsEveryLinkEnds(t *testing.T) {
	const each = 1 << 20
	var ended atomic.Int64
	mustRunOnTwoProcesses(t, 1, func(w *timely.Worker) error {
		in, _ := pipeline(w, func(s *Stream) *Stream {
			return loop(s, func(n int) bool { return n < 6 }, func(s *Stream) *Stream {
				return timely.Map(timely.Exchange(s, func(n int) uint64 { return uint64(n/2 + n + 1) }), func(n int) int { return n + 2 })
			}).Inspect(func(Time, int) { ended.Add(1) })
		})
		for range each {
			in.Send(w.Index())
		}
		return nil
	})
	if ended.Load() != 2*each {
		t.Errorf("%d records came out", ended.Load())
	}
}

func TestAStallAcrossProcessesIsExplained(t *testing.T) {
	for _, err := range onProcesses(t, 2, 2, func(w *timely.Worker) error {
		_, probe := pipeline(w, func(s *Stream) *Stream { return s })
		return w.Await(probe, Time{0})
	}) {
		requireMentions(t, err, fmt.Sprint(communication.ErrStalled), "holds a capability for")
	}
}
