package eventtime

import "io"

// Partition is one sequence of records. It copies to dst some that have arrived, and must not block. It returns
// 0 only if none is waiting, and [io.EOF] with or after the last. Any other error fails the run.
type Partition[T any] func(dst []T) (n int, err error)

// Slice returns a partition of some records.
func Slice[T any](records []T) Partition[T] {
	return func(dst []T) (int, error) {
		n := copy(dst, records)
		if records = records[n:]; len(records) == 0 {
			return n, io.EOF
		}
		return n, nil
	}
}

// Channel returns a partition of what a channel brings until it is closed. A large buffer makes for large epochs, and so for speed.
func Channel[T any](records <-chan T) Partition[T] {
	return func(dst []T) (int, error) {
		for n := range dst {
			select {
			case record, open := <-records:
				if !open {
					return n, io.EOF
				}
				dst[n] = record
			default:
				return n, nil
			}
		}
		return len(dst), nil
	}
}
