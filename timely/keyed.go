package timely

// Aggregate gathers the records of each key and time, from all workers, and sends fold of them
// once the time is complete. Fold borrows the records, which are in their natural order, field by
// field, so its result does not depend on the workers or their schedule.
//
// Keys and records must be of the types that [ByKey] allows. Aggregate costs an exchange and a
// sort, and stores records until their time is complete.
func Aggregate[T, K, R any](s *Stream[T], key func(T) K, fold func(key K, records []T) R) *Stream[R] {
	grouper := newGrouper(key)
	return Unary(s, ByKey(key), "Aggregate", func(in *Inlet[T], out *Outlet[R]) func() {
		pending := NewTimers(out, ByKey(key))
		var now Time
		results := newBatcher(func(batch []R) { out.SendAt(now, batch...) })
		return func() {
			stash(in, pending.At)
			for t, records := range pending.Ready(in.Frontier()) {
				now = t
				for _, group := range grouper.groups(records) {
					results.add(fold(key(group[0]), group))
				}
				results.flush()
			}
		}
	})
}

// StateMachine keeps a state for each key, at first the zero value, and calls step with it for
// each of the key's records. What step emits is sent at the record's time. If it returns false
// the state is forgotten, and the key's next record starts afresh.
//
// A key's records come in the order of [Time.Compare], and within a time in their natural order.
// So in a loop, one epoch's iterations all come before the next epoch's. Types and costs are as
// for [Aggregate], and the states stay in memory, in a [Keyed].
func StateMachine[T, K, S, R any](s *Stream[T], key func(T) K, step func(state *S, record T, emit func(R)) (keep bool)) *Stream[R] {
	grouper := newGrouper(key)
	return Unary(s, ByKey(key), "StateMachine", func(in *Inlet[T], out *Outlet[R]) func() {
		pending := NewTimers(out, ByKey(key))
		var now Time
		results := newBatcher(func(batch []R) { out.SendAt(now, batch...) })
		machines := machines[T, K, S, R]{NewKeyed[K, S](in.Operator()), step, results.add}
		return func() {
			stash(in, pending.At)
			for t, records := range pending.readyInSequence(in.Frontier()) {
				now = t
				for code, group := range grouper.groups(records) {
					machines.feed(code, group)
				}
				results.flush()
			}
		}
	})
}

// machines holds one worker's state machines.
type machines[T, K, S, R any] struct {
	*Keyed[K, S]
	step func(*S, T, func(R)) bool
	emit func(R)
}

func (m machines[T, K, S, R]) feed(key []byte, records []T) {
	state := m.states[string(key)]
	for _, record := range records {
		if state == nil {
			state = new(S)
		}
		if !m.step(state, record, m.emit) {
			state = nil
		}
	}
	m.put(key, state)
}
