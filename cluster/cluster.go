// Package cluster runs a program on any number of workers and processes, as its command line says.
//
//	func main() {
//		err := cluster.Run(context.Background(), func(ctx context.Context, config timely.Config) error {
//			return differential.Run(ctx, config, build, program)
//		})
//		if err != nil {
//			log.Fatal(err)
//		}
//	}
//
// With -n 3 that program starts two more copies of itself. With -p and -hostfile, or under mpirun, srun
// or a Kubernetes indexed job, it joins copies that were started elsewhere. See docs/cluster.md.
package cluster

import (
	"cmp"
	"context"
	"flag"
	"os"
	"runtime"
	"strings"

	"github.com/gyre-dataflow/gyre/communication"
	"github.com/gyre-dataflow/gyre/internal/hosts"
	"github.com/gyre-dataflow/gyre/timely"
)

// Program is what each process runs. All must make the same calls of [timely.Run], or of anything built
// on it, one at a time and with the given config. It may add to that, but a run with no Transport fails.
type Program func(context.Context, timely.Config) error

// Run adds the flags of [Options] to [flag.CommandLine], parses the command line, and calls program
// as [Plan.Run] does. All processes must agree on the program's own flags and arguments.
func Run(ctx context.Context, program Program) error {
	options := Options{Settings: map[string]string{}}
	var own []*flag.Flag
	flag.VisitAll(func(f *flag.Flag) { own = append(own, f) })
	options.Declare(flag.CommandLine)
	flag.Parse()
	for _, f := range own {
		options.Settings["-"+f.Name] = f.Value.String()
	}
	options.Settings["arguments"] = strings.Join(flag.Args(), " ")
	plan, err := options.Plan()
	if err != nil {
		return err
	}
	return plan.Run(ctx, program)
}

// Plan is this process's part in a cluster.
type Plan struct {
	cluster communication.Cluster
	workers int
	parent  int // the id of the process that started this one as part of its cluster, or 0
	// launches says that this is process 0, and is to start the others.
	launches bool
	// freePorts has a launcher choose its own in place of the hosts'.
	freePorts, hushed bool
}

// Process returns this process's index. Process 0 has worker 0.
func (p *Plan) Process() int { return p.cluster.Process }

// Run calls program. If the other processes are for this one to start, it first runs its own executable
// again for each, with the same arguments and no standard input, and does not return until they have ended.
// Meanwhile each of them, and this one, has its share of the cores for GOMAXPROCS, unless the environment sets that.
func (p *Plan) Run(ctx context.Context, program Program) error {
	ctx = hosts.InCluster(ctx)
	if p.dividesCores() {
		all := runtime.GOMAXPROCS(0)
		runtime.GOMAXPROCS(max(1, all/len(p.cluster.Hosts)))
		defer runtime.GOMAXPROCS(all)
	}
	if p.launches {
		return p.launch(ctx, program)
	}
	if p.parent != 0 {
		var stop func()
		ctx, stop = whileChildOf(ctx, p.parent)
		defer stop()
	}
	return program(ctx, p.config(p.cluster))
}

// config leaves it to the processes to find out which of them share cores, unless Run has divided those.
func (p *Plan) config(c communication.Cluster) timely.Config {
	c.ShareCores = p.workers == 0 && !p.dividesCores()
	most := min(runtime.GOMAXPROCS(0), hosts.MostWorkers/len(c.Hosts))
	return timely.Config{Workers: cmp.Or(p.workers, most), Transport: c}
}

// dividesCores reports whether Run lowers GOMAXPROCS, so that the garbage collectors and idle threads of processes
// that were started together do not take each other's cores. A value from the environment is already for one process.
func (p *Plan) dividesCores() bool {
	return (p.launches || p.parent != 0) && os.Getenv("GOMAXPROCS") == ""
}
