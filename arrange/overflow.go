package arrange

import "github.com/gyre-dataflow/gyre/internal/column"

// SafeWeight is the [Weight] below which no sum of differences can overflow.
const SafeWeight = 1 << 62

// Weight returns at least the sum of the magnitudes of some pages' differences, but for rounding.
func Weight(pages []*Page) (weight float64) {
	for _, p := range pages {
		weight += float64(p.rows) * max(-float64(int64(p.diffs.Min)), float64(int64(p.diffs.Max)))
	}
	return weight
}

// CheckSums panics if a batch takes the count of any record beyond an int64, given all the earlier ones. Otherwise that would be found only
// by a later merge, when it is too late to refuse the batch. Times must be just epochs. It costs nothing unless the counts are enormous.
func CheckSums(schema Schema, fresh *RawBatch, earlier []*RawBatch) {
	weight := fresh.weight
	for _, b := range earlier {
		weight += b.weight
	}
	if weight < SafeWeight {
		return
	}
	var finder Finder
	var keys column.Records
	var found Updates
	sum := NewBatcher(schema)
	for _, page := range fresh.pages {
		keys.Reset(schema.Key)
		page.keys.AppendTo(&keys, 0, page.nkey)
		finder.Find(earlier, &keys)
		found.Reset(schema)
		for other, hits := range finder.All() {
			for _, hit := range hits {
				other.UnpackHit(&found, hit)
			}
		}
		page.Unpack(&found)
		sum.Add(found.Pack().At(0))
		sum.Seal(nil)
	}
}
