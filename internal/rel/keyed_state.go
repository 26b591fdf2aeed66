package rel

import (
	"fmt"
	"iter"

	"github.com/gyre-dataflow/gyre/arrange"
	"github.com/gyre-dataflow/gyre/internal/checkpoint/mirror"
	"github.com/gyre-dataflow/gyre/internal/checkpoint/state"
	"github.com/gyre-dataflow/gyre/internal/column"
	"github.com/gyre-dataflow/gyre/internal/partition"
)

// This file is how a [Keyed] operator stands in a checkpoint. That is taken when the dataflow is quiescent, so no epoch is in hand.

// KeyedEncoding starts the layout of a keyed operator's rows. Its number must rise if the meaning of any tag changes, here or in a logic.
const KeyedEncoding = "keyed rows 1"

// A key has a row for each of its timers that is set, whose time is the deadline. The other tags are its logic's.
const (
	WatermarkTimerTag mirror.Tag = iota
	ClockTimerTag
	FirstStateTag
)

// SavedMark is a [Mark] in a checkpoint: its watermark, and then its clock.
type SavedMark = [2]int64

// declareStates declares, in order: the last mark, its cause, the marks of later epochs, each input's changes in later epochs, and the rows.
func (k *Keyed) declareStates(settings string) {
	state.Shared(k.op, func() []SavedMark { return []SavedMark{{k.latest.Watermark, k.latest.Clock}} },
		func(m SavedMark) { k.latest = Mark{Watermark: m[0], Clock: m[1]} })
	state.Value(k.op, &k.latest.Cause)
	state.MarkAdded(k.op)
	state.SharedDated(k.op, k.pendingMarks,
		func(epoch uint64, m ...SavedMark) {
			k.pendingAt(epoch).mark = &Mark{Watermark: m[0][0], Clock: m[0][1]}
		})
	for i := range k.inputs {
		arrange.KeepPending(k.op, "changes to events", nil, nil, func() []*arrange.Page { return k.pendingPages(i) },
			func(pages []*arrange.Page, share *partition.Set) { k.restorePages(i, pages, share) })
	}
	layout := fmt.Sprint(KeyedEncoding, ", lateness ", k.turn.lateness, " ", settings)
	k.mirror = mirror.New(k.op, layout, k.schemas, k.key, keyedRows{k})
}

func (k *Keyed) pendingMarks(yield func(uint64, []SavedMark) bool) {
	for epoch, p := range k.pending.All {
		if p.mark != nil && !yield(epoch, []SavedMark{{p.mark.Watermark, p.mark.Clock}}) {
			return
		}
	}
}

func (k *Keyed) pendingPages(input int) (pages []*arrange.Page) {
	for _, p := range k.pending.All {
		pages = append(pages, p.pages[input]...)
	}
	return pages
}

// restorePages adds the changes whose keys are in some bins, or all if those are nil.
func (k *Keyed) restorePages(input int, pages []*arrange.Page, share *partition.Set) {
	var all, own arrange.Updates
	for _, page := range pages {
		all.Reset(k.inputs[input].schema)
		page.Unpack(&all)
		var positions []int
		for i, hash := range all.Keys.AppendHashes(nil) {
			if share == nil || share.Has(hash) {
				positions = append(positions, i)
			}
		}
		if len(positions) > 0 {
			own.Select(&all, positions)
			k.addPage(input, own.Pack())
		}
	}
}

// keyedRows is the entries of an operator as a [mirror.Map].
type keyedRows struct{ *Keyed }

func (k keyedRows) Len() int { return k.entries.len }

func (k keyedRows) Keys() iter.Seq[string] { return k.entries.keys }

func (keyedRows) EncodeKey(dst *column.Records, key string) { dst.AddCode(column.Code(key)) }

func (keyedRows) DecodeKey(src *column.Records, i int) string { return string(src.AppendCode(nil, i)) }

func (k keyedRows) Save(key string, w *mirror.Writer) {
	if e := k.entries.get(column.Code(key)); e != nil {
		e.onWatermark.Save(w, WatermarkTimerTag)
		e.onClock.Save(w, ClockTimerTag)
		e.state.Save(w)
	}
}

func (k keyedRows) Load(key string, rows []mirror.Row) error {
	e := k.addEntry(column.Code(key))
	for _, row := range rows {
		switch row.Tag {
		case WatermarkTimerTag:
			k.setTimers(e, Timer{row.At, true}, Timer{})
		case ClockTimerTag:
			k.setTimers(e, Timer{}, Timer{row.At, true})
		default:
			if err := e.state.Load(row); err != nil {
				return err
			}
		}
	}
	k.stored += e.state.Len()
	return nil
}

// Save writes a row whose time is the deadline, if the timer is set.
func (timer *Timer) Save(w *mirror.Writer, tag mirror.Tag) {
	if timer.Set {
		w.Add(mirror.Row{Tag: tag, At: timer.At, Count: 1})
	}
}
