package limb

import (
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestDigitsAreSmallAndAddUp(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	for range 2000 {
		hi, lo, shift, sign := r.Uint64()>>r.IntN(80), r.Uint64()<<r.IntN(70), r.Uint32N(200), r.Int64N(2)*2-1
		want := new(big.Int).SetUint64(hi)
		want.Lsh(want, 64).Add(want, new(big.Int).SetUint64(lo)).Lsh(want, uint(shift)).Mul(want, big.NewInt(sign))
		terms, got := Append(nil, Values, sign, hi, lo, shift), new(big.Int)
		for _, term := range terms {
			if digit := term.Amount * sign; digit <= 0 || digit >= 1<<Bits {
				t.Fatalf("%v has the term %v", want, term)
			}
			got.Add(got, new(big.Int).Lsh(big.NewInt(term.Amount), uint(term.Limb-Values)*Bits))
		}
		if got.Cmp(want) != 0 || !slices.Equal(terms, AppendBig(nil, Values, want)) {
			t.Fatalf("%v is split as %v and as %v", want, terms, AppendBig(nil, Values, want))
		}
	}
}
