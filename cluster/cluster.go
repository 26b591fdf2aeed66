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
	"context"
	"flag"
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
func (p *Plan) Run(ctx context.Context, program Program) error {
	ctx = hosts.InCluster(ctx)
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

func (p *Plan) config(c communication.Cluster) timely.Config {
	config := timely.Config{Workers: p.workers, Transport: c}
	if config.Workers == 0 {
		config.Workers = max(1, runtime.GOMAXPROCS(0)/hosts.MostOnOne(c.Hosts))
	}
	return config
}
