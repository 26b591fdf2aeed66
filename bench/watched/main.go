// Command watched measures how much an open dashboard slows a workload.
//
//	go run ./bench/watched [-run bfs-batch] [-repeat 7] [-scale 1] [-cpuprofile FILE]
//
// It is apart from the other benchmarks because linking the dashboard adds to a process's memory.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/gyre-dataflow/gyre/bench/internal/stats"
	"github.com/gyre-dataflow/gyre/bench/internal/workload"
	"github.com/gyre-dataflow/gyre/timely/dashboard"
	"github.com/gyre-dataflow/gyre/timely/eventlog"
)

func main() {
	name, repeat, scale := flag.String("run", "bfs-batch", "the workload"), flag.Uint("repeat", 7, "pairs of runs"), flag.Float64("scale", 1, "multiplies the sizes")
	profile := flag.String("cpuprofile", "", "write a profile of the last watched run to `file`")
	flag.Parse()
	if err := compare(os.Stdout, *name, max(1, *repeat), *scale, *profile); err != nil {
		log.Fatal(err)
	}
}

func compare(out io.Writer, name string, repeat uint, scale float64, profile string) (err error) {
	dir, err := os.MkdirTemp("", "gyre-bench-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	task := workload.Task{Job: workload.Job{Workload: name, Engine: workload.Gyre, Processes: 1}, Input: filepath.Join(dir, "input")}
	if task.Size, err = (workload.Order{Workload: name, Scale: scale, Path: task.Input}).Fill(); err != nil {
		return err
	}
	for task.Workers = 1; task.Workers <= 2 && err == nil; task.Workers++ {
		var seconds [2][]float64    // without and with
		var best [2][]time.Duration // of each round
		for i := range 2 * repeat {
			watched := (i + 1) / 2 % 2 // They take turns to go first.
			task.CPUProfile = [...]string{"", profile}[watched]
			outcome, err := measure(task, watched == 1)
			if err != nil {
				return err
			}
			seconds[watched] = append(seconds[watched], outcome.Seconds)
			best[watched] = lesser(best[watched], outcome.Rounds)
		}
		ratios := stats.PairedRatios(seconds[1], seconds[0])
		_, err = fmt.Fprintf(out, "%s, workers=%d: %.2f s unwatched; watched it takes %.3f [%.3f, %.3f] times as long, and %.3f by each round's best\n",
			name, task.Workers, stats.Median(seconds[0]), stats.Median(ratios), slices.Min(ratios), slices.Max(ratios), sum(best[1])/sum(best[0]))
	}
	return err
}

// lesser keeps each round's least time. The rounds are the same work in every run, so that leaves out most of a machine's noise.
func lesser(best, rounds []time.Duration) []time.Duration {
	for i := range best {
		rounds[i] = min(rounds[i], best[i])
	}
	return rounds
}

func sum(rounds []time.Duration) (seconds float64) {
	for _, round := range rounds {
		seconds += round.Seconds()
	}
	return seconds
}

// measure gives the dashboard no core of its own.
func measure(task workload.Task, watched bool) (workload.Outcome, error) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(task.Workers))
	debug.FreeOSMemory()
	if !watched {
		return task.Run()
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
	task.Listeners = []eventlog.Listener{page}
	outcome, err := task.Run()
	stop()
	polling.Wait()
	return outcome, errors.Join(err, pollErr, server.Close())
}

// poll asks as often as the page does with an operator selected, and scrapes the metrics too.
func poll(ctx context.Context, url string) error {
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
		case <-time.After(500 * time.Millisecond):
		}
	}
}
