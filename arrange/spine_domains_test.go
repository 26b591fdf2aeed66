package arrange_test

import (
	"testing"

	"github.com/gyre-dataflow/gyre/arrange"
)

func TestMergeIdleFreesDataDeletedAlongATimeDomain(t *testing.T) {
	schema := narrow
	schema.Coordinates = 2
	trace := arrange.NewSpine(schema)
	c := newClaim(trace)
	trace.Insert(batchOf(schema, []update{{entry{time: Time{0, 0}}, +1}, {entry{time: Time{0, 1}}, -1}}), Frontier{{1, 2}})
	c.Acknowledge()
	c.since = Time{1, 2}
	mergeFully(t, trace)
	if trace.Len() > 0 {
		t.Errorf("%d updates are left, though all cancel at %v", trace.Len(), c.since)
	}
}
