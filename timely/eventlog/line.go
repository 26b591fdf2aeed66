package eventlog

import (
	"cmp"
	"encoding/json"
	"errors"
)

// line is a record in JSON. One of its events is set.
type line struct {
	Worker, Dataflow int
	At               int64

	Built        *Built        `json:",omitempty"`
	Ended        *Ended        `json:",omitempty"`
	Ran          *Ran          `json:",omitempty"`
	Running      *Running      `json:",omitempty"`
	Sent         *Sent         `json:",omitempty"`
	Received     *Received     `json:",omitempty"`
	Progressed   *Progressed   `json:",omitempty"`
	Looped       *Looped       `json:",omitempty"`
	Batched      *Batched      `json:",omitempty"`
	Merged       *Merged       `json:",omitempty"`
	Measured     *Measured     `json:",omitempty"`
	Checkpointed *Checkpointed `json:",omitempty"`
	Transferred  *Transferred  `json:",omitempty"`
	Failed       *Failed       `json:",omitempty"`
}

func (e *Built) putIn(l *line)        { l.Built = e }
func (e *Ended) putIn(l *line)        { l.Ended = e }
func (e *Ran) putIn(l *line)          { l.Ran = e }
func (e *Running) putIn(l *line)      { l.Running = e }
func (e *Sent) putIn(l *line)         { l.Sent = e }
func (e *Received) putIn(l *line)     { l.Received = e }
func (e *Progressed) putIn(l *line)   { l.Progressed = e }
func (e *Looped) putIn(l *line)       { l.Looped = e }
func (e *Batched) putIn(l *line)      { l.Batched = e }
func (e *Merged) putIn(l *line)       { l.Merged = e }
func (e *Measured) putIn(l *line)     { l.Measured = e }
func (e *Checkpointed) putIn(l *line) { l.Checkpointed = e }
func (e *Transferred) putIn(l *line)  { l.Transferred = e }
func (e *Failed) putIn(l *line)       { l.Failed = e }

func orNil[E any, P interface {
	*E
	Event
}](event P) Event {
	if event == nil {
		return nil
	}
	return event
}

// MarshalJSON writes an object in which the event stands under the name of its type.
func (r Record) MarshalJSON() ([]byte, error) {
	if r.Event == nil {
		return nil, errors.New("a record has no event")
	}
	l := line{Worker: r.Worker, Dataflow: r.Dataflow, At: r.At}
	r.Event.putIn(&l)
	return json.Marshal(&l)
}

// UnmarshalJSON leaves the event nil if it is of a kind that a later version added.
func (r *Record) UnmarshalJSON(data []byte) error {
	var l line
	err := json.Unmarshal(data, &l)
	*r = Record{l.Worker, l.Dataflow, l.At, cmp.Or(
		orNil(l.Built), orNil(l.Ended), orNil(l.Ran), orNil(l.Running), orNil(l.Sent), orNil(l.Received), orNil(l.Progressed),
		orNil(l.Looped), orNil(l.Batched), orNil(l.Merged), orNil(l.Measured), orNil(l.Checkpointed), orNil(l.Transferred), orNil(l.Failed),
	)}
	return err
}
