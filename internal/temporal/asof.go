package temporal

import (
	"github.com/gyre-dataflow/gyre/internal/rel"
	"github.com/gyre-dataflow/gyre/timely"
)

// AsOf makes an operator match each row of its first input, once the watermark has passed it, with the version that held at its
// time: the last event of the second input at or before it, or a missing one.
func AsOf(k *rel.Keyed) *timely.Stream[Match] {
	a := asOf{matches{rel.NewOutput[Match](k)}}
	k.Start(a, "")
	return a.out.Stream()
}

type asOf struct{ out matches }

func (asOf) NewState() rel.KeyState { return new(sides) }

func (a asOf) Take(t *rel.Turn, state rel.KeyState) (keep bool) {
	s, rowChanges, versionChanges := state.(*sides), t.Admit(0), t.Admit(1)
	rows, versions := &s.first, &s.second
	for i := range versionChanges {
		a.takeVersion(t, rows, versions, &versionChanges[i])
	}
	for i := range rowChanges {
		c := &rowChanges[i]
		was, is := rows.Update(c)
		if is != was && c.At < t.From {
			a.out.send(t, &c.Event, versions.LastBefore(c.At+1), is-was)
		}
	}
	for row, count := range rows.Between(t.From, rel.End) {
		if row.At >= t.To {
			t.OnWatermark.By(row.At + 1)
			break
		}
		a.out.send(t, row, versions.LastBefore(row.At+1), count)
	}
	rows.Expire(t, 0)
	expireVersions(t, versions)
	return !s.empty()
}

// takeVersion revises the rows that have been sent, if a late change gives them another version.
func (a asOf) takeVersion(t *rel.Turn, rows, versions *rel.History, c *rel.Change) {
	if c.At >= t.From {
		versions.Update(c)
		return
	}
	old := versions.LastBefore(c.At + 1)
	versions.Update(c)
	current := versions.LastBefore(c.At + 1)
	if sameEvent(old, current) {
		return
	}
	until := t.From
	if next := versions.FirstFrom(c.At + 1); next != nil {
		until = min(until, next.At)
	}
	for row, count := range rows.Between(c.At, until) {
		a.out.send(t, row, old, -count)
		a.out.send(t, row, current, +count)
	}
}

// expireVersions keeps the version that holds at the horizon, and all later ones.
func expireVersions(t *rel.Turn, versions *rel.History) {
	holding := versions.LastBefore(t.NextHorizon())
	if holding == nil {
		versions.Expire(t, 0)
		return
	}
	versions.Forget(holding.At)
	if next := versions.FirstFrom(t.NextHorizon()); next != nil {
		t.AtHorizon(next.At + 1)
	}
}
