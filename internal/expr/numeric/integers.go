package numeric

import (
	"math"
	"math/big"
	"math/bits"
)

// This file has the arithmetic of coefficients.

const bitsPerDigit = math.Ln10 / math.Ln2

var pow10 = [...]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19}

// compactDigits is the most digits that are sure to fit in a compact value.
const compactDigits = 18

func bigPow10(n int) *big.Int {
	if n < len(pow10) {
		return new(big.Int).SetUint64(pow10[n])
	}
	return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil)
}

func magnitude(n int64) uint64 { return uint64(max(n, -n)) }

// withSign negates m if like is negative.
func withSign(m uint64, like int64) int64 {
	negative := like >> 63
	return int64(m) ^ negative - negative
}

// mul64 returns a × b, and whether that is compact.
func mul64(a, b int64) (int64, bool) {
	hi, lo := bits.Mul64(magnitude(a), magnitude(b))
	return a * b, hi|lo>>63 == 0
}

// shift64 returns a × 10^n, and whether that is compact.
func shift64(a int64, n int) (int64, bool) {
	if n > compactDigits {
		return 0, a == 0
	}
	return mul64(a, int64(pow10[n]))
}

// align returns two coefficients at the greater of their scales, if both are compact there.
func align(v, w Value) (a, b int64, ok bool) {
	a, b, ok = v.small, w.small, true
	if v.scale < w.scale {
		a, ok = shift64(a, int(w.scale-v.scale))
	} else if v.scale > w.scale {
		b, ok = shift64(b, int(v.scale-w.scale))
	}
	return a, b, ok && v.form|w.form == compact
}

type rounding uint8

const (
	towardZero rounding = iota
	halfAwayFromZero
)

// quo128 returns a × 10^n / b as an integer, if the dividend can be found in 128 bits.
func quo128(a, b int64, n int, mode rounding) (Value, bool) {
	const step = len(pow10) - 1
	a, ok := shift64(a, max(n-step, 0))
	if !ok {
		return Value{}, false
	}
	divisor := magnitude(b)
	hi, lo := bits.Mul64(magnitude(a), pow10[min(n, step)])
	if mode == halfAwayFromZero {
		var carry uint64
		lo, carry = bits.Add64(lo, divisor/2, 0)
		hi += carry
	}
	lo, _ = bits.Div64(hi%divisor, lo, divisor)
	return from128(hi/divisor, lo, a^b), true
}

// from128 returns the integer that has a magnitude, and the sign of like. One that is wide takes a single allocation, which
// matters because a quotient has up to 20 digits even when its operands are small.
func from128(hi, lo uint64, like int64) Value {
	if hi|lo>>63 == 0 {
		return Value{small: withSign(lo, like)}
	}
	n := new(struct {
		big.Int
		words [128 / bits.UintSize]big.Word
	})
	for i := range n.words {
		at := i * bits.UintSize
		n.words[i] = big.Word([...]uint64{lo, hi}[at/64] >> (at % 64))
	}
	n.SetBits(n.words[:])
	if like < 0 {
		n.Neg(&n.Int)
	}
	return Value{large: &n.Int, form: wide}
}

// quoBig returns a / b as a new integer.
func quoBig(a, b *big.Int, mode rounding) *big.Int {
	q, r := new(big.Int).QuoRem(a, b, new(big.Int))
	if mode == halfAwayFromZero && r.Lsh(r, 1).CmpAbs(b) >= 0 {
		q.Add(q, r.SetInt64(int64(a.Sign()*b.Sign())))
	}
	return q
}

// digitCount returns the number of decimal digits in m, which is none for 0.
func digitCount(m uint64) int {
	n := bits.Len64(m) * 1233 >> 12 // 1233/4096 is just under log10(2).
	if m >= pow10[n] {
		n++
	}
	return n
}
