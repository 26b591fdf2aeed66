package eventtime

// OnlyAdding returns the same events, with the promise that none is removed.
func OnlyAdding[T any](s *Stream[T]) *Stream[T] { return &Stream[T]{s.changes, s.pace, true} }

// OnlyAdds reports whether a stream makes that promise.
func OnlyAdds[T any](s *Stream[T]) bool { return s.onlyAdds }
