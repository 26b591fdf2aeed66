// Package diff is the arithmetic of differences, which must never wrap.
package diff

import (
	"errors"
	"math"

	"github.com/gyre-dataflow/gyre/internal/fault"
)

// ErrOverflow is the fault raised for a result beyond int64.
var ErrOverflow = errors.New("a difference overflows int64")

// Add returns a+b.
func Add(a, b int64) int64 {
	sum := a + b
	if (a^sum)&(b^sum) < 0 {
		overflow()
	}
	return sum
}

// Sum adds differences in any order. Only the total has to fit, so that order cannot cause an overflow.
type Sum struct {
	low int64
	// carry is how often low has wrapped upwards, less how often downwards.
	carry int64
}

// Plus returns the sum with one more difference.
func (s Sum) Plus(d int64) Sum {
	low := s.low + d
	if (s.low^low)&(d^low) < 0 {
		s.carry += d>>63 | 1
	}
	return Sum{low, s.carry}
}

// Total returns the sum.
func (s Sum) Total() int64 {
	if s.carry != 0 {
		overflow()
	}
	return s.low
}

// Mul returns a*b.
func Mul(a, b int64) int64 {
	if a == 1 {
		return b
	}
	return mul(a, b)
}

func mul(a, b int64) int64 {
	product := a * b
	small := a == int64(int32(a)) && b == int64(int32(b))
	if !small && a != 0 && (product/a != b || a == -1 && b == math.MinInt64) {
		overflow()
	}
	return product
}

// Neg returns -a.
func Neg(a int64) int64 {
	if a == math.MinInt64 {
		overflow()
	}
	return -a
}

//go:noinline
func overflow() { fault.Raise(ErrOverflow) }
