package cluster

import (
	"errors"
	"flag"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/gyre-dataflow/gyre/communication"
	"github.com/gyre-dataflow/gyre/internal/hosts"
)

// Options says how to spread a program. The zero value is one process with a worker on each core,
// unless a launcher's environment says otherwise.
type Options struct {
	// Workers is the number in each process; 0 means one for each core of the process that has the fewest to itself.
	Workers int
	// Processes is their number; 0 leaves that to a launcher, or else to the host file.
	Processes int
	// Process is this one's index; nil leaves that to a launcher, or else starts them all on this machine.
	Process *int
	// Hostfile has a host:port on each line, line i for process i. The default is 127.0.0.1:2101+i, or
	// free ports if this process starts the others.
	Hostfile string
	// TLS is a directory for [communication.LoadCredentials].
	TLS string

	// These are as in a [communication.Cluster].
	Insecure, Compress          bool
	ConnectTimeout, PeerTimeout time.Duration
	Settings                    map[string]string

	// Hushed keeps back the standard error of the processes that this one starts. If one of them fails
	// before it connects, its first line there becomes part of the error.
	Hushed bool
}

// Declare adds flags that set o. The flags w, n and p are short for workers, processes and process,
// unless they are taken.
func (o *Options) Declare(flags *flag.FlagSet) {
	numberFlag(flags, "workers", "w", "run `N` workers in each process (default: the cores, shared among a host's processes)", 1, func(n int) { o.Workers = n })
	numberFlag(flags, "processes", "n", "run `N` processes; without -p, start them all on this machine", 1, func(n int) { o.Processes = n })
	numberFlag(flags, "process", "p", "be process `I`, from 0, of a cluster whose others get the same arguments", 0, func(i int) { o.Process = &i })
	flags.StringVar(&o.Hostfile, "hostfile", "", "read each process's host:port from `FILE` (default 127.0.0.1:2101+I)")
	flags.StringVar(&o.TLS, "tls", "", "use mutual TLS, with the credentials in `DIR`")
	flags.BoolVar(&o.Insecure, "insecure", false, "let anyone join without TLS, also from beyond loopback")
	flags.BoolVar(&o.Compress, "compress", false, "compress what is sent to other processes")
	durationFlag(flags, "connect-timeout", "wait for the other processes for `TIME`", communication.DefaultConnectTimeout, &o.ConnectTimeout)
	durationFlag(flags, "peer-timeout", "give up on a process that is silent for `TIME`", communication.DefaultPeerTimeout, &o.PeerTimeout)
}

func numberFlag(flags *flag.FlagSet, name, short, usage string, least int, set func(int)) {
	parse := func(text string) error {
		n, err := strconv.Atoi(text)
		if err != nil || n < least || n > hosts.MostWorkers {
			return fmt.Errorf("want a number from %d to %d", least, hosts.MostWorkers)
		}
		set(n)
		return nil
	}
	flags.Func(name, usage, parse)
	if flags.Lookup(short) == nil {
		flags.Func(short, "short for -"+name, parse)
	}
}

// durationFlag takes what [time.ParseDuration] does, days, and a bare number of seconds.
func durationFlag(flags *flag.FlagSet, name, usage string, byDefault time.Duration, d *time.Duration) {
	flags.Func(name, fmt.Sprintf("%s (default %v)", usage, byDefault), func(text string) (err error) {
		if days, ok := strings.CutSuffix(text, "d"); ok {
			*d, err = time.ParseDuration(days + "h")
			*d = 24 * min(*d, math.MaxInt64/24)
		} else if *d, err = time.ParseDuration(text); err != nil {
			*d, err = time.ParseDuration(text + "s")
		}
		if err != nil || *d <= 0 {
			return errors.New("want a positive duration, such as 90s or 15m")
		}
		return nil
	})
}

// Plan works out this process's part, from the options and the environment. It reads the host file and
// the credentials, but starts nothing.
func (o Options) Plan() (*Plan, error) { return o.plan(environment) }

func (o Options) plan(getenv func(string) string) (*Plan, error) {
	p := &Plan{workers: o.Workers, hushed: o.Hushed, cluster: communication.Cluster{
		Settings: o.Settings, Insecure: o.Insecure, Compress: o.Compress, ConnectTimeout: o.ConnectTimeout, PeerTimeout: o.PeerTimeout,
	}}
	if err := p.place(o, getenv); err != nil {
		return nil, err
	}
	if o.Workers < 0 || o.Workers*len(p.cluster.Hosts) > hosts.MostWorkers {
		return nil, fmt.Errorf("a cluster can have from 1 to %d workers in all", hosts.MostWorkers)
	}
	if o.TLS != "" {
		credentials, err := communication.LoadCredentials(o.TLS)
		if err != nil {
			return nil, err
		}
		p.cluster.TLS = credentials
	}
	return p, p.cluster.Check()
}
