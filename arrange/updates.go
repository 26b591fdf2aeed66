package arrange

import (
	"github.com/gyre-dataflow/gyre/internal/column"
	"github.com/gyre-dataflow/gyre/progress"
)

type frontier = progress.Antichain[progress.Time]

// Schema is the form of some updates.
type Schema struct {
	Key, Val column.Shape
	// Coordinates is how many coordinates of each time are stored.
	Coordinates int
}

// Updates is a sequence of updates in columns of equal length.
type Updates struct {
	Keys, Vals column.Records
	Times      []column.Vector // one for each coordinate
	Diffs      column.Vector   // of int64
}

// Reset empties u, gives it a schema, and keeps its storage.
func (u *Updates) Reset(s Schema) {
	u.Keys.Reset(s.Key)
	u.Vals.Reset(s.Val)
	u.Times = column.Resize(u.Times, s.Coordinates)
	u.Diffs.Reset()
}

// Len returns the number of updates.
func (u *Updates) Len() int { return u.Diffs.Len() }

// Time returns the time of update i.
func (u *Updates) Time(i int) (t progress.Time) {
	for c := range u.Times {
		t[c] = u.Times[c].At(i)
	}
	return t
}

// Select replaces the contents of u by the updates of src at the given positions.
func (u *Updates) Select(src *Updates, positions []int) {
	u.Reset(Schema{src.Keys.Shape(), src.Vals.Shape(), len(src.Times)})
	u.gather(src, positions)
}

func (u *Updates) gather(src *Updates, positions []int) {
	u.Keys.Gather(&src.Keys, positions)
	u.Vals.Gather(&src.Vals, positions)
	for c := range u.Times {
		u.Times[c].Gather(&src.Times[c], positions)
	}
	u.Diffs.Gather(&src.Diffs, positions)
}

// word returns a column by number: the key's words come first, then the value's,
// and then the time's. That is the order in which they sort.
func (u *Updates) word(i int) *column.Vector {
	if i < len(u.Keys.Words) {
		return &u.Keys.Words[i]
	}
	i -= len(u.Keys.Words)
	if i < len(u.Vals.Words) {
		return &u.Vals.Words[i]
	}
	return &u.Times[i-len(u.Vals.Words)]
}
