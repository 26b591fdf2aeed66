package float

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/gyre-dataflow/gyre/internal/expr/limb"
	"github.com/gyre-dataflow/gyre/internal/testkit/exprtest"
)

func TestCases(t *testing.T) { exprtest.Check(t, functions()) }

func parse[F Float](text string) F { return exprtest.Must(Parse[F]([]byte(text))) }

func show[F Float](f F, err error) (string, error) { return string(AppendText(nil, f)), err }

func random[F Float](r *rand.Rand) F {
	anything := math.Float64frombits(r.Uint64())
	if isReal[F]() {
		anything = float64(math.Float32frombits(r.Uint32()))
	}
	return F(exprtest.Pick(r, 1.0, -1) * exprtest.Pick(r,
		anything,
		exprtest.Pick(r, 0, 1, math.Inf(1), math.NaN(), math.MaxFloat64, math.MaxFloat32, 5e-324, 1e-45, 1e-4, 1e6, 1e15),
		exprtest.Pick[float64](r, 0, 1<<15, 1<<31, 1<<63)+float64(r.IntN(9)-4)/2,
		parse[float64](fmt.Sprint(r.Int64N(1<<r.IntN(57)), "e", r.IntN(35)-10)),
		math.Ldexp(float64(r.Int64N(1<<r.IntN(54))), r.IntN(60)-30),
	))
}

func number[F Float](r *rand.Rand) string { return fmt.Sprint(random[F](r)) }

func spelling(r *rand.Rand) string {
	text := exprtest.Pick(r, number[float64](r), number[float32](r), "0x1.8p3", "0XfF", ".5", "5.", "infinity", "nan(1)", "1e-323", "0e999")
	return exprtest.Mangle(r, text, " ", "\t", "_", ".", "e", "E", "p", "-", "+", "0", "9", "x", "0x", "é")
}

// summands have sums that PostgreSQL need not round.
func summands(r *rand.Rand) string {
	var list []string
	for range r.IntN(5) {
		list = append(list, exprtest.Pick(r, fmt.Sprint(float64(r.IntN(999)-500)/8), "1", "-1", "0", "-0", exprtest.Pick(r, "NaN", "Inf", "-Inf")))
	}
	return strings.Join(list, ",")
}

func of(sql string, eval func([]string) (string, error), args ...exprtest.Generator) exprtest.Func {
	return exprtest.Func{SQL: sql, Args: args, Eval: eval}
}

func cast[I any](to string, f func(float64) (I, error)) exprtest.Func {
	return of("$1::float8::"+to, func(a []string) (string, error) {
		n, err := f(parse[float64](a[0]))
		return fmt.Sprint(n), err
	}, number[float64])
}

func aggregate[F Float](name, typeName string, finish func(limb.Sums) (F, bool, error)) exprtest.Func {
	return of(name+"(x) FROM unnest(string_to_array($1, ',')::"+typeName+"[]) x", func(a []string) (string, error) {
		var terms []limb.Term
		for text := range strings.FieldsFuncSeq(a[0], func(r rune) bool { return r == ',' }) {
			terms = AppendTerms(terms, float64(parse[F](text)))
		}
		f, ok, err := finish(limb.Sort(terms))
		if !ok {
			return exprtest.Null, err
		}
		return show(f, err)
	}, summands)
}

func addFunctions[F Float](funcs map[string]exprtest.Func, name string) {
	text := func(a []string) (string, error) { return show(Parse[F]([]byte(a[0]))) }
	funcs[name] = of("$1::"+name, text, number[F])
	funcs[name+" parse"] = of("$1::"+name, text, spelling)
	funcs[name+" power of two"] = of("$1::"+name, text, func(r *rand.Rand) string {
		return fmt.Sprint(F(math.Ldexp(1, exprtest.Pick(r, r.IntN(277)-149, r.IntN(2098)-1074)))) // Their neighbours are not equally far.
	})
	funcs[name+" sum"] = aggregate("sum", name, Sum[F])
	for symbol, f := range map[string]func(a, b F) (F, error){"+": Add[F], "-": Sub[F], "*": Mul[F], "/": Quo[F]} {
		funcs[name+" "+symbol] = of("$1::"+name+" "+symbol+" $2", func(a []string) (string, error) {
			return show(f(parse[F](a[0]), parse[F](a[1])))
		}, number[F], number[F])
	}
}

func functions() map[string]exprtest.Func {
	funcs := map[string]exprtest.Func{
		"int2": cast("int2", Int16),
		"int4": cast("int4", Int32),
		"int8": cast("int8", Int64),
		"real": of("$1::float8::real", func(a []string) (string, error) { return show(Real(parse[float64](a[0]))) }, number[float64]),
		"cmp": of("btfloat8cmp($1, $2)", func(a []string) (string, error) {
			return fmt.Sprint(Compare(parse[float64](a[0]), parse[float64](a[1]))), nil
		}, number[float64], number[float64]),
		"avg": aggregate("avg", "float8", func(sums limb.Sums) (float64, bool, error) {
			f, ok := Avg(sums)
			return f, ok, nil
		}),
	}
	addFunctions[float32](funcs, "float4")
	addFunctions[float64](funcs, "float8")
	return funcs
}

func TestWordsAndTextKeepValues(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	same := func(a, b float64) bool {
		return math.Float64bits(a) == math.Float64bits(b) || math.IsNaN(a) && math.IsNaN(b)
	}
	for range 10000 {
		a, b := random[float64](r), random[float64](r)
		if !same(FromWord(Word(a)), a) || !same(parse[float64](string(AppendText(nil, a))), a) {
			t.Fatalf("%v does not survive being stored or printed", a)
		}
		want := cmp.Compare(-b, -a) // Go puts NaN first.
		if Compare(a, b) != want || (a != 0 || b != 0) && cmp.Compare(Word(a), Word(b)) != want {
			t.Fatalf("%v and %v are out of order", a, b)
		}
	}
}

func TestRowsDoNotAllocate(t *testing.T) {
	buf, terms := make([]byte, 0, 32), make([]limb.Term, 0, 10)
	allocations := testing.AllocsPerRun(10, func() {
		f := exprtest.Must(Parse[float64](AppendText(buf, 1e23)))
		AppendSquareTerms(AppendTerms(terms, f), f)
	})
	if allocations != 0 {
		t.Errorf("got %v allocations", allocations)
	}
}
