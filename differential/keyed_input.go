package differential

import (
	"github.com/gyre-dataflow/gyre/internal/kernel"
	"github.com/gyre-dataflow/gyre/internal/rel"
	"github.com/gyre-dataflow/gyre/timely"
)

// KeyedInput is an input with at most one value for each key, which the program replaces without
// knowing the old one. Of a worker's changes to a key in one epoch, the last wins; changes by
// different workers in one epoch come in no particular order. In all else it is like an [Input].
//
// The collection is its own index by key, and a change costs one look-up in it.
type KeyedInput[K, V any] struct {
	commands   *Input[command[K, V]]
	collection *Collection[Pair[K, V]]
	sequence   uint64
}

type command[K, V any] struct {
	pair  Pair[K, V]
	order uint64
}

// NewKeyedInput adds an empty input to a scope whose times are just epochs.
func NewKeyedInput[K, V any](s *timely.Scope) *KeyedInput[K, V] {
	return newKeyedInput(NewInput[command[K, V]](s), nil)
}

// newKeyedInput is given the name of the table that it is for, or nil.
func newKeyedInput[K, V any](commands *Input[command[K, V]], table *string) *KeyedInput[K, V] {
	return &KeyedInput[K, V]{commands: commands, collection: applyCommands(commands.Collection(), table)}
}

// Collection returns the input's contents.
func (in *KeyedInput[K, V]) Collection() *Collection[Pair[K, V]] { return in.collection }

// Set gives a key a value, in place of any that it has.
func (in *KeyedInput[K, V]) Set(key K, val V) { in.apply(key, Maybe[V]{true, val}) }

// Delete removes a key's value, if it has one.
func (in *KeyedInput[K, V]) Delete(key K) { in.apply(key, Maybe[V]{}) }

func (in *KeyedInput[K, V]) apply(key K, val Maybe[V]) {
	in.sequence++
	in.commands.Insert(command[K, V]{Pair[K, V]{key, val.Val}, kernel.Order(in.sequence, val.OK)})
}

// Time returns the time at which changes are being made.
func (in *KeyedInput[K, V]) Time() timely.Time { return in.commands.Time() }

// AdvanceTo is as [Input.AdvanceTo].
func (in *KeyedInput[K, V]) AdvanceTo(t timely.Time) {
	in.commands.AdvanceTo(t)
}

// Close is as [Input.Close].
func (in *KeyedInput[K, V]) Close() { in.commands.Close() }

// applyCommands sorts commands by indexing them in a nested scope, with their order for an iteration.
func applyCommands[K, V any](commands *Collection[command[K, V]], table *string) *Collection[Pair[K, V]] {
	ordered := commands.EnterAt(commands.Scope().Nest("Upsert"), func(c command[K, V]) uint64 { return c.order })
	pairs := untyped(Map(ordered, func(c command[K, V]) Pair[K, V] { return c.pair }))
	return typed[Pair[K, V]](rel.Upsert(pairs.Index(rel.ByKey, "Upsert"), pairs.Type(), table))
}
