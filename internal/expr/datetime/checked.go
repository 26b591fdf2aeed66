package datetime

import (
	"math"
	"math/bits"
)

// checked does arithmetic and remembers whether any step overflowed, so that a formula needs one test at its end.
type checked struct{ overflowed bool }

func (c *checked) require(ok bool) {
	if !ok {
		c.overflowed = true
	}
}

func (c *checked) add(a, b int64) int64 {
	sum := a + b
	c.require((sum > a) == (b > 0))
	return sum
}

func (c *checked) sub(a, b int64) int64 {
	difference := a - b
	c.require((difference < a) == (b > 0))
	return difference
}

func (c *checked) mul(a, b int64) int64 { return c.narrow(product(a, b)) }

func (c *checked) narrow(w wide) int64 {
	c.require(w.hi == int64(w.lo)>>63)
	return int64(w.lo)
}

// small requires that n fits in 32 bits.
func (c *checked) small(n int64) int64 {
	c.require(n == int64(int32(n)))
	return n
}

// truncate returns the whole part of x.
func (c *checked) truncate(x float64) int64 {
	c.require(x >= math.MinInt64 && x < math.MaxInt64)
	return int64(x)
}

// wide is a signed integer of 128 bits.
type wide struct {
	hi int64
	lo uint64
}

func widen(n int64) wide { return wide{n >> 63, uint64(n)} }

func product(a, b int64) wide {
	hi, lo := bits.Mul64(uint64(a), uint64(b))
	return wide{int64(hi) - a>>63&b - b>>63&a, lo}
}

func (w wide) plus(v wide) wide {
	lo, carry := bits.Add64(w.lo, v.lo, 0)
	return wide{w.hi + v.hi + int64(carry), lo}
}

// floorDiv divides by a positive number, and leaves a remainder that is not negative.
func floorDiv(a, b int64) (quotient, remainder int64) {
	quotient, remainder = a/b, a%b
	negative := remainder >> 63
	return quotient + negative, remainder + b&negative
}

func abs(n int64) int64 { return max(n, -n) }

func pow10(n int) int64 {
	power := int64(1)
	for range n {
		power *= 10
	}
	return power
}
