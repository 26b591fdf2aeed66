package dashboard

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gyre-dataflow/gyre/progress"
	"github.com/gyre-dataflow/gyre/timely/eventlog"
)

// A view is what the page is given. Times are text, since JavaScript would round them; durations are seconds.
type view struct {
	eventlog.Run
	// Serial changes when the page starts on another run.
	Serial     int
	Elapsed    float64
	Failure    string         `json:",omitempty"`
	Network    uint64         // bytes sent
	Checkpoint *float64       `json:",omitempty"` // its age
	Dataflows  []dataflowName `json:",omitempty"`
	Dataflow   *dataflowView  `json:",omitempty"`
	Step       *stepView      `json:",omitempty"`
}

type dataflowName struct {
	ID, Operators int
	Ended         bool
}

type dataflowView struct {
	ID int
	// Oldest is the earliest unfinished epoch, if there is one.
	Oldest  string
	Waited  float64
	Dropped bool
	// Small says that all operators should be drawn.
	Small     bool
	Operators []operatorView
	ByWorker  []share
	Loops     []loopView
	// Causes hold back the selected operator or, if there is none, the oldest epoch.
	Causes []causeView
}

type operatorView struct {
	Name, Site, Scope string
	Plumbing          bool
	Frontier          string
	share
	Runs, Batches, Merges, Records, Queued, Refused int
	HeldBack                                        bool
	// Skew is the busiest worker's time over the mean.
	Skew float64
	// These are the earliest times of its pointstamps.
	Messages, Capabilities []string `json:",omitempty"`
	// ByWorker is given for the selected operator.
	ByWorker []share `json:",omitempty"`
}

type share struct {
	In, Out, Bytes int
	Busy           float64
}

func (w *work) share() share { return share{w.in, w.out, w.Bytes, w.busy.Seconds()} }

type loopView struct {
	Operator int
	Epochs   []epochView
}

type epochView struct {
	Epoch  string
	Rounds int
}

type causeView struct {
	Text string
	// Route is operators, from the one that has the work.
	Route []int
}

// A choice is what the page has selected. Each number may be -1.
type choice struct{ dataflow, operator int }

func (m *model) chosen(id int) *dataflow {
	if d := m.dataflows[id]; d != nil {
		return d
	}
	return m.main()
}

func (m *model) view(c choice, now int64) view {
	v := view{Run: m.run, Failure: m.failure}
	if m.began > 0 {
		v.Elapsed = age(now, m.began).Seconds()
	}
	for _, t := range m.traffic {
		v.Network += t.Sent
	}
	if m.checkpointed > 0 {
		v.Checkpoint = new(age(now, m.checkpointed).Seconds())
	}
	for _, d := range m.inOrder() {
		v.Dataflows = append(v.Dataflows, dataflowName{d.id, len(d.Operators), d.hasEnded()})
	}
	if d := m.chosen(c.dataflow); d != nil {
		o := d.outlook()
		v.Dataflow = d.view(o, c.operator, now)
		v.Dataflow.Causes = append(m.stints(d), o.causes(c.operator, d.oldest)...)
	}
	return v
}

func (d *dataflow) view(o outlook, selected int, now int64) *dataflowView {
	v := &dataflowView{ID: d.id, Dropped: d.dropped, Small: len(d.Operators) <= mostDetailed, ByWorker: make([]share, d.workers)}
	if len(o.holdings) > 0 {
		v.Oldest, v.Waited = strconv.FormatUint(d.oldest, 10), age(now, d.since).Seconds()
	}
	for i := range d.Operators {
		v.Operators = append(v.Operators, d.operatorView(o, i, i == selected))
		for worker, w := range d.work[i] {
			s := &v.ByWorker[worker]
			*s = share{s.In + w.in, s.Out + w.out, s.Bytes + w.Bytes, s.Busy + w.busy.Seconds()}
		}
	}
	for _, h := range o.holdings {
		const mostTimes = 8
		p := d.Points[h.Location]
		times := &v.Operators[p.Operator].Capabilities
		if p.Kind == eventlog.Inlet {
			times = &v.Operators[p.Operator].Messages
		}
		if t := d.timeAt(int(h.Location), h.Time); len(*times) < mostTimes && !slices.Contains(*times, t) {
			*times = append(*times, t)
		}
	}
	for _, op := range slices.Sorted(maps.Keys(d.loops)) {
		loop := loopView{Operator: op}
		d.loops[op].Scan(func(epoch uint64, r rounds) bool {
			loop.Epochs = append(loop.Epochs, epochView{fmt.Sprint(epoch), len(r)})
			return true
		})
		v.Loops = append(v.Loops, loop)
	}
	return v
}

func (d *dataflow) operatorView(o outlook, i int, selected bool) operatorView {
	op, sum := d.Operators[i], d.total(i)
	v := operatorView{
		Name: op.Name, Site: op.Site, Scope: strings.Join(d.pathOf(op.Scope), " › "), Plumbing: d.isPlumbing(i), share: sum.share(),
		Runs: sum.runs, Batches: sum.batches, Merges: sum.merges, Records: sum.Records, Queued: sum.Queued, Refused: sum.Refused, HeldBack: sum.HeldBack,
	}
	var times []string
	for _, t := range o.frontierOf(i) {
		times = append(times, d.timeAt(d.ends[i][0], t))
	}
	v.Frontier = strings.Join(times, " ")
	for _, w := range d.work[i] {
		if sum.busy > 0 {
			v.Skew = max(v.Skew, float64(w.busy)*float64(d.workers)/float64(sum.busy))
		}
		if selected {
			v.ByWorker = append(v.ByWorker, w.share())
		}
	}
	return v
}

// timeAt writes a time with all the coordinates of a point's scope.
func (s *shape) timeAt(point int, t progress.Time) string {
	scope := s.Scopes[s.Operators[s.Points[point].Operator].Scope]
	if s.leaves[point] {
		scope = s.Scopes[scope.Parent]
	}
	var coordinates []string
	for _, c := range t[:min(len(t), max(t.Coordinates(), scope.Coordinates, 1))] {
		coordinates = append(coordinates, strconv.FormatUint(c, 10))
	}
	return "(" + strings.Join(coordinates, ", ") + ")"
}

func (m *model) stints(d *dataflow) (causes []causeView) {
	for _, worker := range slices.Sorted(maps.Keys(m.running)) {
		if s := m.running[worker]; s.dataflow == d.id && within(s.Operator, len(d.Operators)) && s.For.Seconds() >= 1 {
			causes = append(causes, causeView{fmt.Sprintf("has not returned for %.0f s, on worker %d", s.For.Seconds(), worker), []int{s.Operator}})
		}
	}
	return causes
}

func (o outlook) causes(selected int, oldest uint64) (causes []causeView) {
	const mostCauses = 8
	for _, h := range o.least {
		var route []int
		if within(selected, len(o.Operators)) {
			route = o.routeTo(selected, h)
		} else if h.Time.Epoch() == oldest {
			route = []int{o.Points[h.Location].Operator}
		}
		if route != nil && len(causes) < mostCauses {
			causes = append(causes, causeView{o.describe(h), route})
		}
	}
	return causes
}

func (o outlook) describe(h holding) string {
	t := o.timeAt(int(h.Location), h.Time)
	if len(h.workers) == 0 {
		return fmt.Sprintf("has not read %s at %s", counted(int(h.count), "message"), t)
	}
	holders := "worker "
	if len(h.workers) > 1 {
		holders = "workers "
	}
	return fmt.Sprintf("holds a capability for %s, on %s%s", t, holders, strings.ReplaceAll(strings.Trim(fmt.Sprint(h.workers), "[]"), " ", ", "))
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
