package eventtime

import (
	"fmt"
	"math"

	"github.com/gyre-dataflow/gyre/internal/fault"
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

// after returns t+d, or End. D must not be negative.
func after(t, d int64) int64 {
	if d == End || t > End-d {
		return End
	}
	return t + d
}

// before returns t−d, or Beginning. Nothing trails End. D must not be negative.
func before(t, d int64) int64 {
	switch {
	case t == End:
		return End
	case d == End || t < Beginning+d:
		return Beginning
	}
	return t - d
}

// roundDown returns the last time at or before t that is offset plus a multiple of step.
func roundDown(t, step, offset int64) int64 {
	excess := (t - offset) % step
	if excess < 0 {
		excess += step
	}
	return t - excess
}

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

// alarm is a deadline, or none.
type alarm struct {
	at  int64
	set bool
}

// by brings the deadline forward to t.
func (a *alarm) by(t int64) {
	if !a.set || t < a.at {
		*a = alarm{t, true}
	}
}

// include brings the deadline forward to b's.
func (a *alarm) include(b alarm) {
	if b.set {
		a.by(b.at)
	}
}

func (a *alarm) due(now int64) bool { return a.set && a.at <= now }
