package timely

import (
	"fmt"

	"github.com/gyre-dataflow/gyre/communication"
	"github.com/gyre-dataflow/gyre/internal/fault"
	"github.com/gyre-dataflow/gyre/internal/wire"
)

// A channel carries payloads of one type to the same place in another worker's dataflow. Within a
// process they pass by reference.
type channel[P communication.Payload] struct {
	dataflow *Dataflow
	index    int
	codec    codec[P]
	// bulk says that the payloads wait for credit, as records do, and so stay behind them. Others are urgent.
	bulk bool
}

// A codec takes payloads between processes.
type codec[P any] struct {
	// append may recycle the payload.
	append func([]byte, P) []byte
	read   func(*wire.Reader) P
}

// openChannel returns a new channel whose payloads go to receive.
func openChannel[P communication.Payload](d *Dataflow, c codec[P], receive func(P)) channel[P] {
	d.receivers = append(d.receivers, func(payload communication.Payload) {
		encoded, remote := payload.(*communication.Encoded)
		if !remote {
			receive(payload.(P))
			return
		}
		r := wire.NewReader(encoded.Bytes)
		decoded := c.read(r)
		if err := r.Finish(); err != nil {
			fault.Raise(fmt.Errorf("a message from another process: %w", err))
		}
		receive(decoded)
	})
	return channel[P]{dataflow: d, index: len(d.receivers) - 1, codec: c}
}

func (c *channel[P]) isLocal(worker int) bool { return c.dataflow.worker.endpoint.IsLocal(worker) }

// send gives the payload away.
func (c *channel[P]) send(to int, payload P) { c.sendBoxed(to, payload, payload) }

// sendBoxed is given the payload in both forms, since to put it in an interface may allocate.
func (c *channel[P]) sendBoxed(to int, payload P, boxed communication.Payload) {
	w := c.dataflow.worker
	m := communication.Message{Channel: communication.Channel{Dataflow: c.dataflow.id, Index: c.index}, Payload: boxed}
	if !c.isLocal(to) {
		w.encoded = communication.Encoded{Bytes: c.codec.append(w.encoded.Bytes[:0], payload), Urgent: !c.bulk}
		m.Payload = &w.encoded
	}
	w.endpoint.Send(to, m)
}

// sendToOthers shares one payload, which must be immutable, among all other workers.
func (c *channel[P]) sendToOthers(payload P) {
	self, peers := c.dataflow.worker.Index(), c.dataflow.worker.Peers()
	if peers == 1 {
		return
	}
	boxed := communication.Payload(payload)
	for peer := range peers {
		if peer != self {
			c.sendBoxed(peer, payload, boxed)
		}
	}
}
