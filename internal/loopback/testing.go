package loopback

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net"
	"slices"
	"sync"

	"github.com/gyre-dataflow/gyre/communication"
)

// Only tests use what is in this file.

// AwaitDial returns once something has dialled an address that is otherwise free.
func AwaitDial(ctx context.Context, address string) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return err
	}
	conn, err := listener.Accept()
	if err = errors.Join(err, listener.Close()); conn != nil {
		err = errors.Join(err, conn.Close())
	}
	return err
}

// Transport puts TCP between the workers of one run, so that a test can still see them all. Each
// counts as a process of its own.
type Transport struct{ Compress bool }

// Connect forms a whole cluster.
func (t Transport) Connect(ctx context.Context, workers int, fail func(error)) ([]communication.Endpoint, func() error, error) {
	hosts, err := FreeHosts(ctx, workers)
	if err != nil {
		return nil, nil, err
	}
	secret := rand.Text()
	endpoints, finishes := make([][]communication.Endpoint, workers), make([]func() error, workers)
	err = inParallel(workers, func(i int) (err error) {
		endpoints[i], finishes[i], err = communication.Cluster{Hosts: hosts, Process: i, Secret: secret, Compress: t.Compress}.Connect(ctx, 1, fail)
		return err
	})
	finishes = slices.DeleteFunc(finishes, func(finish func() error) bool { return finish == nil })
	finish := func() error { return inParallel(len(finishes), func(i int) error { return finishes[i]() }) }
	if err != nil {
		fail(err)
		return nil, nil, cmp.Or(err, finish())
	}
	return slices.Concat(endpoints...), finish, nil
}

func inParallel(n int, f func(i int) error) error {
	errs := make([]error, n)
	var all sync.WaitGroup
	for i := range n {
		all.Go(func() { errs[i] = f(i) })
	}
	all.Wait()
	return cmp.Or(errs...)
}
