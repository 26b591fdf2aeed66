// Package dashboard shows a dataflow in a browser: its frontiers and what holds them back, its loops, and where time and memory go.
// It is one line in any program:
//
//	config.Listeners = append(config.Listeners, dashboard.At(":8080", nil))
//
// The same address serves /metrics for Prometheus, and /debug/pprof/. A [Page] is the handler, for a server of your own, and
// [Replay] makes one of a recording. See docs/dashboard.md.
package dashboard

import (
	"embed"
	"encoding/json"
	"io/fs"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/gyre-dataflow/gyre/timely/eventlog"
)

//go:embed assets
var assets embed.FS

// Page is an [http.Handler] that shows the run to which it is listening, or the last. It changes nothing, and loads nothing from elsewhere.
// Its links are relative, so it can be served under a prefix that ends in a slash.
type Page struct {
	routes http.ServeMux

	mu    sync.Mutex
	model *model
	// closed is when the run ended, or 0.
	closed int64
	replay *replay // nil if it is live
	// runs counts those that it has listened to.
	runs int
}

// New returns a page for [timely.Config.Listeners].
func New() *Page {
	p := new(Page)
	p.model, _ = newModel(eventlog.Run{Workers: 1, Processes: 1}) // That shape is valid.
	files, _ := fs.Sub(assets, "assets")                          // So is that name.
	p.routes.Handle("GET /", http.FileServerFS(files))
	p.routes.HandleFunc("GET /state", p.serveState)
	p.routes.HandleFunc("GET /graph.svg", p.serveGraph)
	p.routes.Handle("GET /metrics", metricsHandler(p))
	p.routes.HandleFunc("GET /debug/pprof/{name...}", serveProfile)
	return p
}

// Detailed implements [eventlog.Listener].
func (*Page) Detailed() bool { return false }

// Open implements [eventlog.Listener].
func (p *Page) Open(run eventlog.Run) error {
	m, err := newModel(run)
	if err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.model, p.closed, p.replay, p.runs = m, 0, nil, p.runs+1
	return nil
}

// Hear implements [eventlog.Listener].
func (p *Page) Hear(records []eventlog.Record) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, r := range records {
		if err := p.model.apply(r); err != nil {
			return err
		}
	}
	return nil
}

// Close implements [eventlog.Listener]. The page goes on showing how the run ended.
func (p *Page) Close() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = time.Now().UnixNano()
	return nil
}

func (p *Page) now() int64 {
	switch {
	case p.replay != nil:
		return p.model.latest
	case p.closed > 0:
		return p.closed
	}
	return time.Now().UnixNano()
}

func (p *Page) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Security-Policy", "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'self'")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	p.routes.ServeHTTP(w, r)
}

// number returns a parameter of a request, or -1.
func number(r *http.Request, name string) int {
	if n, err := strconv.Atoi(r.URL.Query().Get(name)); err == nil {
		return n
	}
	return -1
}

func (p *Page) serveState(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(p.view(r)) // Only a client that has gone can fail it.
}

func (p *Page) view(r *http.Request) view {
	p.mu.Lock()
	defer p.mu.Unlock()
	step := p.seek(r)
	v := p.model.view(choice{number(r, "dataflow"), number(r, "operator")}, p.now())
	v.Step, v.Serial = step, p.runs
	return v
}

// seek moves a replay to the step of a request.
func (p *Page) seek(r *http.Request) *stepView {
	if p.replay == nil {
		return nil
	}
	step := p.replay.seek(number(r, "step"))
	p.model = p.replay.model
	return step
}

func (p *Page) chosen(r *http.Request) *dataflow {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.seek(r)
	return p.model.chosen(number(r, "dataflow"))
}

func (p *Page) serveGraph(w http.ResponseWriter, r *http.Request) {
	d := p.chosen(r)
	if d == nil {
		http.Error(w, "no dataflow has been built yet", http.StatusNotFound)
		return
	}
	draw := d.drawCompact
	if number(r, "all") == 1 {
		draw = d.drawAll
	}
	w.Header().Set("Content-Type", "image/svg+xml")
	_, _ = w.Write(draw()) // Only a client that has gone can fail it.
}
