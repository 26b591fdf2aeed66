package named

import (
	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/internal/rel"
)

// split sends each record one of two ways, in one pass. F sets either first, and returns true, or second. Two filters and two
// maps would do the same, but would copy a large record four times.
func split[T, A, B any](c *differential.Collection[T], f func(record *T, first *A, second *B) bool) (*differential.Collection[A], *differential.Collection[B]) {
	var (
		firsts    rel.Slice[A]
		seconds   rel.Slice[B]
		positions [2][]int
	)
	first, second := (*rel.Collection)(c).Split("Split", rel.TypeOf[A](), rel.TypeOf[B](), func(data rel.Records) ([2]rel.Records, [2][]int) {
		records := rel.SliceOf[T](data)
		as, bs, left, right := firsts.Resize(len(records)), seconds.Resize(len(records)), positions[0][:0], positions[1][:0]
		for i := range records {
			if f(&records[i], &as[len(left)], &bs[len(right)]) {
				left = append(left, i)
			} else {
				right = append(right, i)
			}
		}
		firsts, seconds, positions = as[:len(left)], bs[:len(right)], [2][]int{left, right}
		return [2]rel.Records{&firsts, &seconds}, positions
	})
	return (*differential.Collection[A])(first), (*differential.Collection[B])(second)
}
