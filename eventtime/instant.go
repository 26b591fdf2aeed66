package eventtime

import (
	"fmt"
	"math"

	"github.com/gyre-dataflow/gyre/internal/fault"
	"github.com/gyre-dataflow/gyre/internal/rel"
)

const (
	// Beginning is the watermark of a stream of which nothing is known.
	Beginning int64 = math.MinInt64
	// End is the watermark of a stream that has ended. As a lateness, a disorder or a width it means no limit.
	End int64 = math.MaxInt64
)

// Sources refuse times beyond ±mostTime, and lengths are at most mostLength, so that window bounds cannot overflow.
const (
	mostTime   = 1 << 62
	mostLength = 1 << 60
)

// after and before add and subtract a length that is not negative, and stop at [End] and [Beginning].
func after(t, d int64) int64  { return rel.After(t, d) }
func before(t, d int64) int64 { return rel.Before(t, d) }

// requireLength fails the run unless n is from 1 to mostLength.
func requireLength(what string, n int64) {
	if n < 1 || n > mostLength {
		fault.Raise(fmt.Errorf("%s must be from 1 to 2^60, not %d", what, n))
	}
}

func requireNotNegative[N ~int | ~int64](what string, n N) {
	if n < 0 {
		fault.Raise(fmt.Errorf("%s must not be negative, and is %v", what, n))
	}
}
