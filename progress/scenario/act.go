package scenario

import (
	"errors"
	"fmt"
	"slices"
)

var verbs = []string{"hold", "drop", "send", "receive", "publish"}

// work makes a worker do what the rest of a command says.
func (l *lab) work(actor *worker, w *words) error {
	verb := verbs[w.oneOf("an action", verbs)]
	var p pointstamp
	if verb != "publish" {
		p = w.pointstamp()
	}
	if err := w.end(); err != nil {
		return err
	}
	switch verb {
	case "hold":
		return l.hold(actor, p)
	case "drop":
		return l.drop(actor, p)
	case "send":
		return l.send(actor, p)
	case "receive":
		return l.receive(actor, p)
	}
	actor.publish()
	return nil
}

func (l *lab) record(actor *worker, p pointstamp, delta int64) {
	actor.view.Record(p.Location, p.Time, delta)
	l.truth.Update(change{Location: p.Location, Time: p.Time, Diff: delta})
}

func (l *lab) hold(actor *worker, p pointstamp) error {
	if !slices.ContainsFunc(actor.held, func(held pointstamp) bool { return l.graph.Route(held, p) != nil }) {
		return fmt.Errorf("%s holds nothing that could result in %s", actor.name, l.describe(p))
	}
	actor.held = append(actor.held, p)
	l.record(actor, p, +1)
	return nil
}

func (l *lab) drop(actor *worker, p pointstamp) error {
	if !remove(&actor.held, p) {
		return fmt.Errorf("%s does not hold %s", actor.name, l.describe(p))
	}
	l.record(actor, p, -1)
	return nil
}

// send requires that the message be strictly after a capability. Were they equal, its receipt could
// cancel that very capability in some view.
func (l *lab) send(actor *worker, p pointstamp) error {
	for _, held := range actor.held {
		for to, path := range l.graph.Edges(held.Location) {
			if time, ok := path.Apply(held.Time); ok && l.graph.Route(pointstamp{Location: to, Time: time}, p) != nil {
				l.inFlight = append(l.inFlight, p)
				l.record(actor, p, +1)
				return nil
			}
		}
	}
	return fmt.Errorf("%s holds nothing from which an edge could lead to %s", actor.name, l.describe(p))
}

// receive changes no count: the pointstamp was a message, and is now a capability.
func (l *lab) receive(actor *worker, p pointstamp) error {
	if !remove(&l.inFlight, p) {
		return fmt.Errorf("no message is on its way to %s", l.describe(p))
	}
	actor.held = append(actor.held, p)
	return nil
}

func remove(from *[]pointstamp, p pointstamp) bool {
	i := slices.Index(*from, p)
	if i >= 0 {
		*from = slices.Delete(*from, i, i+1)
	}
	return i >= 0
}

func (w *worker) publish() {
	batch := slices.Clone(w.view.Publish())
	for i := range w.links {
		if k := &w.links[i]; k.to != w && len(batch) > 0 {
			k.batches = append(k.batches, batch)
		}
	}
}

func (k *link) deliver() {
	k.to.view.Update(k.batches[0]...)
	k.batches = k.batches[1:]
}

var deliveries = map[string]func(*lab, *words) error{
	"deliver": onLink(func(k *link) error {
		if len(k.batches) == 0 {
			return errors.New("no batch is on that link")
		}
		k.deliver()
		return nil
	}),
	"delay":  onLink(func(k *link) error { k.delayed = true; return nil }),
	"resume": onLink(func(k *link) error { k.delayed = false; return nil }),
	"settle": settle,
}

func onLink(act func(*link) error) func(*lab, *words) error {
	return func(_ *lab, w *words) error {
		k := w.link()
		if err := w.end(); err != nil {
			return err
		}
		return act(k)
	}
}

func settle(l *lab, w *words) error {
	if err := w.end(); err != nil {
		return err
	}
	for _, from := range l.workers {
		from.publish()
		for i := range from.links {
			for k := &from.links[i]; !k.delayed && len(k.batches) > 0; {
				k.deliver()
			}
		}
	}
	return nil
}
