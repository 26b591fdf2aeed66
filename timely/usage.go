package timely

// Usage is what one operator holds, and has done, on one worker.
type Usage struct {
	// Operator and Site are as in an [Error].
	Operator, Site string
	// Records and Bytes measure its stored state, such as an index that it owns.
	Records, Bytes int
	// Queued is the number of records waiting at its inlets.
	Queued int
	// Work is how many records it has ever sorted, merged or looked at in stored state. Unlike
	// time, it is the same on any machine.
	Work int
	// Refused is how many records it has ever turned away, for being late or wrongly dated.
	Refused int
}

// OnUsage adds a function that adds to the Records, Bytes and Work of op's usage.
func (op *Operator) OnUsage(measure func(*Usage)) { op.usage = append(op.usage, measure) }

// Usage returns the usage of each operator of a running dataflow on this worker, leaving out
// those with none. It costs time in proportion to the pages of their indexes.
func (d *Dataflow) Usage() []Usage {
	var all []Usage
	for _, op := range d.operators {
		if u := op.measure(); u.Records+u.Bytes+u.Queued+u.Work+u.Refused > 0 {
			all = append(all, u)
		}
	}
	return all
}

func (op *Operator) measure() Usage {
	u := Usage{Operator: op.name, Site: op.site, Queued: op.queued}
	for _, measure := range op.usage {
		measure(&u)
	}
	return u
}
