package dashboard

import (
	"encoding/xml"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime/pprof"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/durable"
	"github.com/gyre-dataflow/gyre/eventtime"
	"github.com/gyre-dataflow/gyre/internal/testkit/effort"
	"github.com/gyre-dataflow/gyre/timely"
	"github.com/gyre-dataflow/gyre/timely/eventlog"
)

func TestTheCulpritIsFoundInAnotherProcess(t *testing.T) {
	p := start(t, 2, getStuck)
	eventually(t, func() string {
		return lacks(request(p, "/state").Body.String(), `"Oldest":"3"`, `"In":24`)
	})
	v := stateOf(t, p, "")
	d := stateOf(t, p, fmt.Sprint("operator=", v.Dataflow.named("Probe"))).Dataflow
	var route []string
	for _, op := range d.Causes[0].Route {
		route = append(route, d.Operators[op].Name)
	}
	if len(d.Causes) != 1 || d.Causes[0].Text != "holds a capability for (3), on worker 3" || fmt.Sprint(route) != "[Hoarder Map Concat Exchange Probe]" {
		t.Errorf("got %+v, by way of %v", d.Causes, route)
	}
	if sound := d.Operators[d.named(hostileName)]; sound.Frontier != "(7)" || sound.In != 12 || sound.Out != 12 || v.Network == 0 {
		t.Errorf("the sound branch is %+v, and %d bytes were sent", sound, v.Network)
	}
}

func TestAnOperatorThatDoesNotReturnIsSeenAndLabelsProfiles(t *testing.T) {
	effort.WaitsForSeconds(t)
	p := start(t, 1, func(w *timely.Worker) error {
		w.Dataflow(func(s *timely.Scope) {
			timely.Map(timely.FromSeq(s, slices.Values([]int{1})), func(n int) int {
				if w.Index() == 1 {
					<-w.Context().Done()
				}
				return n
			}).Probe()
		})
		return nil
	})
	eventually(t, func() string { return lacks(request(p, "/state").Body.String(), "has not returned") })
	if d := stateOf(t, p, "").Dataflow; !strings.HasSuffix(d.Causes[0].Text, "on worker 1") || d.Causes[0].Route[0] != d.named("Map") {
		t.Errorf("got %+v", d.Causes)
	}
	requireWords(t, request(p, "/debug/pprof/goroutine?debug=1").Body.String(), `"operator":"Map"`, "page_test.go")
	if profile := request(p, "/debug/pprof/profile?seconds=1"); profile.Code != http.StatusOK || profile.Body.Len() == 0 {
		t.Errorf("the CPU profile has status %d", profile.Code)
	}
	must(t, pprof.StartCPUProfile(io.Discard)) // So that one has ended.
	pprof.StopCPUProfile()
}

func TestAnOperatorThatSendsForEverIsNamedAndBusy(t *testing.T) {
	effort.WaitsForSeconds(t)
	p := start(t, 1, func(w *timely.Worker) error {
		w.Dataflow(func(s *timely.Scope) {
			timely.Source(s, "Endless", func(out *timely.Outlet[int]) func() {
				out.Retain(timely.Time{})
				return func() {
					for w.Context().Err() == nil {
						out.SendAt(timely.Time{}, 1)
						time.Sleep(time.Millisecond)
					}
				}
			}).Filter(func(int) bool { return false })
		})
		return nil
	})
	eventually(t, func() string { return lacks(request(p, "/state").Body.String(), "has not returned") })
	if d := stateOf(t, p, "").Dataflow; d.Causes[0].Route[0] != 0 || d.Operators[0].Busy < 0.5 {
		t.Errorf("got %+v", d)
	}
}

func TestSizesAndTimesAreRightWhileTheProgramIsElsewhere(t *testing.T) {
	p := start(t, 1, func(w *timely.Worker) (err error) {
		var in *differential.Input[int]
		var probe *timely.Probe
		w.DataflowWithDomains(1, func(s *timely.Scope) {
			in = differential.NewInput[int](s)
			probe = in.Collection().Distinct().Probe()
		})
		for epoch := uint64(0); epoch < 5 && err == nil; epoch++ {
			in.Insert(int(epoch)*2 + w.Index())
			in.AdvanceTo(timely.Time{epoch + 1})
			err = w.Await(probe, timely.Time{epoch})
		}
		<-w.Context().Done()
		return err
	})
	eventually(t, func() string {
		return lacks(request(p, "/state").Body.String(), `"Records":10,`, `"Frontier":"(5, 0)"`)
	})
}

func TestMetrics(t *testing.T) {
	p, times := New(), differential.NewTable[int64]("times")
	build := func(s *timely.Scope) {
		events, _ := eventtime.FromCollection(times.In(s).Distinct(), eventtime.Policy[int64]{Time: func(t int64) int64 { return t }})
		_, refusals := eventtime.Aggregate(eventtime.KeyBy(events, func(int64) int { return 0 }), eventtime.Tumbling(5), eventtime.Count[int64](), eventtime.Trigger{})
		refusals.Drop()
	}
	config := timely.Config{Workers: 1, Store: durable.Options{Every: 1}.In(t.TempDir()), Listeners: []eventlog.Listener{p}}
	must(t, differential.Run(t.Context(), config, build, func(flow *differential.Flow) error {
		for _, time := range []int64{20, 1, 2} {
			tx := flow.Begin()
			times.Insert(tx, time)
			must(t, tx.Commit(t.Context()))
		}
		var text string
		eventually(t, func() string {
			text = request(p, "/metrics").Body.String()
			return lacks(text, `gyre_oldest_unfinished_epoch{dataflow="1"} 4`, "gyre_oldest_unfinished_epoch_wait_seconds{", "gyre_checkpoint_age_seconds ")
		})
		for metric, want := range map[string]float64{"late_records_total": 2, "held_back": 0, "workers": 1} {
			if got := sumOf(text, "gyre_"+metric); got != want {
				t.Errorf("%s is %v, want %v", metric, got, want)
			}
		}
		for _, metric := range []string{"frontier_epoch", "records_in_total", "records_out_total", "busy_seconds_total", "arrangement_bytes", "stored_records"} {
			if sumOf(text, "gyre_"+metric) <= 0 {
				t.Errorf("%s is not positive", metric)
			}
		}
		if problems, err := promlint.New(strings.NewReader(text)).Lint(); slices.ContainsFunc(problems, func(p promlint.Problem) bool { return strings.HasPrefix(p.Metric, "gyre") }) || err != nil {
			t.Error(problems, err)
		}
		return nil
	}))
}

func sumOf(metrics, name string) (sum float64) {
	for line := range strings.Lines(metrics) {
		var value float64
		if _, err := fmt.Sscan(line[strings.LastIndex(line, " ")+1:], &value); err == nil && strings.HasPrefix(line, name) {
			sum += value
		}
	}
	return sum
}

func TestBackPressureAndTheNetworkAreMetrics(t *testing.T) {
	p := start(t, 2, func(w *timely.Worker) error {
		defer w.NewWaker().Close()
		w.Dataflow(func(s *timely.Scope) {
			endless := timely.FromSeq(s, func(yield func(int) bool) {
				for yield(1) {
					continue
				}
			})
			timely.Sink(endless, "Full", func(in *timely.Inlet[int]) func() { return func() { in.Operator().SetBlocked(true) } })
		})
		return w.StepUntil(func() bool { return false })
	})
	eventually(t, func() string {
		text := request(p, "/metrics").Body.String()
		return lacks(fmt.Sprint(sumOf(text, "gyre_held_back"), sumOf(text, `gyre_network_bytes_total{direction="received",process="1"}`) > 0), "8 true")
	})
}

func TestThePageIsReadOnlyAndAPortAloneIsOnLoopback(t *testing.T) {
	for _, address := range []string{"0", ":0"} {
		var url string
		must(t, timely.Run(t.Context(), timely.Config{Workers: 1, Listeners: []eventlog.Listener{At(address, func(u string) { url = u })}}, func(*timely.Worker) error {
			for _, c := range []struct {
				method, host string
				want         int
			}{{"GET", "", 200}, {"GET", "localhost:9", 200}, {"POST", "", 405}, {"GET", "rebound.example", 403}} {
				r, _ := http.NewRequestWithContext(t.Context(), c.method, url, nil)
				r.Host, r.Close = c.host, true
				if response, err := http.DefaultClient.Do(r); err != nil || response.Body.Close() != nil || response.StatusCode != c.want {
					t.Errorf("%+v: got %v, %v", c, response, err)
				}
			}
			return nil
		}))
		requireWords(t, url, "http://127.0.0.1:")
	}
}

func TestAnAddressInUseFailsTheRun(t *testing.T) {
	taken, err := New().Serve("0")
	must(t, err)
	defer func() { must(t, taken.Close()) }()
	config := timely.Config{Listeners: []eventlog.Listener{At(strings.Trim(strings.TrimPrefix(taken.URL, "http:"), "/"), nil)}}
	requireWords(t, fmt.Sprint(timely.Run(t.Context(), config, getStuck)), "the dashboard: ", "in use")
}

func TestGraphWritesDOTAndSVG(t *testing.T) {
	dot, svg := filepath.Join(t.TempDir(), "g.dot"), filepath.Join(t.TempDir(), "g.SVG")
	must(t, timely.Run(t.Context(), timely.Config{Listeners: []eventlog.Listener{Graph(dot), Graph(svg)}}, countDown(1)))
	for path, words := range map[string][]string{
		dot: {"digraph", "subgraph cluster1", `label="count down"`, `Filter\nharness_test.go:`, "class=feedback"},
		svg: {"<svg", ">count down<", ">Filter<", `class="edge feedback"`},
	} {
		text, err := os.ReadFile(path)
		must(t, err)
		requireWords(t, string(text), words...)
	}
}

func TestNamesStayTextInSVG(t *testing.T) {
	p := start(t, 1, getStuck)
	eventually(t, func() string { return lacks(request(p, "/graph.svg?all=1").Body.String(), "Hoarder") })
	var svg struct {
		Texts []string `xml:"g>text"`
	}
	must(t, xml.Unmarshal(request(p, "/graph.svg?all=1").Body.Bytes(), &svg))
	if !slices.Contains(svg.Texts, hostileName) {
		t.Errorf("the texts are %q", svg.Texts)
	}
}
