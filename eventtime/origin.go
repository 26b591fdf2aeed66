package eventtime

import (
	"context"
	"errors"
	"fmt"
)

// Origin is where the records of a source come from. Each worker uses its own, or all share one that is safe for concurrent use.
type Origin[T any] interface {
	// Partitions returns how many there are. If more may come it is asked again every few seconds, on another goroutine; otherwise every worker must get the same answer.
	Partitions(ctx context.Context) (n int, growing bool, err error)
	// Open returns partition i, at a position that it gave in an earlier run, or at its start if that is nil. It is called only on worker i modulo their number.
	Open(ctx context.Context, i int, position []byte) (Partition[T], error)
}

// Partition is one sequence of records. In a durable run they are logged, unless it is [Replayable].
type Partition[T any] interface {
	// Read copies to dst some records that have arrived, and should not block. It returns 0 and no error only if it has caught up. Its error
	// is [io.EOF] with or after the last record, [ErrPending], or a [*BadRecord] that follows those returned. Any other fails the run.
	Read(dst []T) (n int, err error)
	Close() error
}

// Replayable is a partition that can give its records again, so that only its positions have to be logged.
type Replayable[T any] interface {
	Partition[T]
	// Position says how far it has been read. It must not be empty.
	Position() []byte
	// Reread is like Read, but waits for records, and returns [io.EOF] when it has reached a position that an earlier run gave.
	Reread(ctx context.Context, dst []T, until []byte) (n int, err error)
}

// Located is a [Replayable] partition that knows where its records are. Errors name those of any other by their index in the partition, counted
// from the start of the job.
type Located interface {
	// Locate describes record i of the last call of Read or Reread. A bad record counts as one more after those that the call returned.
	// Its place is a prefix that does not end in a digit or a hyphen, such as "sales.csv:", and then a number. The place must be the same in
	// every run. The records of one call share a prefix, and their numbers do not fall. The data is what was decoded, and is borrowed.
	Locate(i int) (prefix string, number int64, data []byte)
}

// ErrPending says that a partition has no record at hand, but has not caught up. So it is not idle, and gets no heartbeat.
var ErrPending = errors.New("eventtime: records are on their way")

// ErrChanged is the cause of a failure if a partition no longer has what an earlier run read from it.
var ErrChanged = errors.New("what has been read of the input has changed")

// BadRecord is a record that cannot be decoded, makes its decoder or its [Policy] panic, or has been set aside. It has been read, and the
// partition goes on after it.
type BadRecord struct {
	// Place is, for example, a file and a line.
	Place  string
	Reason string
	// Data is the record as its origin had it. If that is a value, it is in the syntax of Go.
	Data string
}

func (b *BadRecord) Error() string { return fmt.Sprintf("%s: %s", b.Place, b.Reason) }
