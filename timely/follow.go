package timely

import "slices"

// Follow says that the dataflow is fed by another one on the same worker, so that the leader's sources
// are held back while this one is behind, and this one is dropped if the leader is.
func (d *Dataflow) Follow(leader *Dataflow) {
	if leader != d && !slices.Contains(d.leaders, leader) {
		d.leaders, leader.followers = append(d.leaders, leader), append(leader.followers, d)
	}
}

// withFollowers calls f for d, and for each running dataflow that it feeds, directly or not.
func (d *Dataflow) withFollowers(f func(*Dataflow)) {
	f(d)
	for _, follower := range d.followers {
		if !follower.building() && !follower.dropped {
			follower.withFollowers(f)
		}
	}
}

// disturb notes a sign of work, which may yet open the valves of the dataflow or of its leaders.
func (d *Dataflow) disturb() {
	d.quiescence.disturb()
	d.schedule()
	for _, leader := range d.leaders {
		leader.disturb()
	}
}

// part ends the dataflow's ties, when it retires.
func (d *Dataflow) part() {
	for _, leader := range d.leaders {
		leader.schedule()
		leader.followers = slices.DeleteFunc(leader.followers, func(f *Dataflow) bool { return f == d })
	}
	for _, follower := range d.followers {
		if d.dropped {
			follower.Drop()
		}
	}
	d.leaders, d.followers = nil, nil
}
