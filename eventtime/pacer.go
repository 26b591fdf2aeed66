package eventtime

import (
	"github.com/gyre-dataflow/gyre/internal/keep"
	"github.com/gyre-dataflow/gyre/timely"
)

// pacer is the operator that turns the reports of a reader's partitions, from all workers, into the marks of its sources.
//
// A source whose partitions are all idle takes the watermark of its domain. So its windows still complete and its state is freed, and
// no later operator has to know of idleness.
type pacer struct {
	sequencer[sourceReport]
	operator *timely.Operator
	sources  []*pacedSource
	// Some worker has sent in the epoch before heard.
	heard uint64
}

type pacedSource struct {
	confluence
	domain  string
	reports *timely.Inlet[report]
	marks   *timely.Outlet[mark]
}

type sourceReport struct {
	source int
	report
}

// newPacer activates the reader whenever it has news.
func newPacer(s *timely.Scope, reader *timely.Operator) *pacer {
	p := &pacer{operator: timely.NewOperator(s, "Reader")}
	p.operator.OnRun(func() {
		p.run()
		reader.Activate()
	})
	return p
}

// add returns the marks of a further source.
func (p *pacer) add(reports *timely.Stream[report], domain string) *timely.Stream[mark] {
	s := &pacedSource{newConfluence(1), domain, timely.NewInlet(p.operator, reports), timely.NewOutlet[mark](p.operator)}
	watch(&p.sequencer, s.reports)
	keep.Value(p.operator, &s.confluence)
	p.holdFor(s.marks.NewCapabilitySet())
	p.sources = append(p.sources, s)
	return s.marks.Stream()
}

func (p *pacer) run() {
	for i, s := range p.sources {
		for stamp, reports := range s.reports.Messages() {
			epoch := stamp.Time().Epoch()
			p.heard = max(p.heard, epoch+1)
			kept := p.at(epoch)
			for _, r := range reports {
				*kept = append(*kept, sourceReport{i, r})
			}
		}
	}
	for epoch, reports := range p.complete() {
		for _, r := range reports {
			p.sources[r.source].hear(r.report)
		}
		for _, s := range p.sources {
			watermark, asleep := s.least()
			if asleep {
				watermark = p.watermarkOf(s.domain)
			}
			s.send(s.marks, epoch, watermark)
		}
	}
}

// watermarkOf returns the least watermark of a domain's sources that are awake. If all are idle or have ended it is the
// greatest that any has had, so that the order in which they fell silent does not matter.
func (p *pacer) watermarkOf(domain string) int64 {
	least, reached := End, Beginning
	for _, s := range p.sources {
		if s.domain != domain {
			continue
		}
		if watermark, asleep := s.least(); !asleep {
			least = min(least, watermark)
		}
		reached = max(reached, s.reached)
	}
	if least == End {
		return reached
	}
	return least
}

// isBehind reports whether some worker has yet to leave an epoch.
func (p *pacer) isBehind(epoch uint64) bool { return p.next <= epoch }
