//go:build full

package dashboard

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/graph"
	"github.com/gyre-dataflow/gyre/progress"
	"github.com/gyre-dataflow/gyre/timely"
	"github.com/gyre-dataflow/gyre/timely/eventlog"
	"github.com/gyre-dataflow/gyre/timely/timelytest"
)

type recording struct {
	run     eventlog.Run
	records []eventlog.Record
}

func simulate(t *testing.T, seed uint64, program func(*timely.Worker) error) (r recording) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "events")
	must(t, timelytest.Run(t.Context(), timelytest.Config{Seed: seed, Listeners: []eventlog.Listener{eventlog.File(path)}}, program))
	file, err := os.Open(path)
	must(t, err)
	r.run, r.records, err = eventlog.Read(file)
	must(t, err)
	must(t, file.Close())
	return r
}

func replayOf(t *testing.T, r recording) *Page {
	t.Helper()
	p, err := Replay(r.run, r.records)
	must(t, err)
	return p
}

func smallSCC(w *timely.Worker) error {
	w.Dataflow(func(s *timely.Scope) {
		in := differential.NewInput[graph.Edge[int]](s)
		for i := w.Index(); i < 12; i += w.Peers() {
			in.UpdateAt(graph.Edge[int]{Src: i % 5, Dst: i * i % 7}, timely.Time{uint64(i / 4)}, +1)
		}
		graph.SCC(in.Collection()).Probe()
	})
	return nil
}

// The oracle is the future: what the page shows as a frontier must hold for every later message, and must end empty.
func TestNoMessageIsSentBehindTheFrontierThatIsShown(t *testing.T) {
	for seed := range uint64(3) {
		r := simulate(t, seed, smallSCC)
		m, err := newModel(r.run)
		must(t, err)
		slices.SortStableFunc(r.records, func(a, b eventlog.Record) int { return int(a.At - b.At) })
		var shown outlook
		sent, moved := 0, 0
		for _, record := range r.records {
			must(t, m.apply(record))
			switch e := record.Event.(type) {
			case *eventlog.Sent:
				if sent++; !shown.frontiers[e.Point].LessEqual(e.Time) {
					t.Fatalf("seed %d: %+v is behind %v", seed, e, shown.frontiers[e.Point])
				}
			case *eventlog.Built, *eventlog.Progressed:
				if shown = m.main().outlook(); !shown.frontierOf(len(shown.Operators) - 1).LessEqual(progress.Time{1}) {
					moved++
				}
			}
		}
		if left := m.main().stamps.counts; sent < 100 || moved == 0 || len(left) > 0 {
			t.Errorf("seed %d: %d messages, %d moments past epoch 1, and %v are left", seed, sent, moved, left)
		}
	}
}

func TestTotalsAreTheSameWithAndWithoutDetail(t *testing.T) {
	live, program := New(), countDown(5, 2, 9)
	must(t, timely.Run(t.Context(), timely.Config{Workers: 2, Listeners: []eventlog.Listener{live}}, program))
	for _, p := range []*Page{live, replayOf(t, simulate(t, 1, program))} {
		d := stateOf(t, p, "step=99999").Dataflow
		filter, exchange := d.Operators[d.named("Filter")], d.Operators[d.named("Exchange")]
		if filter.In != 19 || filter.Out != 16 || exchange.In != 19 || filter.Busy <= 0 || filter.Scope != "count down" || d.Oldest != "" {
			t.Errorf("got %+v and %+v", filter, exchange)
		}
		if got := fmt.Sprint(d.Loops[0].Epochs); got != "[{0 5} {1 2} {2 9}]" {
			t.Errorf("the epochs went round %s", got)
		}
	}
}

func TestArrangementsCountUpdatesBatchesAndMerges(t *testing.T) {
	p := New()
	must(t, timely.Run(t.Context(), timely.Config{Workers: 1, Listeners: []eventlog.Listener{p}}, func(w *timely.Worker) error {
		var in *differential.Input[int]
		var probe *timely.Probe
		defer w.Dataflow(func(s *timely.Scope) {
			in = differential.NewInput[int](s)
			probe = in.Collection().Distinct().Probe()
		}).Drop()
		for n := range 20_000 {
			if in.Insert(n); n%1000 == 999 {
				in.AdvanceTo(timely.Time{uint64(n)})
				must(t, w.Await(probe, timely.Time{uint64(n - 1)}))
			}
		}
		return nil
	}))
	d := stateOf(t, p, "").Dataflow
	index := d.Operators[slices.IndexFunc(d.Operators, func(op operatorView) bool { return op.Batches > 0 })]
	if index.In != 20_000 || index.Out != 20_000 || index.Batches != 20 || index.Merges == 0 || index.Records != 20_000 || index.Bytes < 20_000 || d.Operators[0].Out != 20_000 {
		t.Errorf("got %+v", d.Operators)
	}
}

func TestAStepLooksTheSameHoweverItIsReached(t *testing.T) {
	p := replayOf(t, simulate(t, 2, countDown(3)))
	var forwards []view
	for step := range stateOf(t, p, "").Step.Last + 1 {
		forwards = append(forwards, stateOf(t, p, fmt.Sprint("step=", step)))
	}
	var messages []string
	for step, want := range slices.Backward(forwards) {
		if got := stateOf(t, p, fmt.Sprint("step=", step)); !reflect.DeepEqual(got, want) {
			t.Fatalf("step %d is %+v, and was %+v", step, got, want)
		}
		messages = append(messages, want.Dataflow.Operators[want.Dataflow.named("Exchange")].Messages...)
	}
	if got := fmt.Sprint(slices.Compact(messages)); got != "[(0, 3) (0, 2) (0, 1) (0, 0)]" {
		t.Errorf("backwards, the message is at %s", got)
	}
}

func TestARecordingThatMakesNoSenseIsRefused(t *testing.T) {
	sound := simulate(t, 1, countDown(1))
	for _, event := range []eventlog.Event{
		&eventlog.Ran{Operator: 99}, &eventlog.Sent{Point: -1}, &eventlog.Received{Point: 99}, &eventlog.Looped{Operator: -1},
		&eventlog.Progressed{Changes: []progress.Change[progress.Time]{{Location: 99}}},
	} {
		if _, err := Replay(sound.run, append(slices.Clone(sound.records), eventlog.Record{At: 1 << 62, Event: event})); err == nil {
			t.Errorf("%+v is accepted", event)
		}
	}
	for _, built := range []eventlog.Built{
		{}, {Scopes: []eventlog.Scope{{}, {Parent: 1}}}, {Scopes: []eventlog.Scope{{}}, Points: []eventlog.Point{{}}}, {Scopes: []eventlog.Scope{{}}, Hops: []eventlog.Hop{{}}},
	} {
		if _, err := Replay(sound.run, []eventlog.Record{{Event: &built}}); err == nil {
			t.Errorf("%+v is accepted", built)
		}
	}
	if _, err := Replay(sound.run, append(slices.Clone(sound.records), eventlog.Record{At: 1, Event: &eventlog.Ran{}})); err == nil {
		t.Error("an event is accepted before its dataflow is built")
	}
	if _, err := Replay(eventlog.Run{Workers: 1 << 40, Processes: 1}, nil); err == nil {
		t.Error("any number of workers is accepted")
	}
	if empty := replayOf(t, recording{run: sound.run}); stateOf(t, empty, "").Dataflow != nil || request(empty, "/graph.svg").Code != http.StatusNotFound {
		t.Error("an empty recording has a dataflow")
	}
}
