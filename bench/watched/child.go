package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"runtime"
	"sync"
	"time"

	"github.com/gyre-dataflow/gyre/bench/internal/workload"
	"github.com/gyre-dataflow/gyre/timely/dashboard"
	"github.com/gyre-dataflow/gyre/timely/eventlog"
)

const errandVariable = "GYRE_WATCHED_ERRAND"

// An errand is what a copy of this program is asked to measure.
type errand struct {
	Task    workload.Task
	Watched bool
}

// serveAsChild does this process's errand and exits, if it has one.
func serveAsChild() {
	text, isChild := os.LookupEnv(errandVariable)
	if !isChild {
		return
	}
	var e errand
	if err := json.Unmarshal([]byte(text), &e); err != nil {
		log.Fatal(err)
	}
	outcome, err := e.measure()
	if err := errors.Join(err, json.NewEncoder(os.Stdout).Encode(outcome)); err != nil {
		log.Fatal(err)
	}
	os.Exit(0)
}

// measure gives the dashboard no core of its own.
func (e errand) measure() (workload.Outcome, error) {
	runtime.GOMAXPROCS(e.Task.Workers)
	if !e.Watched {
		return e.Task.Run()
	}
	page := dashboard.New()
	server, err := page.Serve("0")
	if err != nil {
		return workload.Outcome{}, err
	}
	ctx, stop := context.WithCancel(context.Background())
	var polling sync.WaitGroup
	var pollErr error
	polling.Go(func() { pollErr = poll(ctx, server.URL) })
	e.Task.Listeners = []eventlog.Listener{page}
	outcome, err := e.Task.Run()
	stop()
	polling.Wait()
	return outcome, errors.Join(err, pollErr, server.Close())
}

// poll asks as often as the page does with an operator selected, and scrapes the metrics too.
func poll(ctx context.Context, url string) error {
	const interval = 2 * 500 * time.Millisecond // The process has half of the time.
	for {
		for _, path := range []string{"state?operator=1", "graph.svg", "metrics"} {
			response, err := http.Get(url + path)
			if err != nil {
				return err
			}
			if _, err := io.Copy(io.Discard, response.Body); errors.Join(err, response.Body.Close()) != nil {
				return fmt.Errorf("%s could not be read", path)
			}
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(interval):
		}
	}
}
