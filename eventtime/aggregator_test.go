package eventtime_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/gyre-dataflow/gyre/eventtime"
)

func TestMinAndMaxUseTheOrderOfRecords(t *testing.T) {
	ascending := []float64{math.NaN(), math.Inf(-1), math.Copysign(0, -1), 0, 2}
	want := []string{"NaN", "-Inf", "0", "0", "2"}
	of := func(a eventtime.Aggregator[float64, float64], i, j int) string {
		return fmt.Sprint(a.Combine(a.Of(ascending[i]), a.Of(ascending[j])))
	}
	for i := range ascending {
		for j := range ascending {
			least, greatest := of(eventtime.Min[float64](), i, j), of(eventtime.Max[float64](), i, j)
			if least != want[min(i, j)] || greatest != want[max(i, j)] {
				t.Errorf("%v and %v have the minimum %s and the maximum %s", ascending[i], ascending[j], least, greatest)
			}
		}
	}
}
