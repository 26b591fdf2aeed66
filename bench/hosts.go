package main

import (
	"fmt"

	"github.com/gyre-dataflow/gyre/communication"
	"github.com/gyre-dataflow/gyre/internal/hosts"
)

// readHosts returns the addresses in the host file, or nil if there is none.
func readHosts(opts options) (addresses []string, err error) {
	if opts.hostfile == "" {
		return nil, nil
	}
	if addresses, err = hosts.ReadFile(opts.hostfile); err != nil {
		return nil, err
	}
	if len(addresses) < 2 {
		return nil, fmt.Errorf("%s has %d hosts, want at least 2", opts.hostfile, len(addresses))
	}
	if err := (communication.Cluster{Hosts: addresses, Process: opts.process, Insecure: opts.insecure}).Check(); err != nil {
		return nil, fmt.Errorf("%s: %w", opts.hostfile, err)
	}
	return addresses, nil
}
