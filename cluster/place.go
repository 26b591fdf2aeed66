package cluster

import (
	"cmp"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"

	"github.com/gyre-dataflow/gyre/internal/hosts"
)

// What process 0 tells those that it starts.
const (
	processVariable = "GYRE_LAUNCHED_PROCESS"
	hostsVariable   = "GYRE_LAUNCHED_HOSTS"
	parentVariable  = "GYRE_LAUNCHED_BY"
	secretVariable  = "GYRE_LAUNCHED_SECRET"
)

// inherited takes those variables out of the environment, so that no program that this one starts sees them.
var inherited = sync.OnceValue(func() map[string]string {
	values := map[string]string{}
	for _, name := range []string{processVariable, hostsVariable, parentVariable, secretVariable} {
		values[name] = os.Getenv(name)
		_ = os.Unsetenv(name) // The name is valid.
	}
	return values
})

func environment(name string) string { return cmp.Or(inherited()[name], os.Getenv(name)) }

// place settles the hosts, and which of them this process is.
func (p *Plan) place(o Options, getenv func(string) string) (err error) {
	if hosts := getenv(hostsVariable); hosts != "" {
		p.cluster.Hosts = strings.Split(hosts, ",")
		p.cluster.Secret = getenv(secretVariable)
		p.parent, _ = strconv.Atoi(getenv(parentVariable))
		p.cluster.Process, err = variable(getenv, processVariable)
		return err
	}
	var listed []string
	if o.Hostfile != "" {
		listed, err = hosts.ReadFile(o.Hostfile)
		if err != nil {
			return err
		}
	}
	if o.Process == nil && o.Processes != 1 {
		if err := o.askLauncher(getenv); err != nil {
			return err
		}
	}
	n := cmp.Or(o.Processes, len(listed), 1)
	switch {
	case n < 0 || n > hosts.MostWorkers:
		return fmt.Errorf("cannot run %d processes", n)
	case listed != nil && len(listed) < n:
		return fmt.Errorf("%s lists %d hosts, but there are %d processes", o.Hostfile, len(listed), n)
	case o.Process != nil:
		p.cluster.Process = *o.Process
	case n > 1:
		p.launches, p.freePorts = true, listed == nil
	}
	if listed == nil {
		listed = defaultHosts(n)
	}
	p.cluster.Hosts = listed[:n]
	return nil
}

// askLauncher fills in what the environment of a launcher says.
func (o *Options) askLauncher(getenv func(string) string) error {
	index, count := launcherVariables(getenv)
	if index == "" || count == "" && o.Processes == 0 && o.Hostfile == "" {
		return nil
	}
	process, err := variable(getenv, index)
	if err != nil || count == "" {
		o.Process = &process
		return err
	}
	n, err := variable(getenv, count)
	switch {
	case err != nil || n == 1: // A lone task is free to start processes of its own.
		return err
	case o.Processes != 0 && o.Processes != n:
		return fmt.Errorf("-n is %d, but %s is %d", o.Processes, count, n)
	}
	o.Process, o.Processes = &process, n
	return nil
}

// launcherVariables returns the names of those that hold the index and the count, if any.
func launcherVariables(getenv func(string) string) (index, count string) {
	has := func(name string) bool { return getenv(name) != "" }
	switch {
	case has("OMPI_COMM_WORLD_RANK"): // First, since mpirun may itself run under Slurm.
		return "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"
	case has("PMI_RANK") && has("PMI_SIZE"): // MPICH and its kin. Under Slurm, the step's tasks are their proxies.
		return "PMI_RANK", "PMI_SIZE"
	case has("SLURM_PROCID") && has("SLURM_STEP_NUM_TASKS"):
		return "SLURM_PROCID", "SLURM_STEP_NUM_TASKS"
	case has("SLURM_JOB_ID") && !has("SLURM_STEP_ID"): // A batch script has the job's count, but runs only once.
		return "", ""
	case has("SLURM_PROCID") && has("SLURM_NTASKS"):
		return "SLURM_PROCID", "SLURM_NTASKS"
	case has("JOB_COMPLETION_INDEX"): // Kubernetes gives no count.
		return "JOB_COMPLETION_INDEX", ""
	}
	return "", ""
}

func variable(getenv func(string) string, name string) (int, error) {
	n, err := strconv.Atoi(getenv(name))
	if err != nil || n < 0 {
		return 0, fmt.Errorf("%s is %q, not a number", name, getenv(name))
	}
	return n, nil
}
