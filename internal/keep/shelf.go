// Package keep is how operators put their state into checkpoints. In a run that is not durable, it does nothing.
//
// State is saved between epochs, when no message is in flight, and loaded before any operator runs. Every worker must keep the same
// states in the same order. The number of workers may differ between saving and loading.
package keep

import (
	"context"

	"github.com/gyre-dataflow/gyre/internal/store"
)

// Owner is an operator.
type Owner interface {
	Context() context.Context
	Fail(error)
}

// Piece is some of a state. Its State is filled in later.
type Piece = store.Piece

// State is something that an operator keeps.
type State struct {
	// Layout says all that must be the same in a run that loads it.
	Layout string
	// Save may be nil. What the pieces lend must not change afterwards.
	Save func() []Piece
	// Load may be nil. It is given the pieces of all workers, each worker's in order, and is called even if there are none.
	Load func([]Stored) error
}

// Stored is a piece in a checkpoint.
type Stored struct {
	// ID may be given to a piece with the same contents, if the number of workers is the same.
	ID     uint64
	Worker int
	// Read lends each block to use.
	Read func(use func(block []byte) error) error
}

// Shelf is the states of one worker.
type Shelf struct {
	store.Ticket
	// Worker is one of Peers. The ticket says how many there were.
	Worker, Peers int
	States        map[Owner][]State
	// Committed is the first epoch that no sink on this worker had when the run began.
	Committed uint64
	lastID    uint64
}

type shelfKey struct{}

// NewShelf returns a shelf, and a context in which [Of] finds it.
func NewShelf(ctx context.Context, t store.Ticket, worker, peers int) (*Shelf, context.Context) {
	s := &Shelf{Ticket: t, Worker: worker, Peers: peers, States: map[Owner][]State{}, lastID: uint64(len(t.Extents))}
	return s, context.WithValue(ctx, shelfKey{}, s)
}

// Without returns a context in which [Of] finds no shelf.
func Without(ctx context.Context) context.Context {
	return context.WithValue(ctx, shelfKey{}, (*Shelf)(nil))
}

// Of returns the shelf of an operator's worker, or nil if the run is not durable.
func Of(op Owner) *Shelf {
	s, _ := op.Context().Value(shelfKey{}).(*Shelf)
	return s
}

// Add keeps a state, unless the shelf is nil.
func (s *Shelf) Add(op Owner, state State) {
	if s != nil {
		s.States[op] = append(s.States[op], state)
	}
}

// NewID returns an ID that no piece has had.
func (s *Shelf) NewID() uint64 {
	s.lastID++
	return s.lastID
}

// Rescaled reports whether another number of workers wrote the checkpoint.
func (s *Shelf) Rescaled() bool { return s.Workers != s.Peers }

// Setting makes a parameter of an operator something that every run must agree on.
func Setting(op Owner, text string) { Of(op).Add(op, State{Layout: text}) }
