package timely

import (
	"errors"
	"fmt"
	"slices"
)

// Capability is the right to send on one outlet at a time, or later. While it
// is held, no frontier downstream passes that time, so it must be dropped.
type Capability struct {
	port    *outletPort
	time    Time
	dropped bool
}

// Retain returns a capability for t, at which the operator must be able to send.
func (out *Outlet[T]) Retain(t Time) *Capability { return out.port.retain(t) }

func (p *outletPort) retain(t Time) *Capability {
	p.require(t, "retain")
	p.hold(t, +1)
	return &Capability{port: p, time: t}
}

// Time returns the capability's time.
func (c *Capability) Time() Time { return c.time }

// Downgrade moves the capability to a time at or after its own.
func (c *Capability) Downgrade(to Time) {
	if c.dropped {
		c.port.operator.Fail(errors.New("cannot downgrade a dropped capability"))
	}
	if !c.time.LessEqual(to) {
		c.port.operator.Fail(fmt.Errorf("cannot downgrade a capability for %v to %v", c.time, to))
	}
	c.port.require(to, "downgrade to")
	c.port.hold(to, +1)
	c.port.hold(c.time, -1)
	c.time = to
}

// Drop gives the capability up. Further calls do nothing.
func (c *Capability) Drop() {
	if !c.dropped {
		c.dropped = true
		c.port.hold(c.time, -1)
	}
}

// CapabilitySet holds capabilities for the least times of an operator's
// unfinished work. Changing it does not allocate.
type CapabilitySet struct {
	port  *outletPort
	times Frontier
}

// NewCapabilitySet returns an empty set of capabilities for the outlet.
func (out *Outlet[T]) NewCapabilitySet() *CapabilitySet {
	return &CapabilitySet{port: &out.port}
}

// Times returns the times held. The slice is borrowed until the set changes.
func (s *CapabilitySet) Times() Frontier { return slices.Clip(s.times) }

// Replace makes the set hold exactly the given times, at each of which the
// operator must be able to send. With no times it drops everything.
func (s *CapabilitySet) Replace(times Frontier) {
	if slices.Equal(times, s.times) {
		return
	}
	for _, t := range times {
		s.port.require(t, "retain")
	}
	for _, t := range times {
		s.port.hold(t, +1)
	}
	for _, t := range s.times {
		s.port.hold(t, -1)
	}
	s.times = append(s.times[:0], times...)
}
