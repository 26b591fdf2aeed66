package eventtime

import (
	"errors"
	"fmt"

	"github.com/gyre-dataflow/gyre/internal/fault"
	"github.com/gyre-dataflow/gyre/internal/temporal"
)

// Window is the times from Start up to, but not including, End.
type Window struct{ Start, End int64 }

func (w Window) String() string { return fmt.Sprintf("[%d, %d)", w.Start, w.End) }

// Windows is a way to group a key's events by time. Its lengths must be from 1 to 2^60.
type Windows struct {
	size, slide, offset int64
	// sessions says that size is a gap.
	sessions bool
}

// Tumbling returns windows of a size, end to end, one of which starts at 0.
func Tumbling(size int64) Windows { return Sliding(size, size) }

// Sliding returns windows of a size that start at each multiple of slide. An event costs in proportion to size/slide.
func Sliding(size, slide int64) Windows { return Windows{size: size, slide: slide} }

// Sessions returns windows that run from an event until gap after the last, where each is less than gap after the one before.
// So sessions that only touch stay apart.
//
// A session that the horizon has passed is final, and an event before its end is refused. Its key remembers it for four gaps
// more. After that, keys share a record of the last one forgotten, so a chain of late events that reaches that far back may be refused.
func Sessions(gap int64) Windows { return Windows{size: gap, slide: gap, sessions: true} }

// Offset returns the same tumbling or sliding windows, later by d, which may be negative.
func (w Windows) Offset(d int64) Windows {
	if w.slide > 0 {
		w.offset = (w.offset + d%w.slide) % w.slide
	}
	return w
}

func (w Windows) check() {
	if w.sessions && w.offset != 0 {
		fault.Raise(errors.New("sessions cannot have an offset"))
	}
	requireLength("a window's size or gap", w.size)
	requireLength("a window's slide", w.slide)
}

// with checks the windows and a trigger, and returns them as package temporal takes them.
func (w Windows) with(t Trigger, commutative, onlyAdds bool) temporal.Windowing {
	w.check()
	t.check()
	return temporal.Windowing{
		Size: w.size, Slide: w.slide, Offset: w.offset, Sessions: w.sessions, Commutative: commutative, OnlyAdds: onlyAdds,
		Trigger: temporal.Trigger{Early: temporal.Firing(t.Early), Late: temporal.Firing(t.Late), SkipUnchanged: t.SkipUnchanged},
	}
}
