package kafka

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// policyInterval is the time between looks at whether a topic has become compacted.
const policyInterval = 10 * time.Second

// A prefetcher runs a consumer on a goroutine of its own, so that a worker can read without blocking.
type prefetcher struct {
	arrivals chan arrival
	cancel   context.CancelFunc
	running  sync.WaitGroup
}

// An arrival is a batch, or the failure that ends them.
type arrival struct {
	batch
	at        time.Time
	compacted bool
	err       error
}

// prefetch takes over a consumer. The caller must call stop.
func prefetch(ctx context.Context, c *consumer, compacted bool) *prefetcher {
	ctx, cancel := context.WithCancel(ctx)
	f := &prefetcher{arrivals: make(chan arrival, 2), cancel: cancel}
	f.running.Go(func() {
		defer c.close()
		a, checked := arrival{compacted: compacted}, time.Now()
		for a.err == nil {
			a.batch, a.err = c.next(ctx)
			a.at = time.Now()
			if len(a.records) > 0 && a.at.Sub(checked) >= policyInterval {
				a.compacted, checked = mayBeCompacted(ctx, c.client, c.topic), a.at
			}
			select {
			case f.arrivals <- a:
			case <-ctx.Done():
				return
			}
		}
	})
	return f
}

func (f *prefetcher) stop() {
	f.cancel()
	f.running.Wait()
}

// mayBeCompacted errs on the safe side if the policy cannot be read, as by a client that lacks the right to.
func mayBeCompacted(ctx context.Context, client *kgo.Client, topic string) bool {
	policy, err := cleanupPolicy(ctx, client, topic)
	return err != nil || strings.Contains(policy, "compact")
}
