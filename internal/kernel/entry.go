package kernel

import (
	"github.com/gyre-dataflow/gyre/arrange"
	"github.com/gyre-dataflow/gyre/internal/column"
)

// entry is an update of the current key. Its value is an id from a dictionary.
type entry[T coords] struct {
	val  uint64
	diff int64
	time T
}

// relabel applies the result of [dictionary.rank].
func relabel[T coords](entries []entry[T], ranks []uint64) {
	if ranks == nil {
		return
	}
	for i := range entries {
		entries[i].val = ranks[entries[i].val]
	}
}

// reverse gives the values ids in the opposite order, or gives them back.
func reverse[T coords](entries []entry[T]) {
	for i := range entries {
		entries[i].val = ^entries[i].val
	}
}

// writeKey adds one key's sorted and consolidated entries, whose ids are in order, to a batch.
func writeKey[T coords](b *arrange.Builder, key *column.Row, entries []entry[T], values *dictionary) {
	b.Keys.Repeat(key, len(entries))
	writeValues(&b.Vals, entries, values)
	for i := range entries {
		for c := range b.Times {
			b.Times[c].Append(entries[i].time[c])
		}
		b.Diffs.Append(uint64(entries[i].diff))
	}
	b.EndKey()
}

// timeBounds returns the meet and the join of the times of at least one entry.
func timeBounds[T coords](entries []entry[T]) (meet, join T) {
	meet, join = entries[0].time, entries[0].time
	for i := 1; i < len(entries); i++ {
		lower(&meet, &entries[i].time)
		raise(&join, &entries[i].time)
	}
	return meet, join
}
