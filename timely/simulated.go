package timely

import (
	"github.com/gyre-dataflow/gyre/communication"
	"github.com/gyre-dataflow/gyre/internal/witness"
)

// interleave hands the workers to the simulator, if they are on one.
func interleave(workers []*Worker, program func(*Worker) error) bool {
	simulator, simulated := workers[0].endpoint.(witness.Endpoint)
	if simulated {
		var all []witness.Worker
		for _, w := range workers {
			w.spoils = true
			all = append(all, witness.Worker{Run: func() { w.run(program) }, Diagnose: w.diagnose})
		}
		simulator.Interleave(all)
	}
	return simulated
}

// blame adds the seed to the error of a simulated run.
func blame(endpoint communication.Endpoint, err error) error {
	if simulator, simulated := endpoint.(witness.Endpoint); simulated && err != nil {
		return simulator.Blame(err)
	}
	return err
}

// holders says which worker has each capability, if the simulator is there to know.
func (w *Worker) holders() []string {
	if simulator, simulated := w.endpoint.(witness.Endpoint); simulated {
		return simulator.Holders()
	}
	return nil
}

// callWitness lets the simulator watch the dataflow, if it is on one.
func (d *Dataflow) callWitness(initial []change) {
	simulator, simulated := d.worker.endpoint.(witness.Endpoint)
	if !simulated {
		return
	}
	seen := witness.Dataflow{ID: d.id, Fingerprint: d.fingerprint, Graph: &d.graph, Initial: initial, Frontier: d.view.Frontier}
	for _, p := range d.points {
		seen.Ports = append(seen.Ports, witness.Port{Operator: p.operator.String(), IsInlet: p.isInlet})
	}
	d.witness = simulator.Watch(seen)
}
