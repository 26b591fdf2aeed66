package communication

import (
	"os"
	"runtime"
	"strings"
)

// cores is what a process tells the others about the processors that it may use.
type cores struct {
	// Pool names the machine, and the processors to which the process is bound. Launchers bind two
	// processes either to the same processors or to disjoint ones, so those of a pool are the ones that compete.
	Pool string `json:"pool"`
	// Size is the number of cores that the processes of the pool have among them.
	Size int `json:"size"`
	// Limit is the most workers that the process will run.
	Limit int `json:"limit"`
}

func ownCores(limit int) cores {
	machine, _ := os.Hostname() // Processes without one count as neighbours, which only costs workers.
	size := runtime.GOMAXPROCS(0)
	if os.Getenv("GOMAXPROCS") != "" { // That limits one process, whereas a container's quota is for all that are in it.
		size = runtime.NumCPU()
	}
	return cores{Pool: abridge(machine + " " + affinity()), Size: size, Limit: limit}
}

// affinity returns the list of processors to which this process is bound, or nothing if the system does not say.
func affinity() string {
	status, _ := os.ReadFile("/proc/self/status")
	_, rest, _ := strings.Cut(string(status), "Cpus_allowed_list:")
	list, _, _ := strings.Cut(rest, "\n")
	return strings.TrimSpace(list)
}

// sharers returns how many of all the processes are in c's pool.
func (c cores) sharers(all []cores) (n int) {
	for _, other := range all {
		if other.Pool == c.Pool {
			n++
		}
	}
	return n
}

// commonShare returns the most workers for which every process has cores, and at least one.
func commonShare(all []cores) int {
	workers := all[0].Limit
	for _, c := range all {
		workers = min(workers, c.Limit, c.Size/c.sharers(all))
	}
	return max(workers, 1)
}
