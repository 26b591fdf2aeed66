package eventtime

import (
	"slices"
	"time"
)

// revisionPace bounds the revisions that are being computed. Those that go together share their coordination, so they go in rounds, which widen
// while they are quick and narrow when they are slow. Results do not depend on the rounds. A nil pace holds nothing back.
type revisionPace struct {
	// Each revision may change the whole result, and all of a round's changes are in memory at once.
	revisions allowance
	// The times of late events in different epochs are not ordered, so each such epoch widens every frontier in its round. That costs more than
	// linearly, and pays only while epochs are cheap. IsLate says that the epoch in hand is one.
	lateEpochs allowance
	isLate     bool

	// The round began at some moment, and has the epochs before end.
	began time.Time
	end   uint64
	// computed has the first epoch that is not complete, in each collection whose revisions are wanted.
	computed []uint64
}

// An allowance is how much of something a round may have. It doubles after a round that used it all and was quick, and halves after a slow one.
type allowance struct {
	most, spent int
	quick, slow time.Duration
}

func (a *allowance) isSpent() bool { return a.spent >= a.most }

func (a *allowance) renew(elapsed time.Duration) {
	const greatest = 4096
	switch {
	case elapsed < a.quick && a.isSpent():
		a.most = min(2*a.most, greatest)
	case elapsed > a.slow:
		a.most = max(min(a.most, a.spent)/2, 1)
	}
	a.spent = 0
}

func newRevisionPace() *revisionPace {
	return &revisionPace{
		revisions:  allowance{most: 1, quick: 20 * time.Millisecond, slow: 100 * time.Millisecond},
		lateEpochs: allowance{most: 1, quick: 4 * time.Millisecond, slow: 12 * time.Millisecond},
	}
}

func (p *revisionPace) admits() bool {
	return p == nil || !p.revisions.isSpent() && !p.lateEpochs.isSpent()
}

// sent notes an epoch. Epoch 0 fills its round, since it may have a large load.
func (p *revisionPace) sent(epoch uint64) {
	if p == nil {
		return
	}
	if p.began.IsZero() {
		p.began = time.Now()
	}
	if p.isLate {
		p.lateEpochs.spent++
	}
	if epoch == 0 {
		p.revisions.spent = p.revisions.most
	}
	p.end, p.isLate = epoch+1, false
}

// computedBefore is told the first epoch that is not complete in a collection. It reports whether that ends a round which was full.
func (p *revisionPace) computedBefore(collection int, epoch uint64) bool {
	p.computed[collection] = epoch
	if p.began.IsZero() || slices.Min(p.computed) < p.end {
		return false
	}
	full, elapsed := !p.admits(), time.Since(p.began)
	p.revisions.renew(elapsed)
	p.lateEpochs.renew(elapsed)
	p.began = time.Time{}
	return full
}
