package cluster

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/gyre-dataflow/gyre/communication"
	"github.com/gyre-dataflow/gyre/internal/loopback"
)

// grace is how long one process's failure is given to reach the others by itself. It usually does,
// and then with a better reason than an exit status.
const grace = 2 * time.Second

// launch runs program as process 0, with the others as its children.
func (p *Plan) launch(ctx context.Context, program Program) (err error) {
	c := p.cluster
	c.Secret = rand.Text()
	if p.freePorts {
		c.Hosts, err = loopback.FreeHosts(ctx, len(c.Hosts))
		if err != nil {
			return err
		}
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var children sync.WaitGroup
	failures := make([]error, len(c.Hosts))
	for process := 1; process < len(c.Hosts); process++ {
		children.Go(func() {
			if err := p.runChild(ctx, c, process); err != nil {
				failures[process] = &communication.PeerError{Process: process, Address: c.Hosts[process], Err: err}
				pause(ctx, grace)
				stop(failures[process])
			}
		})
	}
	returned := false
	defer func() {
		if !returned || err != nil {
			stop(err)
		}
		children.Wait()
		err = cmp.Or(err, cmp.Or(failures...))
	}()
	err = program(ctx, p.config(c))
	returned = true
	return err
}

// runChild gives the child a little time to end once ctx has, and then kills it.
func (p *Plan) runChild(ctx context.Context, c communication.Cluster, process int) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	child := exec.CommandContext(ctx, self, os.Args[1:]...)
	child.Args[0] = os.Args[0]
	child.Env = append(os.Environ(), processVariable+"="+strconv.Itoa(process), hostsVariable+"="+strings.Join(c.Hosts, ","),
		parentVariable+"="+strconv.Itoa(os.Getpid()), secretVariable+"="+c.Secret)
	child.Stdout, child.Stderr = os.Stdout, os.Stderr
	child.Cancel, child.WaitDelay = nil, grace
	var said firstLine
	if p.hushed {
		child.Stderr = &said
	}
	err = child.Run()
	if err != nil && len(said.text) > 0 {
		return fmt.Errorf("%w: %s", err, said.text)
	}
	return err
}

// whileChildOf returns a context that ends if the parent is killed, even when there is no connection to lose.
func whileChildOf(ctx context.Context, parent int) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	var watching sync.WaitGroup
	watching.Go(func() {
		for ctx.Err() == nil && os.Getppid() == parent {
			pause(ctx, grace/4)
		}
		cancel(errors.New("process 0 has gone"))
	})
	return ctx, func() {
		cancel(nil)
		watching.Wait()
	}
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}

// firstLine is a writer that keeps the start of its first line.
type firstLine struct {
	text  []byte
	ended bool
}

func (f *firstLine) Write(p []byte) (int, error) {
	const longest = 1000
	if !f.ended {
		line, _, ended := bytes.Cut(p, []byte("\n"))
		f.text = append(f.text, line[:min(len(line), longest-len(f.text))]...)
		f.ended = ended
	}
	return len(p), nil
}
