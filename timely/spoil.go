package timely

import (
	"reflect"
	"slices"

	"github.com/gyre-dataflow/gyre/internal/record"
)

// An operator borrows its messages. One that keeps a message reads whatever the buffer is next used for, which may go
// unnoticed for long. So on the simulator, and under the build tag invariants, a buffer is zeroed as soon as its loan ends.

// needsWiping reports whether to zero records that have been passed on. Even a worker that does not spoil them must
// see that a spare buffer keeps no other memory alive.
func (w *Worker) needsWiping(t reflect.Type) bool { return w.spoils || !record.OnlyNumbers(t) }

// spoiling returns a consumer that lends a copy of each message to another, and then zeroes that copy.
func spoiling(t reflect.Type, borrower consumer) consumer {
	return func(stamp Stamp, data record.Rows) {
		stamp, data = slices.Clone(stamp), data.Clone(t)
		borrower(stamp, data)
		clear(stamp)
		data.Clear(t)
	}
}
