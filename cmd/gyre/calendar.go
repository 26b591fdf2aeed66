package main

import "github.com/tidwall/btree"

// A change adds a link at a time or removes it or, if diff is zero, only says that the time has been read.
type change struct {
	time uint64
	diff int64
	link link
}

// A step is a change at a reported time, in its revision.
type step struct {
	revision uint64
	change
}

// A calendar turns changes into steps. It finds their revisions and reported times, and adds their expiries as time reaches them.
type calendar struct {
	timing
	// revision is the first reported time at or after all times so far.
	revision uint64
	// expiries has the links that expire after the revision, by time.
	expiries btree.Map[uint64, []link]
}

// appendSteps appends, in order of revision, those that follow from a change that is within the lateness.
func (c *calendar) appendSteps(steps []step, next *change) []step {
	if next.time > c.revision {
		steps = c.reach(steps, next.time)
	}
	from, until := c.reported(next.time), c.reported(next.time+c.window)
	if next.diff == 0 || c.window > 0 && from == until {
		return steps
	}
	switch steps = append(steps, step{c.revision, change{from, next.diff, next.link}}); {
	case c.window == 0:
	case until <= c.revision:
		steps = append(steps, step{c.revision, change{until, -next.diff, next.link}})
	default:
		links, _ := c.expiries.Get(until)
		c.expiries.Set(until, append(links, next.link))
	}
	return steps
}

func (c *calendar) reach(steps []step, time uint64) []step {
	c.revision = c.reported(time)
	for due, links, ok := c.expiries.Min(); ok && due <= c.revision; due, links, ok = c.expiries.Min() {
		c.expiries.Delete(due)
		for _, l := range links {
			steps = append(steps, step{due, change{due, -1, l}})
		}
	}
	return append(steps, step{revision: c.revision})
}
