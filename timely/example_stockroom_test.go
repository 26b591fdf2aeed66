package timely_test

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gyre-dataflow/gyre/internal/testkit/demo"
	"github.com/gyre-dataflow/gyre/timely"
)

// A movement is a delivery of an item, or an order for it.
type movement struct {
	Item     string
	Quantity int
}

// stockroom fills each order that the stock allows, and refuses the others. An epoch's deliveries come before its orders.
func stockroom(deliveries, orders *timely.Stream[movement]) (filled, refused *timely.Stream[movement]) {
	op := timely.NewOperator(orders.Scope(), "Stockroom")
	byItem := timely.ByKey(func(m movement) string { return m.Item })
	delivered, ordered := timely.NewExchangeInlet(op, deliveries, byItem), timely.NewExchangeInlet(op, orders, byItem)
	fills, refusals := timely.NewOutlet[movement](op), timely.NewOutlet[movement](op)
	delivered.Watch()
	ordered.Watch()

	stock := timely.NewKeyed[string, int](op)
	pending := timely.NewTimers(fills, byItem)
	mayRefuse := refusals.NewCapabilitySet()
	mayRefuse.Replace(timely.Frontier{{0}})
	postpone := func(in *timely.Inlet[movement], sign int) {
		for stamp, movements := range in.Messages() {
			for _, m := range movements {
				changes := pending.At(stamp.Time())
				*changes = append(*changes, movement{m.Item, sign * m.Quantity})
			}
		}
	}

	op.OnRun(func() {
		postpone(delivered, +1)
		postpone(ordered, -1)
		for t, changes := range pending.Ready(delivered.Frontier(), ordered.Frontier()) {
			slices.SortFunc(changes, func(a, b movement) int { return cmp.Or(b.Quantity-a.Quantity, cmp.Compare(a.Item, b.Item)) })
			for _, change := range changes {
				have, _ := stock.Get(change.Item)
				if have+change.Quantity < 0 {
					refusals.SendAt(t, movement{change.Item, -change.Quantity})
					continue
				}
				stock.Set(change.Item, have+change.Quantity)
				if change.Quantity < 0 {
					fills.SendAt(t, movement{change.Item, -change.Quantity})
				}
			}
		}
		open := slices.Clone(delivered.Frontier())
		for _, t := range ordered.Frontier() {
			open.Insert(t)
		}
		mayRefuse.Replace(open)
	})
	return fills.Stream(), refusals.Stream()
}

// An operator with two inlets, two outlets, and state that a durable run would save.
func ExampleNewOperator_stockroom() {
	demo.Worker(func(w *timely.Worker) error {
		var deliveries, orders *timely.Input[movement]
		w.Dataflow(func(s *timely.Scope) {
			deliveries, orders = timely.NewInput[movement](s), timely.NewInput[movement](s)
			filled, refused := stockroom(deliveries.Stream(), orders.Stream())
			filled.Inspect(func(t timely.Time, m movement) { fmt.Println(t, "filled", m) })
			refused.Inspect(func(t timely.Time, m movement) { fmt.Println(t, "refused", m) })
		})
		orders.Send(movement{"rope", 3})
		orders.AdvanceTo(timely.Time{1})
		orders.Send(movement{"rope", 4})
		deliveries.Send(movement{"rope", 5})
		return nil
	})
	// Output:
	// (0) filled {rope 3}
	// (1) refused {rope 4}
}
