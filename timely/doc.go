// Package timely runs dataflow graphs, loops included, on any number of
// workers.
//
// [Run] starts the workers. Each builds the same dataflow, feeds its share of
// the input, and steps until a [Probe] says that a time is complete:
//
//	err := timely.Run(ctx, timely.Config{Workers: 2}, func(w *timely.Worker) error {
//		var words *timely.Input[string]
//		var probe *timely.Probe
//		w.Dataflow(func(s *timely.Scope) {
//			words = timely.NewInput[string](s)
//			probe = timely.Map(words.Stream(), strings.ToUpper).Inspect(show).Probe()
//		})
//		words.Send("tide")
//		words.AdvanceTo(timely.Time{1})
//		return w.Await(probe, timely.Time{0})
//	})
//
// Every record travels at a [Time]. An operator may send at a time only while
// it holds a [Capability] for it or handles a message that bears it, and each
// [Inlet] has a frontier that says which times may still arrive. Loops end when
// those frontiers pass: there is no barrier and no timeout.
//
// Records come from an [Input] or an [UnorderedInput], which the worker's program
// feeds, or from [FromSeq], [Produce], [Replay] or a [Source], which wait by
// themselves whenever the rest of the dataflow is behind.
//
// [Unary], [Binary] and [Sink] build an operator with state, often around a
// [Notifier], and [NewOperator] builds one with any ports. [Fuse] builds one that
// only transforms what passes, and costs no scheduling or progress tracking.
//
// A name that is described as an engine hook is there for Gyre's higher packages. It is not for programs, and may change in any release.
//
// A worker and all that it builds belong to one goroutine; only a [Waker] and a
// [History] may be shared.
// Misuse of the API, like a panic in a user's function, stops every
// worker, and Run returns it as an [*Error].
package timely

import "github.com/gyre-dataflow/gyre/progress"

// Time is an epoch, any further time domains, and one counter for each
// enclosing loop. Time{3} is epoch 3.
type Time = progress.Time

// Frontier is the least times that may still appear somewhere.
type Frontier = progress.Antichain[Time]

type change = progress.Change[Time]
