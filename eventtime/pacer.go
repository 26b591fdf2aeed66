package eventtime

import (
	"github.com/gyre-dataflow/gyre/internal/coordinator"
	"github.com/gyre-dataflow/gyre/timely"
)

// pacer is the operator that turns the reports of a reader's partitions, from all workers, into the marks of its sources.
//
// A source whose partitions are all idle takes the watermark of its domain. So its windows still complete and its state is freed, and
// no later operator has to know of idleness.
type pacer struct {
	sequencer[sourceReport]
	operator *timely.Operator
	// These have an element for each source.
	merges  []*watermarkMerge
	reports []*timely.Inlet[tracedReport]
	marks   []*timely.Outlet[tracedMark]
	// heard is the epoch after the latest for which any worker has sent a report.
	heard   uint64
	scratch []tracedReport
}

type sourceReport struct {
	source int
	tracedReport
}

// newPacer activates the reader whenever it has news.
func newPacer(s *timely.Scope, reader *timely.Operator) *pacer {
	p := &pacer{operator: timely.NewOperator(s, "Reader")}
	p.operator.OnRun(func() {
		p.run()
		coordinator.Demand(s.Dataflow(), p.heard)
		reader.Activate()
	})
	return p
}

// addSource returns the merge and the marks of a further source.
func (p *pacer) addSource(reports *timely.Stream[tracedReport], domain string) (*watermarkMerge, *timely.Stream[tracedMark]) {
	in, out := timely.NewInlet(p.operator, reports), timely.NewOutlet[tracedMark](p.operator)
	merge := newMerge(p.operator, domain, 1)
	watch(&p.sequencer, in)
	p.holdFor(out.NewCapabilitySet())
	p.merges, p.reports, p.marks = append(p.merges, merge), append(p.reports, in), append(p.marks, out)
	return merge, out.Stream()
}

func (p *pacer) run() {
	for source, in := range p.reports {
		for stamp, reports := range in.Messages() {
			epoch := stamp.Time().Epoch()
			p.heard = max(p.heard, epoch+1)
			for _, r := range reports {
				p.add(epoch, sourceReport{source, r})
			}
		}
	}
	for epoch, reports := range p.complete() {
		for source, m := range p.merges {
			m.hear(p.reportsOf(source, reports))
		}
		for source, m := range p.merges {
			watermark, asleep := m.least()
			cause := m.causeOf(watermark)
			if asleep {
				watermark, cause = domainWatermark(p.merges, m.domain)
			}
			m.send(p.marks[source], epoch, watermark, cause)
		}
	}
}

// reportsOf lends the reports of one source.
func (p *pacer) reportsOf(source int, all []sourceReport) []tracedReport {
	p.scratch = p.scratch[:0]
	for _, r := range all {
		if r.source == source {
			p.scratch = append(p.scratch, r.tracedReport)
		}
	}
	return p.scratch
}

// isBehind reports whether some worker has yet to leave an epoch.
func (p *pacer) isBehind(epoch uint64) bool { return p.next <= epoch }
