package numeric

import (
	"bytes"
	"encoding/hex"
	"errors"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/gyre-dataflow/gyre/internal/expr/limb"
	"github.com/gyre-dataflow/gyre/internal/sqlstate"
	"github.com/gyre-dataflow/gyre/internal/testkit/exprtest"
)

func rational(v Value) *big.Rat {
	r, _ := new(big.Rat).SetString(v.String())
	return r
}

func hasCode(err error, code sqlstate.Code) bool {
	e, ok := errors.AsType[*sqlstate.Error](err)
	return ok && e.Code == code
}

func TestArithmeticMatchesRationals(t *testing.T) {
	for seed := range uint64(5000) {
		r := rand.New(rand.NewPCG(seed, 0))
		v, w := parse(finite(r)), parse(finite(r))
		a, b := rational(v), rational(w)
		check := func(name string, f func(Value) (Value, error), exact *big.Rat) {
			got := exprtest.Must(f(w))
			want := parse(exact.FloatString(got.Scale()))
			if got.String() != want.String() || got.form != want.form || name != "/" && rational(got).Cmp(exact) != 0 {
				t.Fatalf("seed %d: %v %s %v = %v, want %v", seed, v, name, w, got, exact)
			}
		}
		check("+", v.Add, new(big.Rat).Add(a, b))
		check("-", v.Sub, new(big.Rat).Sub(a, b))
		check("*", v.Mul, new(big.Rat).Mul(a, b))
		if b.Sign() != 0 {
			q := new(big.Rat).Quo(a, b)
			whole := new(big.Rat).SetInt(new(big.Int).Quo(q.Num(), q.Denom()))
			check("/", v.Quo, q)
			check("div", v.Div, whole)
			check("%", v.Mod, new(big.Rat).Sub(a, whole.Mul(whole, b)))
		}
		if got, want := v.Cmp(w), a.Cmp(b); got != want {
			t.Fatalf("seed %d: %v compared with %v is %d, want %d", seed, v, w, got, want)
		}
		scaled := new(big.Rat).Mul(a, big.NewRat(100, 1))
		if n, ok := v.Coefficient(2); ok != (scaled.IsInt() && scaled.Num().BitLen() < 64) || ok && n != scaled.Num().Int64() {
			t.Fatalf("seed %d: the coefficient of %v at scale 2 is %d, %t", seed, v, n, ok)
		}
	}
}

func TestFormsKeepValuesAndOrder(t *testing.T) {
	texts := []string{"1e131071", "-1e131071", "1e-16383", "-1e-16383", "0e-16383"}
	r := rand.New(rand.NewPCG(1, 0))
	for range 400 {
		texts = append(texts, number(r))
	}
	for _, exponent := range []string{"120", "122", "124", "-122", "-124", "-126"} { // The tags run out here.
		texts = append(texts, "1e"+exponent, "-99e"+exponent)
	}
	for i, text := range texts {
		v := parse(text)
		want, stored := v.String(), Stored(v.AppendStored(nil))
		if stored.Value().String() != want || string(stored.AppendText(nil)) != want || exprtest.Must(ParseBinary(v.AppendBinary(nil))).String() != want {
			t.Fatalf("%s does not survive being stored or sent", text)
		}
		if !bytes.Equal(stored.Key(), v.AppendKey(nil)) || !bytes.Equal(stored, exprtest.Must(AppendParsed(nil, []byte(text)))) {
			t.Fatalf("%s has more than one stored form", text)
		}
		for _, other := range texts[max(i-20, 0):i] {
			w := parse(other)
			key := w.AppendKey(nil)
			if order := v.Cmp(w); bytes.Compare(stored.Key(), key) != order || order != 0 && (bytes.HasPrefix(stored, key) || bytes.HasPrefix(key, stored.Key())) {
				t.Fatalf("%s and %s have the keys %x and %x", text, other, stored.Key(), key)
			}
		}
	}
}

func TestLogarithmsAreRightAtHighPrecisions(t *testing.T) {
	for _, v := range []Value{New(2147483648, 0), New(3, 1000)} {
		precise := v.lnTo(5000)
		for _, scale := range []int{16, 25, 100, 225, 500, 1000, 2000, 4000} {
			if v.lnTo(scale).Cmp(precise.rescale(scale, halfAwayFromZero)) != 0 {
				t.Fatalf("the logarithm of %.20s is wrong at scale %d", v, scale)
			}
		}
	}
}

func TestParseBinary(t *testing.T) {
	for data, want := range map[string]string{
		"0002 0000 4000 0002 0001 0929":      "-1.23", // The scale hides two digits.
		"0001 fffe 4000 0002 0001":           "0.00",
		"0003 0002 0000 0000 0000 0007 0000": "70000",
		"0000 0000 d000 0020":                "Infinity",
		"0000 0000 0000":                     "",
		"0001 0000 0000 0000":                "",
		"0000 0000 0000 0000 0001":           "",
		"0001 0000 0000 0000 2710":           "",
		"0000 0000 1000 0000":                "",
		"0000 0000 0000 4000":                "",
	} {
		v, err := ParseBinary(exprtest.Must(hex.DecodeString(strings.ReplaceAll(data, " ", ""))))
		if want == "" && !hasCode(err, sqlstate.InvalidBinaryRepresentation) || want != "" && (err != nil || v.String() != want) {
			t.Errorf("%s: got %v, %v; want %q", data, v, err, want)
		}
	}
}

func TestTheLargestNumberIsTheLimit(t *testing.T) {
	largest, half := parse(strings.Repeat("9", MaxIntegerDigits)), New(5, 1)
	beyond := exprtest.Must(largest.Add(half))
	_, errAdd := beyond.Add(half)
	_, errCeil := beyond.Ceil()
	_, errRound := largest.Round(-1)
	_, errHex := Parse([]byte("0x" + strings.Repeat("f", 1<<20)))
	terms := largest.AppendSquareTerms(largest.AppendTerms(nil))
	if v, _, err := Sum(limb.Sort(terms)); err != nil || v.Cmp(largest) != 0 {
		t.Errorf("the sum of the largest number alone is another: %v", err)
	}
	_, _, errTwice := Sum(limb.Sort(largest.AppendTerms(terms)))
	for i, err := range []error{errAdd, errCeil, errRound, errHex, errTwice} {
		if !hasCode(err, sqlstate.NumericValueOutOfRange) {
			t.Errorf("operation %d: got %v, want overflow", i, err)
		}
	}
}

// The sums are kept as an index would keep them, while rows come and go with large multiplicities.
func TestSumsFollowRows(t *testing.T) {
	for seed := range uint64(100) {
		r := rand.New(rand.NewPCG(seed, 0))
		limbs, rows := map[uint32]int64{}, map[string]int64{}
		pool := []string{number(r), finite(r), finite(r), finite(r), finite(r)}
		for range 20 {
			text, diff := exprtest.Pick(r, pool...), 1+r.Int64N(1<<r.IntN(35))
			if rows[text] != 0 {
				diff = -rows[text]
			}
			rows[text] += diff
			for _, term := range parse(text).AppendSquareTerms(parse(text).AppendTerms(nil)) {
				limbs[term.Limb] += term.Amount * diff
			}
			var terms []limb.Term
			for number, amount := range limbs {
				terms = append(terms, limb.Term{Limb: number, Amount: amount})
			}
			checkSums(t, limb.Sort(terms), rows)
		}
	}
}

func checkSums(t *testing.T, sums limb.Sums, rows map[string]int64) {
	t.Helper()
	var want Value
	var n, values, squares big.Rat
	for text, count := range rows {
		if count == 0 {
			continue
		}
		v, times := parse(text), big.NewRat(count, 1)
		want = exprtest.Must(want.Add(exprtest.Must(v.Mul(New(count, 0)))))
		n.Add(&n, times)
		if v.IsFinite() {
			values.Add(&values, times.Mul(times, rational(v)))
			squares.Add(&squares, times.Mul(times, rational(v)))
		}
	}
	got, ok, err := Sum(sums)
	if err != nil || ok != (n.Sign() != 0) || got.String() != want.String() || got.IsFinite() && rational(got).Cmp(&values) != 0 {
		t.Fatalf("the sum of %v is %v, %t, %v; want %v", rows, got, ok, err, want)
	}
	if ok && got.IsFinite() {
		mean := values.Quo(&values, &n)
		variance := squares.Sub(squares.Quo(&squares, &n), mean.Mul(mean, mean))
		if got, _, err := Variance(sums, limb.Spread{}); err != nil || got.String() != variance.FloatString(got.Scale()) {
			t.Fatalf("the variance of %v is %v, %v; want %v", rows, got, err, variance)
		}
	}
}

func TestCompactValuesDoNotAllocate(t *testing.T) {
	text, buf, terms := []byte("-21168.23"), make([]byte, 0, 64), make([]limb.Term, 0, 16)
	allocations := testing.AllocsPerRun(10, func() {
		price := exprtest.Must(Parse(text))
		v := exprtest.Must(price.Mul(exprtest.Must(New(1, 0).Sub(New(4, 2)))))
		v = exprtest.Must(Type{15, 2}.Cast(exprtest.Must(v.Quo(New(70, 0)))))
		v = exprtest.Must(ParseBinary(Stored(v.AppendStored(buf)).Value().AppendBinary(buf)))
		v, _, _ = Sum(limb.Sort(price.AppendTerms(v.AppendTerms(terms))))
		if string(v.AppendText(buf)) != "-21458.54" || v.Cmp(price) >= 0 {
			t.Fatal(v.String())
		}
	})
	if allocations != 0 {
		t.Errorf("got %v allocations", allocations)
	}
}

func BenchmarkCompact(b *testing.B) {
	price, rate, buf, terms := New(2116823, 2), New(96, 2), make([]byte, 0, 64), make([]limb.Term, 0, 16)
	stored, text := Stored(price.AppendStored(nil)), price.AppendText(nil)
	for name, f := range map[string]func(){
		"add":   func() { _, _ = price.Add(rate) },
		"mul":   func() { _, _ = price.Mul(rate) },
		"quo":   func() { _, _ = price.Quo(price) },
		"terms": func() { terms = price.AppendTerms(terms[:0]) },
		"parse": func() { _, _ = Parse(text) },
		"store": func() { buf = price.AppendStored(buf[:0]) },
		"load":  func() { _ = stored.Value() },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				f()
			}
		})
	}
}
