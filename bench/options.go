package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gyre-dataflow/gyre/bench/internal/workload"
)

const (
	peerSuite  = "peer"  // the workloads of the headline
	extraSuite = "extra" // the others
	allSuites  = "all"

	quickScale   = 0.005
	mostDisorder = 24 * 3600 * 1000
)

// options is a validated command line.
type options struct {
	pattern  *regexp.Regexp
	suite    string
	engines  []workload.Engine
	workers  []int
	scale    float64
	repeat   int
	disorder int
	quick    bool
	release  string
	graph    string

	hostfile string
	process  int
	insecure bool

	jsonPath, out, from     string
	cpuProfile, heapProfile string
	// command is the flags that were given, but for those that say where results go.
	command string
}

// parseOptions returns flag.ErrHelp, having printed the usage, if args ask for it.
func parseOptions(args []string) (options, error) {
	o := options{pattern: regexp.MustCompile(""), engines: workload.Engines(), workers: []int{1, 2}}
	flags := o.flagSet()
	flags.SetOutput(io.Discard) // The caller prints errors.
	err := flags.Parse(args)
	if errors.Is(err, flag.ErrHelp) {
		flags.SetOutput(os.Stderr)
		flags.Usage()
	}
	if err != nil {
		return options{}, err
	}
	if flags.NArg() > 0 {
		return options{}, fmt.Errorf("unexpected argument %q; choose workloads with -run", flags.Arg(0))
	}
	given := map[string]bool{}
	flags.Visit(func(f *flag.Flag) { given[f.Name] = true })
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if o.from != "" && name != "from" && name != "out" {
			return options{}, fmt.Errorf("-from measures nothing, so it takes -out but not -%s", name)
		}
	}
	if o.quick {
		if given["scale"] || given["graph"] {
			return options{}, errors.New("-quick has its own inputs, so it takes neither -scale nor -graph")
		}
		o.scale = quickScale
		if !given["repeat"] {
			o.repeat = 1
		}
	}
	o.command = strings.TrimSpace(resultFlags.ReplaceAllString(" "+strings.Join(args, " "), ""))
	return o, o.validate()
}

var resultFlags = regexp.MustCompile(` --?(json|out|cpuprofile|memprofile)[ =]\S+`)

func (o *options) flagSet() *flag.FlagSet {
	flags := flag.NewFlagSet("bench", flag.ContinueOnError)
	flags.Func("run", "run only the workloads that match `regexp`", func(s string) (err error) {
		o.pattern, err = regexp.Compile(s)
		return err
	})
	flags.Func("engines", "`list` of engines (default gyre,release,rust,plain)", func(s string) (err error) {
		o.engines, err = parseList(s, workload.ParseEngine)
		return err
	})
	flags.Func("workers", "`list` of worker counts, which with -hostfile are for each host (default 1,2)", func(s string) (err error) {
		o.workers, err = parseList(s, parseWorkerCount)
		return err
	})
	flags.StringVar(&o.suite, "suite", peerSuite, "peer: the workloads of the headline; extra: the others; or all")
	flags.Float64Var(&o.scale, "scale", 1, "multiply input sizes and numbers of updates by `factor`")
	flags.IntVar(&o.disorder, "disorder", workload.DefaultDisorder, "let Nexmark's events arrive up to `ms` milliseconds out of order")
	flags.IntVar(&o.repeat, "repeat", 5, "measure everything `n` times")
	flags.BoolVar(&o.quick, "quick", false, "run once on small inputs, and compare with known checksums")
	flags.StringVar(&o.release, "release", "", "also measure Gyre as it was at `commit`")
	flags.StringVar(&o.graph, "graph", "", "run the workloads that suit any graph on the one in `file`")
	flags.StringVar(&o.hostfile, "hostfile", "", "spread each job over the host:port lines of `file`; run this command on each")
	flags.IntVar(&o.process, "process", 0, "this machine's `index` in the host file")
	flags.BoolVar(&o.insecure, "insecure", false, "allow hosts beyond loopback, although the benchmarks use no TLS")
	flags.StringVar(&o.jsonPath, "json", "", "write the records to `file`, one object a line")
	flags.StringVar(&o.out, "out", "", "write a Markdown page, its charts and the records in `directory`")
	flags.StringVar(&o.from, "from", "", "measure nothing, and report the records in `file`")
	flags.StringVar(&o.cpuProfile, "cpuprofile", "", "write a CPU profile of the timed part of Gyre's last repeat to `file`")
	flags.StringVar(&o.heapProfile, "memprofile", "", "write a heap profile at the end of that part to `file`")
	return flags
}

func (o *options) validate() error {
	switch {
	case !slices.Contains([]string{peerSuite, extraSuite, allSuites}, o.suite):
		return fmt.Errorf("-suite is %q, want %s, %s or %s", o.suite, peerSuite, extraSuite, allSuites)
	case o.scale <= 0 || math.IsNaN(o.scale):
		return fmt.Errorf("-scale is %v, want a positive number", o.scale)
	case o.disorder < 0 || o.disorder > mostDisorder:
		return fmt.Errorf("-disorder is %d, want 0 to %d", o.disorder, mostDisorder)
	case o.repeat < 1:
		return fmt.Errorf("-repeat is %d, want at least 1", o.repeat)
	case o.process != 0 && o.hostfile == "":
		return errors.New("-process needs -hostfile")
	case len(o.workloads()) == 0 && o.graph != "":
		return fmt.Errorf("no workload of suite %s matches %q and takes a -graph", o.suite, o.pattern)
	case len(o.workloads()) == 0:
		return fmt.Errorf("no workload of suite %s matches %q; -suite all has them all", o.suite, o.pattern)
	case o.cpuProfile+o.heapProfile != "" && !o.hasOneGyreJob():
		return errors.New("a profile needs the gyre engine, one workload (-run) and one worker count (-workers)")
	}
	return nil
}

func (o *options) hasOneGyreJob() bool {
	return slices.Contains(o.engines, workload.Gyre) && len(o.workloads()) == 1 && len(o.workers) == 1
}

// workloads returns those that the flags select. With a host file every workload uses TCP, so its twins for that are left out.
func (o *options) workloads() []workload.Workload {
	return slices.DeleteFunc(workload.All(), func(w workload.Workload) bool {
		inSuite := o.suite == allSuites || w.Extra == (o.suite == extraSuite)
		return !inSuite || !o.pattern.MatchString(w.Name) || o.graph != "" && !w.AnyGraph || o.hostfile != "" && w.TCP
	})
}

// parseList parses a comma-separated list without duplicates.
func parseList[T comparable](list string, parse func(string) (T, error)) ([]T, error) {
	var items []T
	for field := range strings.SplitSeq(list, ",") {
		item, err := parse(field)
		if err != nil {
			return nil, err
		}
		if slices.Contains(items, item) {
			return nil, fmt.Errorf("%s is listed twice", field)
		}
		items = append(items, item)
	}
	return items, nil
}

func parseWorkerCount(s string) (int, error) {
	n, err := strconv.Atoi(s)
	if err != nil || n < 1 {
		return 0, fmt.Errorf("%q is not a positive integer", s)
	}
	return n, nil
}
