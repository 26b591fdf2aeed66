package timely

// Reached is an engine hook. It returns the epoch that the furthest of the dataflow's sources has got to, as far as this worker knows. A source that has
// nothing to send can advance to it, and then delays nothing that the others have done. The dataflow must be built.
func (d *Dataflow) Reached() (epoch uint64) {
	for c := range d.view.Pointstamps() {
		if op := d.points[c.Location].operator; c.Diff > 0 && (op.node.HasValve || len(op.inlets) == 0) {
			epoch = max(epoch, c.Time.Epoch())
		}
	}
	for _, v := range d.valves { // A source that has closed has no pointstamp, but its records may still wait.
		if n := len(v.sent); n > 0 {
			epoch = max(epoch, v.sent[n-1].epoch+1)
		}
	}
	return epoch
}
