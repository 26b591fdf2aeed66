package eventtime

import "time"

// Trigger says when a window gives a pane. With the zero value it gives one when the watermark reaches its end,
// and another in each epoch that brings it late events.
type Trigger struct {
	// Early asks for panes before the watermark reaches the end.
	Early Firing
	// Late, unless zero, makes late events wait. Any that still do when the horizon reaches the end get a last pane.
	Late Firing
	// SkipUnchanged leaves out the pane at the watermark if no event has come since the one before.
	SkipUnchanged bool
}

// Firing gives a pane when the first of its conditions that is not zero is met.
type Firing struct {
	// After is the processing time since the first event that no pane has shown. The pane comes in the first epoch after that,
	// which a [Reader] begins if need be. If the clock goes back by over a second, no timer stays further ahead of it than After.
	After time.Duration
	// Count is how many such events there are, at the end of an epoch.
	Count int64
}

func (t Trigger) check() {
	for _, f := range [...]Firing{t.Early, t.Late} {
		requireNotNegative("a trigger's delay", f.After)
		requireNotNegative("a trigger's count", f.Count)
	}
}

// Timing says where the watermark was when a pane was given.
type Timing uint8

// The watermark was before the window's end, reached it in that epoch, or had done so earlier.
const (
	Early Timing = iota
	OnTime
	Late
)

func (t Timing) String() string { return [...]string{"early", "on time", "late"}[t] }
