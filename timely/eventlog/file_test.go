package eventlog_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/gyre-dataflow/gyre/communication"
	"github.com/gyre-dataflow/gyre/internal/loopback"
	"github.com/gyre-dataflow/gyre/internal/testkit/effort"
	"github.com/gyre-dataflow/gyre/progress"
	"github.com/gyre-dataflow/gyre/timely"
	"github.com/gyre-dataflow/gyre/timely/eventlog"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func packed(text string) []byte {
	packer, _ := zstd.NewWriter(nil)
	return packer.EncodeAll([]byte(text), nil)
}

// format1 must never change: every later release reads it.
const format1 = `{"Format":"gyre events","Version":1,"Workers":4,"Processes":2}
{"Worker":1,"Dataflow":2,"At":3,"Built":{"Scopes":[{"Name":"","Parent":0,"Coordinates":1}],"Operators":[{"Name":"n","Site":"s","Scope":0,"Fused":true,"Arranged":true}],"Points":[{"Operator":0,"Kind":"pass"}],"Hops":[{"From":0,"To":0,"Keep":7,"Add":[0,1,0,0,0,0,0]}]}}
{"Worker":1,"Dataflow":2,"At":3,"Ended":{"Dropped":true}}
{"Worker":1,"Dataflow":2,"At":3,"Ran":{"Operator":1,"Runs":2,"Busy":3}}
{"Worker":1,"Dataflow":2,"At":3,"Running":{"Operator":1,"For":2}}
{"Worker":1,"Dataflow":2,"At":3,"Sent":{"Point":1,"Records":2,"Time":[3,0,0,0,0,0,0]}}
{"Worker":1,"Dataflow":2,"At":3,"Received":{"Point":1,"Records":2,"Time":[3,0,0,0,0,0,0]}}
{"Worker":1,"Dataflow":2,"At":3,"Progressed":{"Changes":[{"Location":1,"Time":[18446744073709551615,0,0,0,0,0,0],"Diff":-1}]}}
{"Worker":1,"Dataflow":2,"At":3,"Looped":{"Operator":1,"Times":[[2,3,0,0,0,0,0]]}}
{"Worker":1,"Dataflow":2,"At":3,"Batched":{"Operator":1,"Batches":2,"Records":3}}
{"Worker":1,"Dataflow":2,"At":3,"Merged":{"Operator":1,"Merges":2,"Before":3,"After":4}}
{"Worker":1,"Dataflow":2,"At":3,"Measured":{"Operator":1,"Records":2,"Bytes":3,"Queued":4,"Refused":5,"HeldBack":true}}
{"Worker":1,"Dataflow":2,"At":3,"Checkpointed":{"Epoch":1}}
{"Worker":1,"Dataflow":2,"At":3,"Transferred":{"Sent":1,"Received":2}}
{"Worker":1,"Dataflow":2,"At":3,"Failed":{"Error":"e"}}
`

func TestEveryEventOfFormat1IsReadAndWrittenAgain(t *testing.T) {
	run, records, err := eventlog.Read(bytes.NewReader(packed(format1 + `{"At":4,"OfALaterVersion":{}}`)))
	must(t, err)
	want := &eventlog.Progressed{Changes: []progress.Change[progress.Time]{{Location: 1, Time: progress.Time{1<<64 - 1}, Diff: -1}}}
	if run != (eventlog.Run{Workers: 4, Processes: 2}) || !reflect.DeepEqual(records[6], eventlog.Record{Worker: 1, Dataflow: 2, At: 3, Event: want}) {
		t.Errorf("got %v, %+v", run, records[6])
	}
	path := filepath.Join(t.TempDir(), "events")
	file := eventlog.File(path)
	must(t, errors.Join(file.Open(run), file.Hear(records)))
	killed, _ := os.ReadFile(path)
	must(t, file.Close())
	whole, _ := os.ReadFile(path)
	unpacker, _ := zstd.NewReader(nil)
	if text, err := unpacker.DecodeAll(whole, nil); string(text) != format1 {
		t.Errorf("got %s, %v", text, err)
	}
	if _, again, err := eventlog.Read(bytes.NewReader(killed)); !errors.Is(err, eventlog.ErrTruncated) || !reflect.DeepEqual(again, records) {
		t.Errorf("a run that was killed leaves %d records, and %v", len(again), err)
	}
}

func TestBadRecordings(t *testing.T) {
	for want, data := range map[string][]byte{
		"not a recording": []byte(format1),
		"is not a record": packed("{}\n"),
		"cut short":       packed(format1)[:99],
		"has format 2":    packed(strings.Replace(format1, `"Version":1`, `"Version":2`, 1)),
		"line 4 of":       packed(strings.Replace(format1, `"Runs":2`, `"Runs":x`, 1)),
	} {
		if _, _, err := eventlog.Read(bytes.NewReader(data)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// A tally is a listener that counts events by type.
type tally struct {
	counts map[string]int
	fault  error
}

func (*tally) Detailed() bool { return true }
func (*tally) Close() error   { return nil }

func (t *tally) Open(eventlog.Run) error {
	t.counts = map[string]int{}
	return nil
}

func (t *tally) Hear(records []eventlog.Record) error {
	for _, r := range records {
		t.counts[strings.TrimPrefix(fmt.Sprintf("%T", r.Event), "*eventlog.")]++
	}
	return t.fault
}

// sendEach sends that many messages, and then waits for nothing.
func sendEach(messages int) func(*timely.Worker) error {
	return func(w *timely.Worker) error {
		var in *timely.Input[int]
		w.Dataflow(func(s *timely.Scope) {
			in = timely.NewInput[int](s)
			in.Stream().Probe()
		})
		for n := range messages {
			if in.Send(n); w.Step() != nil {
				return nil
			}
		}
		return w.StepUntil(func() bool { return false })
	}
}

func TestADetailedListenerMissesNothingAndHidesNoStall(t *testing.T) {
	var heard tally
	err := timely.Run(t.Context(), timely.Config{Workers: 2, Listeners: []eventlog.Listener{&heard}}, sendEach(40_000))
	if !errors.Is(err, communication.ErrStalled) || heard.counts["Sent"] != 80_000 || heard.counts["Built"] != 2 || heard.counts["Failed"] != 1 {
		t.Errorf("it heard %v: %v", heard.counts, err)
	}
}

// A gate is a listener that hears nothing until it is opened.
type gate struct {
	tally
	opened chan struct{}
}

func (g *gate) Hear(records []eventlog.Record) error {
	<-g.opened
	return g.tally.Hear(records)
}

func TestASlowListenerHoldsBackAnotherProcess(t *testing.T) {
	effort.WaitsForSeconds(t)
	const messages = 100_000
	hosts, err := loopback.FreeHosts(t.Context(), 2)
	must(t, err)
	slow := &gate{opened: make(chan struct{})}
	var sent atomic.Int64
	var running sync.WaitGroup
	for process, listener := range []eventlog.Listener{slow, new(tally)} {
		config := timely.Config{Workers: 1, Transport: communication.Cluster{Hosts: hosts, Process: process}, Listeners: []eventlog.Listener{listener}}
		running.Go(func() {
			err := timely.Run(t.Context(), config, func(w *timely.Worker) (err error) {
				var in *timely.Input[int]
				w.Dataflow(func(s *timely.Scope) { in = timely.NewInput[int](s) })
				for process == 1 && err == nil && sent.Add(1) <= messages {
					in.Send(1)
					err = w.Step()
				}
				return err
			})
			if err != nil {
				t.Error(err)
			}
		})
	}
	for before := int64(0); before == 0 || before != sent.Load(); time.Sleep(time.Second) {
		before = sent.Load()
	}
	held := sent.Load()
	close(slow.opened)
	if running.Wait(); held >= messages || slow.counts["Sent"] != messages {
		t.Errorf("it was held after %d messages, and the listener heard %v", held, slow.counts)
	}
}

func TestAListenersErrorFailsTheRun(t *testing.T) {
	full := errors.New("the disk is full")
	for listener, want := range map[eventlog.Listener]error{&tally{fault: full}: full, eventlog.File(t.TempDir() + "/no/such"): os.ErrNotExist} {
		if err := timely.Run(t.Context(), timely.Config{Workers: 1, Listeners: []eventlog.Listener{listener}}, sendEach(1<<40)); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}

func TestAListenerInOnlyTheFirstProcessFailsTheRun(t *testing.T) {
	hosts, err := loopback.FreeHosts(t.Context(), 2)
	must(t, err)
	var running sync.WaitGroup
	for process, listeners := range [][]eventlog.Listener{{new(tally)}, nil} {
		config := timely.Config{Workers: 1, Transport: communication.Cluster{Hosts: hosts, Process: process}, Listeners: listeners}
		running.Go(func() {
			err := timely.Run(t.Context(), config, func(*timely.Worker) error { return nil })
			if process == 0 && !strings.Contains(fmt.Sprint(err), "another process has none") {
				t.Errorf("got %v", err)
			}
		})
	}
	running.Wait()
}
