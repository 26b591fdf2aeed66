package eventtime

import (
	"reflect"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/internal/record"
	"github.com/gyre-dataflow/gyre/internal/rel"
	"github.com/gyre-dataflow/gyre/internal/temporal"
	"github.com/gyre-dataflow/gyre/timely"
)

// Result is the sum of a key's events in a window.
type Result[K, A any] struct {
	Key    K
	Window Window
	Val    A
}

// Pane is one firing of a window.
type Pane[K, A any] struct {
	Result[K, A]
	// Count is the number of events in Val, less those removed. If there are none, Val is the zero A.
	Count  int64
	Timing Timing
	// Index counts the window's earlier panes. It starts again when a session's bounds change.
	Index int
}

// Aggregate sums up each key's events in windows, and gives panes as the trigger says. It refuses an event
// that falls in no window whose end is after the horizon.
//
// With an aggregator that has Negate, or a commutative one on events that cannot be removed, an event costs a few calls of it for each
// window that it falls in, and a window stores only its total. Otherwise, and in sessions that a removal could split, the events
// are stored in a balanced tree until the horizon passes them.
func Aggregate[K, V, A any](
	s *Stream[differential.Pair[K, V]], windows Windows, aggregator Aggregator[V, A], trigger Trigger,
) (*Windowed[K, A], *Refusals[differential.Pair[K, V]]) {
	spec := windows.with(trigger, aggregator.Commutative, s.onlyAdds)
	spec.Aggregator = untyped(aggregator)
	in := encode(s)
	k, _ := newKeyed("Aggregate", reflect.TypeFor[A](), in)
	k.Operator().Node().Parameters = aggregator.name
	return &Windowed[K, A]{startWindows(k, spec, s.pace)}, refusalsOf(s, k, 0, in)
}

// Windowed is the output of [Aggregate], in any of its modes. Its events bear the last time in their window.
type Windowed[K, A any] struct{ core *windowed }

// windowed is a [Windowed] without its types.
type windowed struct {
	// panes has those of every mode that is wanted.
	panes  *timely.Stream[temporal.Pane]
	wanted [temporal.Modes]bool
	pace   pace
}

func startWindows(k *rel.Keyed, spec temporal.Windowing, p pace) *windowed {
	if spec.Trigger.Early.After > 0 || spec.Trigger.Late.After > 0 {
		announceTimers(k, p.marks.Scope())
	}
	w := &windowed{pace: p}
	spec.Wanted = &w.wanted
	w.panes = temporal.Aggregate(k, spec)
	return w
}

// Accumulating returns panes that each sum up all their window's events so far, and so supersede those before.
func (w *Windowed[K, A]) Accumulating() *Stream[Pane[K, A]] { return w.panesOf(temporal.Accumulating) }

// Discarding returns panes that each sum up the events since the one before. If a session splits, the later part's events count as moved from the earlier.
// An aggregator without Negate cannot show a removal that way, so one then fails the run.
func (w *Windowed[K, A]) Discarding() *Stream[Pane[K, A]] { return w.panesOf(temporal.Discarding) }

// Retracting returns each window's latest result, as an ordinary collection. A new pane replaces the last, and those of the sessions
// that it has absorbed. A window with no events has none.
func (w *Windowed[K, A]) Retracting() *differential.Collection[Result[K, A]] {
	return ToCollection(w.Revisions())
}

// Revisions returns the changes of [Windowed.Retracting] as events, for further windows and joins.
func (w *Windowed[K, A]) Revisions() *Stream[Result[K, A]] {
	var c change[Result[K, A]]
	var out []change[Result[K, A]]
	d := w.core.newDecoder(temporal.Retracting, &c.Record.Key, &c.Record.Val)
	// The operator's name is in the outlines of format 1.
	results := timely.Fuse(w.core.panes, "Map", func(_ timely.Stamp, in []temporal.Pane, emit func([]change[Result[K, A]])) {
		out = out[:0]
		for i := range in {
			if p := &in[i]; d.decode(p) {
				c.At, c.Record.Window, c.diff = p.End-1, Window(p.Window), p.Diff
				out = append(out, c)
			}
		}
		emit(out)
	})
	return &Stream[Result[K, A]]{results, w.core.pace, false}
}

func (w *Windowed[K, A]) panesOf(mode temporal.Mode) *Stream[Pane[K, A]] {
	var c change[Pane[K, A]]
	var out []change[Pane[K, A]]
	d := w.core.newDecoder(mode, &c.Record.Key, &c.Record.Val)
	panes := timely.Fuse(w.core.panes, "Panes", func(_ timely.Stamp, in []temporal.Pane, emit func([]change[Pane[K, A]])) {
		out = out[:0]
		for i := range in {
			if p := &in[i]; d.decode(p) {
				c.At, c.Record.Window, c.diff = p.End-1, Window(p.Window), p.Diff
				c.Record.Count, c.Record.Timing, c.Record.Index = p.Count, Timing(p.Timing), int(p.Index)
				out = append(out, c)
			}
		}
		emit(out)
	})
	return &Stream[Pane[K, A]]{panes, w.core.pace, true}
}

// paneDecoder decodes the keys and values of the panes of one mode.
type paneDecoder struct {
	mode     temporal.Mode
	key, val *variable
}

// newDecoder asks for the panes of a mode. Key and val point to the variables that are to be set.
func (w *windowed) newDecoder(mode temporal.Mode, key, val any) *paneDecoder {
	w.wanted[mode] = true
	return &paneDecoder{mode, newVariable(key, record.Key), newVariable(val, record.Value)}
}

// decode reports false, and does nothing, if the pane has another mode.
func (d *paneDecoder) decode(p *temporal.Pane) bool {
	if p.Mode != d.mode {
		return false
	}
	d.key.set(p.Key)
	d.val.set(p.Val)
	return true
}
