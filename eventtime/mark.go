package eventtime

import (
	"slices"
	"time"

	"github.com/gyre-dataflow/gyre/internal/checkpoint/state"
	"github.com/gyre-dataflow/gyre/timely"
)

// mark is a stream's progress in an epoch. Its watermark never goes back, and its clock does so only by more than [clockJitter].
type mark struct {
	// watermark holds from the end of the epoch, and clock, in nanoseconds, from its start.
	watermark, clock int64
}

var unknown = mark{Beginning, Beginning}

// Workers read their clocks at different moments, so an epoch's reading may be a little before that of the last. Such a step back is
// ignored. A step of more than clockJitter means that a clock has been corrected, and processing time goes back with it.
const clockJitter = int64(time.Second)

// report is the progress of one of several partitions or streams. Of several for one input in an epoch, the greatest counts.
type report struct {
	// input is the index of the partition or stream, and inputs how many the sender knows of.
	input, inputs int
	mark
	// idle says that the partition's watermark should hold no other back.
	idle bool
}

// Marks and reports travel with a cause, which describes what moved the watermark. It serves only the error of a refusal. It is
// empty if the watermark comes from a checkpoint of format 1.
type (
	tracedMark struct {
		mark
		cause string
	}
	tracedReport struct {
		report
		cause string
	}
)

// endOf returns the report that ends an input. It has no reading of the clock.
func endOf(input int) tracedReport {
	return tracedReport{report: report{input: input, mark: mark{End, Beginning}}}
}

// watermarkMerge is the progress of several inputs together. It is the same on every worker.
type watermarkMerge struct {
	mergeState
	domain string
	// causes has the cause of each input's watermark, and cause that of the watermark last sent.
	causes []string
	cause  string
}

// mergeState is the part of a merge that a checkpoint saves.
type mergeState struct {
	inputs []report
	// reached is the greatest watermark, short of End, that any input has had.
	reached int64
	clock   int64
	sent    mark
}

func newMerge(op *timely.Operator, domain string, inputs int) *watermarkMerge {
	start := mergeState{slices.Repeat([]report{{mark: unknown}}, inputs), Beginning, Beginning, unknown}
	m := &watermarkMerge{mergeState: start, domain: domain}
	state.Value(op, &m.mergeState)
	state.Value(op, &m.cause)
	state.MarkAdded(op)
	state.Value(op, &m.causes)
	state.MarkAdded(op)
	return m
}

// hear takes all the reports of an epoch. Their order makes no difference.
func (m *watermarkMerge) hear(reports []tracedReport) {
	for _, r := range reports {
		for len(m.inputs) < r.inputs {
			m.inputs = append(m.inputs, report{mark: unknown})
		}
		for len(m.causes) < len(m.inputs) {
			m.causes = append(m.causes, "")
		}
		in := &m.inputs[r.input]
		if r.watermark > in.watermark {
			in.watermark, m.causes[r.input] = r.watermark, r.cause
		}
		in.idle = r.idle
		if r.watermark != End {
			m.reached = max(m.reached, r.watermark)
		}
	}
	m.hearClocks(reports)
}

// hearClocks follows the greatest new reading of an epoch. An input that repeats its last reading has not looked at its clock since.
func (m *watermarkMerge) hearClocks(reports []tracedReport) {
	newest := Beginning
	for _, r := range reports {
		if r.clock != m.inputs[r.input].clock {
			newest = max(newest, r.clock)
		}
	}
	if newest > m.clock || newest != Beginning && newest < before(m.clock, clockJitter) {
		m.clock = newest
	}
	for _, r := range reports {
		m.inputs[r.input].clock = Beginning
	}
	for _, r := range reports {
		m.inputs[r.input].clock = max(m.inputs[r.input].clock, r.clock)
	}
}

// least returns the watermark of the inputs that are not idle. Asleep says that all have ended or are idle, and some idle.
func (m *watermarkMerge) least() (watermark int64, asleep bool) {
	watermark = End
	for _, in := range m.inputs {
		if in.idle && in.watermark != End {
			asleep = true
		} else {
			watermark = min(watermark, in.watermark)
		}
	}
	return max(watermark, m.sent.watermark), asleep && watermark == End
}

// causeOf returns the cause of an input that stands at a watermark, or "".
func (m *watermarkMerge) causeOf(watermark int64) string {
	if watermark == m.sent.watermark {
		return m.cause
	}
	for i, cause := range m.causes {
		if m.inputs[i].watermark == watermark {
			return cause
		}
	}
	return ""
}

// send sends a mark, unless it would say nothing new.
func (m *watermarkMerge) send(out *timely.Outlet[tracedMark], epoch uint64, watermark int64, cause string) {
	next := mark{max(watermark, m.sent.watermark), m.clock}
	if next.watermark > m.sent.watermark {
		m.cause = cause
	}
	if next != m.sent {
		m.sent = next
		out.SendAt(timely.Time{epoch}, tracedMark{next, m.cause})
	}
}

// domainWatermark returns the least watermark of a domain's sources that are awake, and its cause. If all are idle or have ended it is the
// greatest that any has had, so that the order in which they fell silent does not matter.
func domainWatermark(sources []*watermarkMerge, domain string) (watermark int64, cause string) {
	least, reached := End, Beginning
	var slowest, furthest *watermarkMerge
	for _, s := range sources {
		if s.domain != domain {
			continue
		}
		if watermark, asleep := s.least(); !asleep && watermark < least {
			least, slowest = watermark, s
		}
		if s.reached > reached {
			reached, furthest = s.reached, s
		}
	}
	switch {
	case slowest != nil:
		return least, slowest.causeOf(least)
	case furthest != nil:
		return reached, furthest.causeOf(reached)
	}
	return Beginning, ""
}

// merger is an operator that turns reports, which must be the same on every worker and never idle, into marks. The end of the reports
// is the end of time, so some report must come in the last epoch that their frontier reaches.
type merger struct {
	sequencer[tracedReport]
	merge *watermarkMerge
	in    *timely.Inlet[tracedReport]
	out   *timely.Outlet[tracedMark]
	// merged, unless nil, is called after each epoch that has reports.
	merged func(epoch uint64)
}

func newMerger(name, domain string, reports *timely.Stream[tracedReport], inputs int) *merger {
	op := timely.NewOperator(reports.Scope(), name)
	m := &merger{in: timely.NewInlet(op, reports), out: timely.NewOutlet[tracedMark](op), merge: newMerge(op, domain, inputs)}
	watch(&m.sequencer, m.in)
	m.holdFor(m.out.NewCapabilitySet())
	state.SharedDated(op, m.save, m.load)
	op.OnRun(m.run)
	return m
}

func (m *merger) run() {
	m.stash(m.in)
	for epoch, reports := range m.complete() {
		m.merge.hear(reports)
		watermark, _ := m.merge.least()
		if m.ended() {
			watermark = End
		}
		m.merge.send(m.out, epoch, watermark, m.merge.causeOf(watermark))
		if m.merged != nil {
			m.merged(epoch)
		}
	}
}

func (m *merger) save(yield func(uint64, []report) bool) {
	for epoch, traced := range m.all {
		reports := make([]report, len(traced))
		for i, r := range traced {
			reports[i] = r.report
		}
		if !yield(epoch, reports) {
			return
		}
	}
}

func (m *merger) load(epoch uint64, reports ...report) {
	for _, r := range reports {
		m.add(epoch, tracedReport{report: r})
	}
}
