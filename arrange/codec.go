package arrange

import (
	"cmp"

	"github.com/gyre-dataflow/gyre/internal/record"
	"github.com/gyre-dataflow/gyre/progress"
)

// Update changes, by Diff, how many times a key has a value, from a time on.
type Update[K, V any] struct {
	Key  K
	Val  V
	Time progress.Time
	Diff int64
}

// A codec turns updates into columns and back. It is safe for concurrent use.
type codec[K, V any] struct {
	key, val *record.Codec[Update[K, V]]
	schema   Schema
}

func newCodec[K, V any](coordinates int) (*codec[K, V], error) {
	key, keyErr := record.ForField[Update[K, V]](record.Key, 0)
	val, valErr := record.ForField[Update[K, V]](record.Value, 1)
	if err := cmp.Or(keyErr, valErr); err != nil {
		return nil, err
	}
	return &codec[K, V]{key, val, Schema{Key: key.Shape(), Val: val.Shape(), Coordinates: coordinates}}, nil
}

// encode replaces the contents of columns.
func (c *codec[K, V]) encode(columns *Updates, updates []Update[K, V]) {
	columns.Reset(c.schema)
	c.key.Encode(&columns.Keys, updates)
	c.val.Encode(&columns.Vals, updates)
	for _, u := range updates {
		for i := range columns.Times {
			columns.Times[i].Append(u.Time[i])
		}
		columns.Diffs.Append(uint64(u.Diff))
	}
}

func (c *codec[K, V]) decode(columns *Updates) []Update[K, V] {
	updates := c.val.Decode(c.key.Decode(nil, &columns.Keys), &columns.Vals)
	for i := range updates {
		updates[i].Time, updates[i].Diff = columns.Time(i), int64(columns.Diffs.At(i))
	}
	return updates
}
