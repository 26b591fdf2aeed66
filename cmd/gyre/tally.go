package main

// A tally counts values, and forgets those whose count returns to zero.
type tally[T comparable] map[T]int64

func (t tally[T]) add(value T, n int64) {
	if t[value] += n; t[value] == 0 {
		delete(t, value)
	}
}

type counted[T any] struct {
	value T
	n     int64
}

func (t tally[T]) list() (all []counted[T]) {
	for value, n := range t {
		all = append(all, counted[T]{value, n})
	}
	return all
}

func (t tally[T]) addAll(all []counted[T]) {
	for _, c := range all {
		t.add(c.value, c.n)
	}
}

func (t tally[T]) total() (sum int64) {
	for _, n := range t {
		sum += n
	}
	return sum
}
