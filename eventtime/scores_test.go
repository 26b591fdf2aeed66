//go:build full

package eventtime_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/eventtime"
)

// scores is the worked example of the book Streaming Systems, by Akidau, Chernyak and Lax.
type scores struct {
	Book    struct{ Events []score } `json:"book_events"`
	Scripts map[string][]struct {
		Clock second
		Then  []score
	}
	Batch struct {
		Total int64
		Fixed []scorePane `json:"fixed_120s"`
	}
	Cases    []scoreCase
	ExactGap struct {
		Apart []scorePane `json:"touching_stay_apart_beam"`
	} `json:"exact_gap"`
}

type scoreCase struct {
	Name, Script, Windows, Trigger, Mode string
	Lateness                             int64 `json:"allowed_lateness_s"`
	Panes                                []scorePane
	Changes                              []scoreChange
	Dropped                              []score `json:"dropped_derived"`
}

type score struct {
	Value     int
	At        second `json:"event_time"`
	Watermark second
}

type scorePane struct {
	Window [2]second
	Value  int64
	Timing string
	Index  int
}

type scoreChange struct {
	Timing  string
	Retract []scorePane
	Add     scorePane
}

// A second is a time of day.
type second int64

func (s *second) UnmarshalText(text []byte) error {
	if string(text) == "inf" {
		*s = second(eventtime.End)
		return nil
	}
	t, err := time.Parse(time.TimeOnly, string(text))
	*s = second(3600*t.Hour() + 60*t.Minute() + t.Second())
	return err
}

func readScores(t *testing.T) (s scores) {
	t.Helper()
	directory := os.Getenv("GYRE_TESTDATA")
	if directory == "" {
		t.Skip("set GYRE_TESTDATA to a directory of the public data sets")
	}
	text, err := os.ReadFile(filepath.Join(directory, "team-scores.json"))
	if err == nil {
		err = json.Unmarshal(text, &s)
	}
	if err != nil || len(s.Cases) == 0 {
		t.Fatalf("read %d cases: %v", len(s.Cases), err)
	}
	return s
}

func (s score) update() update {
	if s.Watermark != 0 {
		return watermark(int64(s.Watermark))
	}
	return event("TeamX", int64(s.At), s.Value)
}

func (s scores) script(name string) (script []epoch) {
	for _, step := range s.Scripts[name] {
		clock := time.Duration(step.Clock) * time.Second
		script = append(script, epoch{clock: clock})
		for _, then := range step.Then {
			script = append(script, epoch{clock, []update{then.update()}})
		}
	}
	return script
}

func paneOf(r total) scorePane {
	return scorePane{Window: [2]second{second(r.Window.Start), second(r.Window.End)}, Value: r.Val}
}

func timingOf(p eventtime.Pane[string, int64]) string {
	return strings.ReplaceAll(p.Timing.String(), " ", "_")
}

func TestTeamScores(t *testing.T) {
	all := readScores(t)
	windows := map[string]eventtime.Windows{"fixed_120s": eventtime.Tumbling(120), "session_gap_60s": eventtime.Sessions(60)}
	triggers := map[string]eventtime.Trigger{
		"watermark":          {},
		"early_on_time_late": {Early: eventtime.Firing{After: time.Minute}},
		"per_record":         {Early: eventtime.Firing{Count: 1}, SkipUnchanged: true},
	}
	for _, c := range all.Cases {
		t.Run(c.Name, func(t *testing.T) {
			for seed := range uint64(6) {
				var panes journal[eventtime.Pane[string, int64]]
				var results journal[total]
				var g gate
				lab{seed: seed, lateness: [2]int64{c.Lateness}}.run(t, all.script(c.Script), func(b *bench) {
					out, refused := eventtime.Aggregate(b.left, windows[c.Windows], eventtime.Sum[int](), triggers[c.Trigger])
					mode := out.Accumulating
					if c.Mode == "discarding" {
						mode = out.Discarding
					}
					panes.follow(b, eventtime.ToCollection(mode()))
					results.follow(b, out.Retracting())
					g.follow(b, refused)
				})
				c.require(t, panes, results, &g)
			}
		})
	}
}

func (c scoreCase) require(t *testing.T, panes journal[eventtime.Pane[string, int64]], results journal[total], g *gate) {
	t.Helper()
	dropped := bag[eventtime.Event[keyed]]{}
	for _, s := range c.Dropped {
		dropped.add(eventtime.Event[keyed]{At: int64(s.At), Record: s.update().keyed}, 1)
	}
	requireBag(t, "the dropped scores", g.refused.at(finally), dropped)
	if c.Mode == "retracting" {
		if diff := cmp.Diff(c.Changes, changesOf(panes, results)); diff != "" {
			t.Fatalf("the changes (-want +got):\n%s", diff)
		}
		return
	}
	got := bag[scorePane]{}
	for _, u := range panes {
		p := paneOf(u.Record.Result)
		p.Timing, p.Index = timingOf(u.Record), u.Record.Index
		got.add(p, u.Diff)
	}
	requireBag(t, "the panes", got, bagOf(c.Panes...))
}

// changesOf pairs each addition with the retractions before it, and with the timing of its pane.
func changesOf(panes journal[eventtime.Pane[string, int64]], results journal[total]) (changes []scoreChange) {
	retracted := []scorePane{}
	for _, u := range results {
		if u.Diff < 0 {
			retracted = append(retracted, paneOf(u.Record))
			continue
		}
		pane := panes[slices.IndexFunc(panes, func(p differential.Update[eventtime.Pane[string, int64]]) bool {
			return p.Time == u.Time && p.Record.Result == u.Record
		})]
		changes, retracted = append(changes, scoreChange{timingOf(pane.Record), retracted, paneOf(u.Record)}), []scorePane{}
	}
	return changes
}

func TestTeamScoresInOneBatch(t *testing.T) {
	all := readScores(t)
	var batch epoch
	for _, s := range all.Book.Events {
		batch.updates = append(batch.updates, s.update())
	}
	for windows, want := range map[eventtime.Windows][]scorePane{
		eventtime.Tumbling(86400): {{Window: [2]second{0, 86400}, Value: all.Batch.Total}},
		eventtime.Tumbling(120):   all.Batch.Fixed,
		eventtime.Sessions(60):    all.ExactGap.Apart,
	} {
		var got journal[scorePane]
		lab{seed: 1}.run(t, []epoch{batch}, func(b *bench) {
			out, _ := eventtime.Aggregate(b.left, windows, eventtime.Sum[int](), eventtime.Trigger{})
			got.follow(b, eventtime.ToCollection(eventtime.Map(out.Revisions(), paneOf)))
		})
		requireBag(t, "the sums", got.at(finally), bagOf(want...))
	}
}
