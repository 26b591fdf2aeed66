// Package eventlog is what a run reports of itself: its operators, messages, scheduling, progress, batches and merges.
//
//	config := timely.Config{Listeners: []eventlog.Listener{eventlog.File("run.events")}}
//
// [File] records them, [Read] gives them back, and package dashboard shows them. A run without listeners reports nothing.
package eventlog

import (
	"time"

	"github.com/gyre-dataflow/gyre/progress"
)

// Listener hears a run's events in its first process, a few times a second. Every process must be given the same listeners.
// Its methods are called one at a time, and an error fails the run.
//
// One that can wait for another program should also have the method SetContext(context.Context). A run calls it before Open, with a
// context that ends if the run fails or is stopped.
type Listener interface {
	// Detailed asks for every event. Otherwise, if no other listener asks, those that have totals are added up between calls of Hear.
	Detailed() bool
	Open(Run) error
	// Hear is given each worker's records in order, and must not change them.
	Hear([]Record) error
	// Close follows an Open that succeeded.
	Close() error
}

// Run is the shape of a cluster. Each process has the same number of the workers, in a row.
type Run struct{ Workers, Processes int }

// Record is an event, with its place.
type Record struct {
	// Dataflow counts from 0, in order of building. It is 0 for the events of a whole process.
	Worker, Dataflow int
	// At is in Unix nanoseconds, by the clock of the worker's machine.
	At    int64
	Event Event
}

// Event is a pointer to one of the types below. Operators and points are numbered as in the dataflow's [Built].
type Event interface{ putIn(*line) }

// Built is a worker's first event in a dataflow. It then holds a capability for the least time at each outlet.
type Built struct {
	// The first scope is the top level.
	Scopes    []Scope
	Operators []Operator
	Points    []Point
	Hops      []Hop
}

// Scope is a loop, or another region whose times have a further coordinate. Its parent comes before it.
type Scope struct {
	Name   string
	Parent int
	// Coordinates is how many its times have.
	Coordinates int
}

// Operator is a node of a dataflow. Site is the user's line that built it.
type Operator struct {
	Name, Site string
	Scope      int
	// Fused says that it runs as a call from the operator upstream, and Arranged that it owns an arrangement.
	Fused    bool `json:",omitempty"`
	Arranged bool `json:",omitempty"`
}

// Point is a place that has a frontier.
type Point struct {
	Operator int
	Kind     PointKind
}

// PointKind says what pointstamps a point can have.
type PointKind string

// The kinds of point.
const (
	Inlet  PointKind = "inlet"  // messages
	Outlet PointKind = "outlet" // capabilities
	Pass   PointKind = "pass"   // none; it is the output of a fused operator, or a probe
)

// Hop is an edge between points. A time keeps some leading coordinates along it, and then has Add added.
type Hop struct {
	From, To, Keep int
	Add            progress.Time `json:",omitzero"`
}

// Ended is a worker's last event in a dataflow, unless the run fails.
type Ended struct{ Dropped bool }

// Ran is an operator's own time, less that of the fused operators that it called. Housekeeping counts.
type Ran struct {
	Operator, Runs int
	Busy           time.Duration
}

// Running says that an operator has not returned for a long time.
type Running struct {
	Operator int
	For      time.Duration
}

// Sent is records that left an outlet or a fused operator. Time is that of the last.
type Sent struct {
	Point, Records int
	Time           progress.Time
}

// Received is records that an operator read from an inlet. Time is that of the last.
type Received struct {
	Point, Records int
	Time           progress.Time
}

// Progressed is a net change to pointstamps. Like a worker, a listener that adds up any prefix of each worker's has a safe view, in which counts can be negative.
type Progressed struct {
	Changes []progress.Change[progress.Time]
}

// Looped is the times at which records came out of a feedback edge. Each is a round of the loop, and may be repeated.
type Looped struct {
	Operator int
	Times    []progress.Time
}

// Batched is updates that were added to an arrangement.
type Batched struct{ Operator, Batches, Records int }

// Merged is merges of an arrangement's batches that have ended, and the updates that went in and came out.
type Merged struct{ Operator, Merges, Before, After int }

// Measured is an operator's state, as in timely.Usage. It is sampled.
type Measured struct {
	Operator, Records, Bytes, Queued, Refused int
	// HeldBack says that it is a source that waits for the dataflow, or a sink that makes them wait.
	HeldBack bool `json:",omitempty"`
}

// Checkpointed says that a checkpoint of the epochs before one has been published.
type Checkpointed struct{ Epoch uint64 }

// Transferred is all the bytes that the worker's process has sent to other processes, and received.
type Transferred struct{ Sent, Received uint64 }

// Failed is the error that ended the run.
type Failed struct{ Error string }
