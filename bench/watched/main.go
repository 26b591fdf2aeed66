// Command watched measures how much an open dashboard slows a workload.
//
//	go run ./bench/watched [-run bfs-batch] [-repeat 5] [-scale 1] [-cpuprofile FILE]
//
// It is apart from the other benchmarks because linking the dashboard adds to a process's memory.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"slices"

	"github.com/gyre-dataflow/gyre/bench/internal/stats"
	"github.com/gyre-dataflow/gyre/bench/internal/workload"
)

func main() {
	serveAsChild()
	name, repeat, scale := flag.String("run", "bfs-batch", "the workload"), flag.Uint("repeat", 5, "pairs of runs"), flag.Float64("scale", 1, "multiplies the sizes")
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
		profiled := task
		profiled.CPUProfile = profile
		var without, with []float64
		for range repeat {
			times, err := takeTurns(errand{Task: task}, errand{Task: profiled, Watched: true})
			if err != nil {
				return err
			}
			without, with = append(without, times[0].Seconds()), append(with, times[1].Seconds())
		}
		ratios := stats.PairedRatios(with, without)
		_, err = fmt.Fprintf(out, "%s, workers=%d: %.2f s unwatched; watched it takes %.3f [%.3f, %.3f] times as long\n",
			name, task.Workers, stats.Median(without), stats.Median(ratios), slices.Min(ratios), slices.Max(ratios))
	}
	return err
}
