//go:build full

package dashboard

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/graph"
	"github.com/gyre-dataflow/gyre/timely"
)

var screenshots = flag.String("screenshots", "", "save what the browser shows in this `directory`")

// A browser is headless Chromium, which can reach only loopback.
type browser struct {
	t   *testing.T
	ctx context.Context
}

// open fails the test if the page throws an exception, or asks for anything from elsewhere.
func open(t *testing.T, p *Page) browser {
	t.Helper()
	path, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("this needs Debian's chromium package")
	}
	server, err := p.Serve("0")
	must(t, err)
	t.Cleanup(func() { must(t, server.Close()) })
	ctx, stop := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.NoSandbox, chromedp.WSURLReadTimeout(2*time.Minute),
		chromedp.Flag("no-proxy-server", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))...)
	t.Cleanup(stop)
	ctx, stop = chromedp.NewContext(ctx)
	t.Cleanup(stop)
	must(t, chromedp.Listen(ctx, func(event any) {
		if thrown, ok := event.(*runtime.EventExceptionThrown); ok {
			t.Error(thrown.ExceptionDetails)
		} else if asked, ok := event.(*network.EventRequestWillBeSent); ok && !strings.HasPrefix(asked.Request.URL, server.URL) {
			t.Error("the page asks for", asked.Request.URL)
		}
	}))
	must(t, chromedp.Do(ctx, chromedp.EmulateViewport(1360, 1150), chromedp.Navigate(server.URL)))
	return browser{t, ctx}
}

// text returns that of all the elements that match, with bars between.
func (b browser) text(selector string) string {
	b.t.Helper()
	text, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](fmt.Sprintf(`[...document.querySelectorAll(%q)].map(e => e.textContent).join("|")`, selector)))
	must(b.t, err)
	return text
}

func (b browser) count(selector string) int {
	b.t.Helper()
	n, err := chromedp.Run(b.ctx, chromedp.Evaluate[int](fmt.Sprintf(`document.querySelectorAll(%q).length`, selector)))
	must(b.t, err)
	return n
}

func (b browser) await(selector string, words ...string) {
	b.t.Helper()
	eventually(b.t, func() string { return lacks(b.text(selector), words...) })
}

func (b browser) click(selector string) {
	b.t.Helper()
	at, err := chromedp.Run(b.ctx, chromedp.Evaluate[[2]float64](fmt.Sprintf(`{
		const e = document.querySelector(%q);
		e.scrollIntoView({block: "nearest"});
		const r = e.getBoundingClientRect();
		[r.x + r.width / 2, r.y + r.height / 2] }`, selector)))
	must(b.t, err)
	must(b.t, chromedp.Do(b.ctx, chromedp.MouseClickXY(at[0], at[1])))
}

func (b browser) screenshot(name string) {
	b.t.Helper()
	if *screenshots != "" {
		image, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
		must(b.t, err)
		must(b.t, os.WriteFile(filepath.Join(*screenshots, name+".png"), image, 0o600))
	}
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

func TestABrowserSeesAFrontierOfSCCAdvance(t *testing.T) {
	for _, processes := range []int{1, 2} {
		t.Run(fmt.Sprint(processes, " processes"), func(t *testing.T) {
			p := start(t, processes, keepChanging)
			b := open(t, p)
			b.await(".node .title", "Probe", "Feedback")
			if b.text(".cluster") == "" || b.count(".edge.feedback") == 0 {
				t.Error("there are no loops")
			}
			probe := fmt.Sprint("#n", stateOf(t, p, "").Dataflow.named("Probe"))
			epoch := func() (n int) {
				_, err := fmt.Sscanf(b.text(probe+" .frontier"), "(%d)", &n)
				must(t, err)
				return n
			}
			b.await(probe+" .frontier", "(")
			first, further := epoch(), 2
			if *screenshots != "" {
				further = 40
			}
			eventually(t, func() string { return lacks(fmt.Sprint(epoch() >= first+further), "true") })
			b.await("#facts", fmt.Sprint(2*processes, " workers in ", processes))
			b.await("#loops", "in epoch")
			b.screenshot(fmt.Sprint("scc-", processes))
		})
	}
}

func TestABrowserFindsTheCulpritInAStuckDataflow(t *testing.T) {
	p := start(t, 2, getStuck)
	b := open(t, p)
	b.await("#status", "Epoch 3 ")
	b.await(".node .title", "Probe")
	b.click(fmt.Sprint("#n", stateOf(t, p, "").Dataflow.named("Probe")))
	b.await("#selection", "Probe", "harness_test.go:")
	b.await("#causes", "Hoarder #1 holds a capability for (3), on worker 3")
	b.await(".node.route .title", "Hoarder|Map|Concat|Exchange|Probe")
	if culprit, edges := b.text(".node.culprit .title"), b.count(".edge.route"); culprit != "Hoarder" || edges != 4 {
		t.Errorf("it marks %q, and %d edges", culprit, edges)
	}
	b.screenshot("stuck")

	b.await(".node .title", hostileName)
	if b.await("#operators", hostileName); b.text("body:has(img)") != "" {
		t.Error("a name became markup")
	}
}

func TestABrowserStepsThroughAReplay(t *testing.T) {
	b := open(t, replayOf(t, simulate(t, 1, countDown(3))))
	b.await("#story", "The dataflow is built")
	for step := 1; !strings.Contains(b.text("#story"), "Round the loop: 1 record, now at (0, 2)"); step++ {
		b.click("#forward")
		b.await("#position", fmt.Sprint("step ", step, " of"))
	}
	b.await(".badge.message", "(0, 2)")
	b.screenshot("replay")
	b.click("#play")
	b.await("#status", "The dataflow is complete")
	b.click("#slider")
	b.await("#status", "Epoch 0")
}
