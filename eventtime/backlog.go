package eventtime

import (
	"slices"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/internal/diff"
	"github.com/gyre-dataflow/gyre/internal/record"
	"github.com/gyre-dataflow/gyre/internal/sorted"
)

// backlog holds changes until a time. It adds up those of one record and time, so its size follows what they amount to, and not how many there were.
type backlog[T any] struct {
	sorted.Agenda[differential.Counted[T]]
	// seen is the size at the last call of consolidate. Below twice base, adding up cannot be worth its cost.
	seen, base int
}

// consolidate should be called between epochs. It costs a constant for each change that has been added.
func (b *backlog[T]) consolidate() {
	const slack = 1 << 14
	b.base = max(min(b.base, b.Len()), b.Len()-b.seen) // The changes of one epoch are in memory together anyway.
	if b.Len() > 2*b.base+slack {
		if codec, err := record.For[T](record.Value); err == nil {
			b.Rewrite(func(changes []differential.Counted[T]) []differential.Counted[T] { return addUp(codec, changes) })
		}
		b.base = b.Len()
	}
	b.seen = b.Len()
}

// addUp leaves one change for each record whose changes do not cancel, in the order of their first.
func addUp[T any](codec *record.Codec[T], changes []differential.Counted[T]) []differential.Counted[T] {
	if len(changes) < 2 {
		return changes
	}
	var code []byte
	positions, sums := map[string]int{}, changes[:0]
	for i := range changes {
		code = codec.AppendOrdered(code[:0], &changes[i].Val)
		if at, found := positions[string(code)]; found {
			sums[at].Count = diff.Add(sums[at].Count, changes[i].Count)
		} else {
			positions[string(code)], sums = len(sums), append(sums, changes[i])
		}
	}
	clear(changes[len(sums):])
	return slices.DeleteFunc(sums, func(c differential.Counted[T]) bool { return c.Count == 0 })
}
