package kafka

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	// patience is how long a cluster may take to mend itself, as when a leader moves.
	patience = time.Minute
	// pause is the time between two attempts.
	pause = 100 * time.Millisecond
)

// connect returns a client with the user's options, and then those that this package depends on.
func connect(user []kgo.Opt, required ...kgo.Opt) (*kgo.Client, error) {
	// Left to itself, the client may take 5 s to look for a partition's new leader.
	defaults := []kgo.Opt{kgo.MetadataMinAge(250 * time.Millisecond)}
	return kgo.NewClient(slices.Concat(defaults, user, required)...)
}

// patiently repeats a call until it succeeds, fails for good, or has failed for longer than [patience].
func patiently[T any](ctx context.Context, call func() (T, error)) (T, error) {
	deadline := time.Now().Add(patience)
	for {
		result, err := call()
		if !isTransient(err) {
			return result, err
		}
		if time.Now().After(deadline) {
			return result, fmt.Errorf("%w: %w", errUnavailable, err)
		}
		select {
		case <-ctx.Done():
			return result, context.Cause(ctx)
		case <-time.After(pause):
		}
	}
}

var errUnavailable = fmt.Errorf("the cluster has been unavailable for %v", patience)

func isTransient(err error) bool {
	if shards, ok := errors.AsType[*kadm.ShardErrors](err); ok {
		err = shards.Errs[0].Err // Each request here is for one broker.
	}
	_, network := errors.AsType[net.Error](err)
	// The client takes this for a mistake in TLS or SASL, but a proxy does the same while its broker is down.
	// A run's first request is not repeated, so such a mistake is still reported at once.
	_, hungUp := errors.AsType[*kgo.ErrFirstReadEOF](err)
	return network || hungUp || kerr.IsRetriable(err) || kgo.IsRetryableBrokerErr(err)
}
