package kernel

import (
	"cmp"
	"math"
	"slices"

	"github.com/gyre-dataflow/gyre/arrange"
	"github.com/gyre-dataflow/gyre/internal/column"
)

// Order returns the second coordinate of a command's time, from its place in the sequence of
// commands and whether it sets its key or deletes it. The first is its epoch.
func Order(sequence uint64, sets bool) uint64 {
	if sets {
		return sequence<<1 | 1
	}
	return sequence << 1
}

type commandTime = [2]uint64

// Upserter turns commands that set or delete a key into updates, by looking up the value
// that each replaces.
type Upserter struct {
	schema   arrange.Schema
	cursor   arrange.Cursor
	keys     column.Records
	key      column.Row
	blocks   [2]block[commandTime]
	commands history[commandTime]
	current  history[commandTime]
	produced []entry[commandTime]
	result   arrange.Builder
}

// NewUpserter returns an upserter whose output has the given schema, with epochs for times.
func NewUpserter(output arrange.Schema) *Upserter {
	u := &Upserter{schema: output}
	values := newDictionary(output.Val)
	b := newBlock[commandTime](values, Input{})
	u.blocks, u.commands.values, u.current.values = [2]block[commandTime]{b, b}, values, values
	u.result.Reset(output)
	return u
}

// Apply returns the updates that some commands make, or nil. The output is the results of the
// earlier calls, whose commands were all in earlier epochs.
func (u *Upserter) Apply(commands, output []*arrange.RawBatch) *arrange.RawBatch {
	u.cursor.Reset(commands...)
	for u.keys.Reset(u.schema.Key); u.cursor.Next(&u.keys, blockKeys); u.keys.Reset(u.schema.Key) {
		u.blocks[0].find(commands, &u.keys)
		u.blocks[1].find(output, &u.keys)
		u.current.values.prepare(&u.blocks[0].finder, &u.blocks[1].finder)
		u.blocks[0].load()
		u.blocks[1].load()
		for k := range u.keys.Len() {
			u.loadKey(k)
			u.applyKey()
			if len(u.produced) > 0 {
				u.keys.Read(&u.key, k)
				u.current.sort(u.produced)
				writeKey(&u.result, &u.key, u.produced, u.current.values)
			}
		}
	}
	u.blocks[0].release()
	u.blocks[1].release()
	return u.result.Batch()
}

// loadKey sorts the key's commands by time, and sums its output to one value or none.
func (u *Upserter) loadKey(k int) {
	u.current.values.reset()
	u.commands.load(&u.blocks[0], k)
	u.current.load(&u.blocks[1], k)
	ranks := u.current.values.rank()
	relabel(u.commands.active, ranks)
	relabel(u.current.active, ranks)
	u.current.compact(&commandTime{math.MaxUint64})
	slices.SortFunc(u.commands.active, func(a, b entry[commandTime]) int {
		return cmp.Or(compareTimes(&a.time, &b.time), cmp.Compare(a.val, b.val))
	})
}

func (u *Upserter) applyKey() {
	var val uint64
	present := len(u.current.active) > 0
	if present {
		val = u.current.active[0].val
	}
	u.produced = u.produced[:0]
	for i, c := range u.commands.active {
		epoch, sets := commandTime{c.time[0]}, c.time[1]&1 == 1
		superseded := i+1 < len(u.commands.active) && u.commands.active[i+1].time[0] == epoch[0]
		if superseded || present && sets && val == c.val {
			continue
		}
		if present {
			u.produced = append(u.produced, entry[commandTime]{val, -1, epoch})
		}
		val, present = c.val, sets
		if present {
			u.produced = append(u.produced, entry[commandTime]{val, +1, epoch})
		}
	}
}
