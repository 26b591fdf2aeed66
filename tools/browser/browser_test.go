//go:build full

package browser

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/gyre-dataflow/gyre/timely/dashboard"
)

var screenshots = flag.String("screenshots", "", "save what the browser shows in this `directory`")

// A browser is headless Chromium, which can reach only loopback.
type browser struct {
	t   *testing.T
	ctx context.Context
}

// open fails the test if the page throws an exception, or asks for anything from elsewhere.
func open(t *testing.T, p *dashboard.Page) browser {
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
	must(t, chromedp.Do(ctx, chromedp.EmulateViewport(1360, 1300), chromedp.Navigate(server.URL)))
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

// node returns a selector for the last operator with a name that is drawn.
func (b browser) node(name string) string {
	b.t.Helper()
	id, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](fmt.Sprintf(`[...document.querySelectorAll(".node .title")].findLast(e => e.textContent === %q).closest(".node").id`, name)))
	must(b.t, err)
	return "#" + id
}

// eventually fails if a condition is false for half a minute.
func (b browser) eventually(what string, holds func() bool) {
	b.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.t.Fatalf("waited in vain for %s; the page says %s", what, b.text("body"))
		}
	}
}

func (b browser) await(selector string, words ...string) {
	b.t.Helper()
	for _, word := range words {
		b.eventually(word+" in "+selector, func() bool { return strings.Contains(b.text(selector), word) })
	}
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

func TestABrowserSeesAFrontierOfSCCAdvance(t *testing.T) {
	for _, processes := range []int{1, 2} {
		t.Run(fmt.Sprint(processes, " processes"), func(t *testing.T) {
			b := open(t, start(t, processes, keepChanging))
			b.await(".node .title", "Probe", "Feedback")
			if b.text(".cluster") == "" || b.count(".edge.feedback") == 0 {
				t.Error("there are no loops")
			}
			probe := b.node("Probe")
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
			b.eventually("a later epoch", func() bool { return epoch() >= first+further })
			b.await("#facts", fmt.Sprint(2*processes, " workers in ", processes))
			b.await("#loops", "in epoch")
			b.screenshot(fmt.Sprint("scc-", processes))
		})
	}
}

func TestABrowserFindsTheCulpritInAStuckDataflow(t *testing.T) {
	b := open(t, start(t, 2, getStuck))
	b.await("#status", "Epoch 3 ")
	b.await(".node .title", "Probe")
	b.click(b.node("Probe"))
	b.await("#selection", "Probe", "programs_test.go:")
	b.await("#causes", "Hoarder #1 holds a capability for (3), on worker 3")
	b.await(".node.route .title", "Hoarder|Map|Concat|Exchange|Probe")
	if culprit, edges := b.text(".node.culprit .title"), b.count(".edge.route"); culprit != "Hoarder" || edges != 4 {
		t.Errorf("it marks %q, and %d edges", culprit, edges)
	}
	b.screenshot("stuck")

	b.await(".node .title", hostileName)
	b.await("#operators", hostileName)
	if b.text("body:has(img)") != "" {
		t.Error("a name became markup")
	}
}

func TestABrowserStepsThroughAReplay(t *testing.T) {
	b := open(t, replayOf(t, countDown))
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
