package timely

// Unary builds an operator with one input and one output. Its records are exchanged by route,
// as in [Exchange], or stay on their worker if route is nil.
//
// Build is called once, to set up state, and returns the operator's logic. That runs as
// [Operator.OnRun] says, and whenever the inlet's frontier moves. The operator costs a queue,
// and a copy of each record.
func Unary[A, B any](s *Stream[A], route func(A) uint64, name string, build func(*Inlet[A], *Outlet[B]) (logic func())) *Stream[B] {
	op := NewOperator(s.Scope(), name)
	in, out := newWatchedInlet(op, s, route), NewOutlet[B](op)
	op.OnRun(build(in, out))
	return out.Stream()
}

// Binary is like [Unary], for two inputs of one scope.
func Binary[A, B, C any](
	a *Stream[A], routeA func(A) uint64, b *Stream[B], routeB func(B) uint64,
	name string, build func(*Inlet[A], *Inlet[B], *Outlet[C]) (logic func()),
) *Stream[C] {
	op := NewOperator(a.Scope(), name)
	inA, inB, out := newWatchedInlet(op, a, routeA), newWatchedInlet(op, b, routeB), NewOutlet[C](op)
	op.OnRun(build(inA, inB, out))
	return out.Stream()
}

// Sink is like [Unary], for an operator with no output that reads this worker's records. Its
// logic runs a last time with an empty frontier, unless the dataflow is dropped. The probe
// passes a time once the logic has run, on every worker, with that time complete.
//
// A sink that waits for the outside world should leave its messages unread, and say so with
// [Operator.SetBlocked].
func Sink[T any](s *Stream[T], name string, build func(*Inlet[T]) (logic func())) *Probe {
	return Unary(s, nil, name, func(in *Inlet[T], out *Outlet[struct{}]) func() {
		logic, seen := build(in), out.NewCapabilitySet()
		seen.Replace(in.Frontier())
		return func() {
			logic()
			seen.Replace(in.Frontier())
		}
	}).Probe()
}

func newWatchedInlet[T any](op *Operator, s *Stream[T], route func(T) uint64) (in *Inlet[T]) {
	if route == nil {
		in = NewInlet(op, s)
	} else {
		in = NewExchangeInlet(op, s, route)
	}
	in.Watch()
	return in
}
