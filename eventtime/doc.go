// Package eventtime computes with events that carry their own times, and arrive in any order. A late
// event revises exactly the results that it touches, in every later stage, in bounded memory.
//
//	scores, _ := eventtime.FromCollection(table.In(s), eventtime.Policy[Score]{
//		Time: func(s Score) int64 { return s.Second }, Disorder: 5, Lateness: 600,
//	})
//	byTeam := eventtime.Map(scores, func(s Score) differential.Pair[string, int] { return differential.PairOf(s.Team, s.Points) })
//	totals, tooLate := eventtime.Aggregate(byTeam, eventtime.Tumbling(120), eventtime.Sum[int](), eventtime.Trigger{})
//	view.Show(totals.Retracting())
//	refused.Show(tooLate.Events())
//
// # Three times
//
// Event time is an int64 in any unit, and says when something happened. Processing time comes from a
// [Clock], and matters only to triggers and sources. The epoch says when something arrived, so a revision
// is an ordinary update in a later epoch.
//
// An operator takes an epoch whole. It fires the timers that are due, then takes the events, and then moves
// its watermark. So an event is judged by the watermark of the epochs before its own, and results depend
// on how the input is cut into epochs, but not on the workers or their schedule.
//
// # Watermarks and lateness
//
// A [Stream] has a watermark F, which claims that no event before F is still to come, and a lateness L,
// which says how wrong that claim may be. An event before F is late, and revises results. One before the horizon F−L
// is refused, and goes to the operator's [Refusals]; a window takes events for as long as its end is after the horizon.
// State before the horizon is freed, and its results stand. A refusal that the program has neither taken nor asked to drop fails the run.
//
// What an operator sends has the watermark and the lateness that let the next one take all its revisions.
//
// Keys, records and sums must be of the types that package differential allows, and an operator with state gives them back in
// their canonical form, as an index does. An event can be removed, as well as added, under the same rules.
//
// The windows and triggers are those of Akidau and others, "The Dataflow Model", VLDB 2015.
package eventtime
