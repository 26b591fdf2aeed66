package eventtime

import (
	"context"
	"errors"
)

// Cursor is one sequence of records, which a [Sequence] looks at before it takes each. Its methods are called by one goroutine at a time,
// and must not block.
type Cursor[T any] interface {
	// Head lends the next record. If there is none, its error is [ErrPending], [ErrComplete] or [io.EOF]. With [ErrRefused] it lends a record that
	// is no event, and is to go to the refusals. Any other error fails the run, once all that came before it has taken effect.
	Head() (*T, error)
	// Take moves past the head.
	Take()
	// Position returns what a later run needs to go on after the records that have been taken.
	Position() []byte
	Close() error
}

// Opener returns a cursor at a position that one gave in an earlier run, or at the start if that is nil. It may block until ctx
// ends. After [ErrPending] the cursor must call wake, from any goroutine, when it may have more.
type Opener[T any] func(ctx context.Context, position []byte, wake func()) (Cursor[T], error)

// ErrComplete says that a [Cursor] has no record at hand, and that the results so far are wanted. If records follow that have the same
// revision, that revision is given again, with their effects.
var ErrComplete = errors.New("eventtime: the revision is complete")
