package main

import "github.com/tidwall/btree"

// A calendar turns changes into steps. It finds their revisions and reported times, and adds their expiries as time reaches them.
type calendar struct {
	timing
	emit func(step)
	// greatest is the greatest time so far, and revision the first reported time at or after it.
	greatest, revision uint64
	// expiries has the links that expire after the revision, by time.
	expiries btree.Map[uint64, []link]
}

// allows reports whether a change at a time is within the lateness.
func (c *calendar) allows(time uint64) bool { return time+c.lateness >= c.greatest }

// reach says that a time has been read.
func (c *calendar) reach(time uint64) {
	c.greatest = max(c.greatest, time)
	if c.greatest <= c.revision {
		return
	}
	c.revision = c.reported(c.greatest)
	for due, links, ok := c.expiries.Min(); ok && due <= c.revision; due, links, ok = c.expiries.Min() {
		c.expiries.Delete(due)
		for _, l := range links {
			c.emit(step{due, due, -1, l})
		}
	}
	c.emit(step{revision: c.revision})
}

// change adds or removes a link at a time that is allowed.
func (c *calendar) change(time uint64, diff int64, l link) {
	c.reach(time)
	if c.window == 0 {
		c.emit(step{c.revision, c.reported(time), diff, l})
		return
	}
	from, until := c.reported(time), c.reported(time+c.window)
	if from == until {
		return
	}
	if c.emit(step{c.revision, from, diff, l}); until <= c.revision {
		c.emit(step{c.revision, until, -diff, l})
	} else {
		links, _ := c.expiries.Get(until)
		c.expiries.Set(until, append(links, l))
	}
}
