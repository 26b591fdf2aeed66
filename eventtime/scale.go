package eventtime

import "math"

// A scale turns the times of a [Sequence] into ticks, which are what its timeline counts. It is the step.
//
// A time's tick is the number of its step, less 2^62. So every time after −2^62 has one within the bounds of a stream, and none overflows
// when it is rounded up.
type scale int64

// tick takes [Beginning] to itself.
func (s scale) tick(time int64) int64 {
	switch step := int64(s); {
	case time == Beginning:
		return Beginning
	case step == 1:
		return time - mostTime
	case time > 0:
		return (time-1)/step + 1 - mostTime
	default:
		return time/step - mostTime
	}
}

// tickAfter returns the tick of a time plus a length that is not negative, or [End] if no time reaches that.
func (s scale) tickAfter(time, length int64) int64 {
	if time <= math.MaxInt64-length {
		return s.tick(time + length)
	}
	if steps := (uint64(time)+uint64(length)-1)/uint64(s) + 1; steps <= math.MaxInt64 {
		return int64(steps) - mostTime
	}
	return End
}

// firstTimeOf returns the least time that has a tick. There must be one.
func (s scale) firstTimeOf(tick int64) int64 { return (stepsOf(tick)-1)*int64(s) + 1 }

// stepsOf returns the number of a tick's step.
func stepsOf(tick int64) int64 { return tick + mostTime }

// ticksIn returns the most ticks by which two times can differ, if they are a length apart.
func (s scale) ticksIn(length int64) int64 {
	if length == 0 {
		return 0
	}
	return (length-1)/int64(s) + 1
}
