// Package differential computes with collections that change over time, and does
// work in proportion to the changes.
//
// A [Collection] is a multiset, seen as a stream of updates: a record, a time and a
// difference. Its contents at time t are the sum of the updates at or before t. An
// operator's output is, at every time, that operator applied to its inputs then.
//
// Most programs write a [Table] and read a [View], under [Run]:
//
//	words := differential.NewTable[string]("words")
//	counts := differential.NewView[differential.Pair[string, int64]]("counts")
//	build := func(s *timely.Scope) { counts.Show(differential.Count(words.In(s))) }
//
//	err := differential.Run(ctx, timely.Config{}, build, func(flow *differential.Flow) error {
//		tx := flow.Begin()
//		words.Insert(tx, "tide")
//		if err := tx.Commit(ctx); err != nil {
//			return err
//		}
//		fmt.Println(slices.Collect(counts.All()))
//		return nil
//	})
//
// While it runs, a [Query] adds and drops further views of the same tables. A program that wants to choose times, or to feed every worker itself, uses an [Input]
// under [timely.Run] instead.
//
// # Records
//
// A record is any boolean, number, string or [time.Time], or an array, slice or struct of them. It needs no methods. Records are
// ordered field by field; 0 equals -0, NaN equals NaN and sorts first, and an empty slice equals nil. A time is its instant, and comes
// out of an index in UTC. Strings and slices that an operator hands out stay valid for ever, and must not be changed. The slices of a record that is
// inserted, returned or emitted are copied, so the caller may reuse them. A type that has a pointer, map or interface is refused by the
// first operator that has to store it.
//
// # Indexes
//
// [Join] and [Reduce] read their inputs through an index, an arrangement, which is
// built on first use and then shared by every operator that reads the same
// collection. The result of a reduction comes with its index, and a collection that
// enters a loop is indexed once, outside it. [Share] lends an index to later dataflows,
// and a [Delta] joins many inputs through their indexes alone.
//
// Functions given to operators must be deterministic, since a retraction has to
// cancel what its insertion produced. Differences are int64; overflow fails the run
// with [ErrOverflow].
//
// The model is that of McSherry and others, "Differential Dataflow", CIDR 2013.
package differential
