package cluster

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/gyre-dataflow/gyre/internal/hosts"
	"github.com/gyre-dataflow/gyre/timely"
)

// planOf describes what some arguments and an environment come to. Planning opens no socket.
func planOf(args, environment string) string {
	var o Options
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	o.Declare(flags)
	if err := flags.Parse(strings.Fields(args)); err != nil {
		return err.Error()
	}
	p, err := o.plan(func(name string) string {
		_, rest, _ := strings.Cut(" "+environment, " "+name+"=")
		value, _, _ := strings.Cut(rest, " ")
		return value
	})
	switch {
	case err != nil:
		return err.Error()
	case p.freePorts:
		return fmt.Sprint("starts ", len(p.cluster.Hosts))
	case p.launches:
		return fmt.Sprint("starts ", p.cluster.Hosts)
	}
	return fmt.Sprint(p.Process(), " of ", p.cluster.Hosts)
}

func TestPlans(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"hosts": "\uFEFF# three\r\nlocalhost:1\r\n\r\n [::1]:2 # second\rlocalhost:3", "far": "a.invalid:1\nb.invalid:1\n",
		"bare": "localhost:1\nlocalhost slots=2\n", "twice": "localhost:1\nlocalhost:1\n", "empty": "# none\n", "port": "localhost:65536\n",
	} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	const (
		alone, two, listed = "0 of [127.0.0.1:2101]", " of [127.0.0.1:2101 127.0.0.1:2102]", " of [localhost:1 [::1]:2 localhost:3]"
		mpi                = "OMPI_COMM_WORLD_RANK=1 OMPI_COMM_WORLD_SIZE=2"
		batchScript        = "SLURM_JOB_ID=7 SLURM_PROCID=0 SLURM_NTASKS=4"
	)
	for _, c := range []struct{ args, environment, want string }{
		{"", "", alone},
		{"-n 3", "", "starts 3"},
		{"-processes 2 -process 0", "", "0" + two},
		{"-hostfile hosts -p 2", "", "2" + listed},
		{"-hostfile hosts -n 2", "", "starts [localhost:1 [::1]:2]"},
		{"-hostfile far -p 1 -insecure", "", "1 of [a.invalid:1 b.invalid:1]"},
		{"-n 2", processVariable + "=1 " + hostsVariable + "=localhost:5,localhost:6", "1 of [localhost:5 localhost:6]"},

		{"", mpi, "1" + two},
		{"-n 1", mpi, alone},
		{"-n 2 -p 0", mpi, "0" + two},
		{"", mpi + " SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=9", "1" + two},
		{"-n 3", "OMPI_COMM_WORLD_RANK=0 OMPI_COMM_WORLD_SIZE=1", "starts 3"},
		{"", "PMI_RANK=1 PMI_SIZE=2", "1" + two},
		{"", "PMI_RANK=1 PMI_SIZE=2 SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=1", "1" + two},
		{"", batchScript, alone},
		{"", "SLURM_JOB_ID=7 SLURM_STEP_ID=0 SLURM_PROCID=1 SLURM_NTASKS=4 SLURM_STEP_NUM_TASKS=2", "1" + two},
		{"", "SLURM_PROCID=1 SLURM_NTASKS=2", "1" + two},
		{"-hostfile hosts", "JOB_COMPLETION_INDEX=2", "2" + listed},
		{"-n 2", "JOB_COMPLETION_INDEX=1", "1" + two},
		{"", "JOB_COMPLETION_INDEX=5", alone},

		{"-n 3", mpi, "-n is 3, but OMPI_COMM_WORLD_SIZE is 2"},
		{"", "OMPI_COMM_WORLD_RANK=1", `OMPI_COMM_WORLD_SIZE is "", not a number`},
		{"-p 1", "", "there is no process 1 in a cluster of 1"},
		{"-n 0", "", `invalid value "0" for flag -n: want a number from 1 to 1024`},
		{"-connect-timeout 0", "", `invalid value "0" for flag -connect-timeout: want a positive duration, such as 90s or 15m`},
		{"-n 100 -w 100", "", "a cluster can have from 1 to 1024 workers in all"},
		{"-hostfile far -p 0", "", "a.invalid:1 is beyond loopback, so the cluster needs credentials (--tls), or else --insecure"},
		{"-hostfile hosts -n 4", "", "hosts lists 3 hosts, but there are 4 processes"},
		{"-hostfile bare", "", `bare:2: "localhost slots=2" is not host:port, such as 10.0.0.7:2101`},
		{"-hostfile port", "", `port:1: "localhost:65536" is not host:port, such as 10.0.0.7:2101`},
		{"-hostfile twice", "", "twice:2: localhost:1 is listed twice; each process needs its own port"},
		{"-hostfile empty", "", "empty lists no host"},
	} {
		if got := planOf(c.args, c.environment); got != c.want {
			t.Errorf("%s with %q:\ngot  %s\nwant %s", c.args, c.environment, got, c.want)
		}
	}
}

func TestDurations(t *testing.T) {
	for text, want := range map[string]time.Duration{"5": 5 * time.Second, "1.5d": 36 * time.Hour, "250ms": time.Second / 4} {
		var o Options
		var flags flag.FlagSet
		flags.Bool("n", false, "the program's own")
		o.Declare(&flags)
		if err := flags.Parse([]string{"-n", "-connect-timeout", text}); err != nil || o.ConnectTimeout != want {
			t.Errorf("%s: got %v, %v", text, o.ConnectTimeout, err)
		}
	}
}

func TestAChildEndsOnceItHasAnotherParent(t *testing.T) {
	ctx, stop := whileChildOf(t.Context(), os.Getppid()+1)
	defer stop()
	if <-ctx.Done(); context.Cause(ctx).Error() != "process 0 has gone" {
		t.Errorf("got %v", context.Cause(ctx))
	}
}

func TestProcessesThatAreStartedTogetherDivideTheCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(8))
	for _, c := range []struct {
		processes int
		variable  string
		want      int
	}{{2, "", 4}, {3, "", 2}, {9, "", 1}, {2, "8", 8}} {
		t.Setenv("GOMAXPROCS", c.variable)
		child := Plan{parent: os.Getppid()}
		child.cluster.Hosts = defaultHosts(c.processes)
		err := child.Run(t.Context(), func(_ context.Context, config timely.Config) error {
			if got := runtime.GOMAXPROCS(0); got != c.want || config.Workers != c.want {
				t.Errorf("%+v: GOMAXPROCS is %d, and there are %d workers", c, got, config.Workers)
			}
			return nil
		})
		if got := runtime.GOMAXPROCS(0); err != nil || got != 8 {
			t.Errorf("%+v: GOMAXPROCS is left at %d: %v", c, got, err)
		}
	}
}

func TestTheDefaultWorkersOfALargeClusterAreWithinItsLimit(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(8))
	var p Plan
	for i := range hosts.MostWorkers / 2 {
		p.cluster.Hosts = append(p.cluster.Hosts, fmt.Sprintf("host%d.invalid:1", i))
	}
	if got := p.config(p.cluster).Workers; got != 2 {
		t.Errorf("each of %d processes may have %d workers", len(p.cluster.Hosts), got)
	}
}
