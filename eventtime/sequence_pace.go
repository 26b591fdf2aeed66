package eventtime

import (
	"slices"
	"time"
)

// revisionPace bounds the revisions that are being computed. Those that go together share their coordination. But each of them may change
// the whole result, and all those changes are in memory at once. So they go in rounds, which widen while they are quick and narrow when they are
// slow. Results do not depend on the rounds. A nil pace holds nothing back.
type revisionPace struct {
	// A round has width revisions, of which spent have begun since began.
	width, spent int
	began        time.Time
	// The round has the epochs before end. Computed has the first that is not complete, in each collection whose revisions are wanted.
	end      uint64
	computed []uint64
}

const (
	quickRound, slowRound = 20 * time.Millisecond, 100 * time.Millisecond
	widestRound           = 4096
)

func (p *revisionPace) admits() bool { return p == nil || p.spent < p.width }

func (p *revisionPace) spend() {
	if p.spent == 0 {
		p.began = time.Now()
	}
	p.spent++
}

// sent notes an epoch. Epoch 0 fills its round, since it may have a large load.
func (p *revisionPace) sent(epoch uint64) {
	if p == nil {
		return
	}
	p.end = epoch + 1
	if epoch == 0 {
		p.spent, p.began = p.width, time.Now()
	}
}

// computedBefore is told the first epoch that is not complete in a collection. It reports whether that ends a round which was full.
func (p *revisionPace) computedBefore(collection int, epoch uint64) bool {
	p.computed[collection] = epoch
	if slices.Min(p.computed) < p.end {
		return false
	}
	full := !p.admits()
	p.spent = 0
	if !full {
		return false
	}
	switch elapsed := time.Since(p.began); {
	case elapsed < quickRound:
		p.width = min(2*p.width, widestRound)
	case elapsed > slowRound:
		p.width = max(p.width/2, 1)
	}
	return true
}
