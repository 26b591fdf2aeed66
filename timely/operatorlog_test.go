package timely

import (
	"reflect"
	"testing"

	"github.com/gyre-dataflow/gyre/internal/record"
)

type (
	dozens int
	gross  int
)

func (d dozens) Records() int { return 12 * int(d) }
func (g *gross) Records() int { return 144 * int(*g) }

func count[T any](data ...T) int { return counterOf(reflect.TypeFor[T]())(record.RowsOf(data)) }

func TestABundleCountsAsItsRecords(t *testing.T) {
	got := [...]int{count(1, 2), count[dozens](1, 2), count[gross](1, 2), count(new(gross(1)), new(gross(2))), count[Bundle](nil, dozens(1))}
	if want := [...]int{2, 36, 432, 432, 2}; got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}
