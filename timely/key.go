package timely

import (
	"bytes"
	"iter"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/gyre-dataflow/gyre/internal/fault"
	"github.com/gyre-dataflow/gyre/internal/partition"
	"github.com/gyre-dataflow/gyre/internal/record"
)

// ByKey returns a route, for [Exchange] and the builders, that brings records with equal
// keys to one worker: the one on which every index and saved state has that key. A key may be made of booleans, numbers, strings, times, and arrays, slices and
// structs of them; any other type fails the run. The route is the same in every process, is safe
// for concurrent use if key is, and costs a hash of each key.
func ByKey[T, K any](key func(T) K) func(T) uint64 {
	codec, err := record.For[K](record.Key)
	if err != nil {
		fault.Raise(err)
	}
	if !codec.Shape().Tail {
		return func(r T) uint64 { return partition.BinOf(codec.Hash(new(key(r)), nil)) }
	}
	return func(r T) uint64 {
		scratch := keyBuffers.Get().(*[]byte)
		hash := codec.Hash(new(key(r)), scratch)
		keyBuffers.Put(scratch)
		return partition.BinOf(hash)
	}
}

// Hasher returns a hash function for any type that [ByKey] allows as a key. It is the same in every
// process, and is safe for concurrent use.
func Hasher[K any]() func(K) uint64 {
	codec := codecOf[K]()
	return func(k K) uint64 {
		code := keyBuffers.Get().(*[]byte)
		*code = codec.AppendOrdered((*code)[:0], &k)
		hash := xxh3.Hash(*code)
		keyBuffers.Put(code)
		return hash
	}
}

// keyBuffers spares a route from allocating, and still lets workers share it.
var keyBuffers = sync.Pool{New: func() any { return new([]byte) }}

func codecOf[T any]() *record.Codec[T] {
	codec, err := record.For[T](record.Value)
	if err != nil {
		fault.Raise(err)
	}
	return codec
}

// grouper sorts records by key and then by value, so that their order of arrival, which depends
// on the workers and their schedule, is lost.
type grouper[T, K any] struct {
	key    func(T) K
	keys   *record.Codec[K]
	values *record.Codec[T]
}

// sortEntry is the position of a record, with the encoding of its key and then of itself.
type sortEntry struct {
	code             []byte
	keyLen, position int
}

func (e sortEntry) key() []byte { return e.code[:e.keyLen] }

func newGrouper[T, K any](key func(T) K) grouper[T, K] {
	return grouper[T, K]{key, codecOf[K](), codecOf[T]()}
}

// groups yields the encoding of each key, in natural order, with its records in natural order.
// Both slices are borrowed for one turn of the loop.
func (g grouper[T, K]) groups(records []T) iter.Seq2[[]byte, []T] {
	return func(yield func([]byte, []T) bool) {
		entries := g.sort(records)
		var group []T
		for i, e := range entries {
			group = append(group, records[e.position])
			if i+1 < len(entries) && bytes.Equal(e.key(), entries[i+1].key()) {
				continue
			}
			if !yield(e.key(), group) {
				return
			}
			group = group[:0]
		}
	}
}

func (g grouper[T, K]) sort(records []T) []sortEntry {
	entries := make([]sortEntry, len(records))
	var codes []byte
	for i := range records {
		start, key := len(codes), g.key(records[i])
		codes = g.keys.AppendOrdered(codes, &key)
		keyLen := len(codes) - start
		codes = g.values.AppendOrdered(codes, &records[i])
		entries[i] = sortEntry{codes[start:], keyLen, i}
	}
	slices.SortFunc(entries, func(a, b sortEntry) int { return bytes.Compare(a.code, b.code) })
	return entries
}
