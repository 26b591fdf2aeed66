package numeric

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/gyre-dataflow/gyre/internal/expr/limb"
	"github.com/gyre-dataflow/gyre/internal/testkit/exprtest"
)

func TestCases(t *testing.T) { exprtest.Check(t, functions()) }

func parse(text string) Value { return exprtest.Must(Parse([]byte(text))) }

func atoi(text string) int { return exprtest.Must(strconv.Atoi(text)) }

func randomDigits(r *rand.Rand, most int) string {
	alphabet := exprtest.Pick(r, "0123456789", "0123456789", "0123456789", "09", "0001", "05")
	digits := make([]byte, 1+r.IntN(most))
	for i := range digits {
		digits[i] = alphabet[r.IntN(len(alphabet))]
	}
	return string(digits)
}

// finite favours the edges of the compact form, and numbers near 1.
func finite(r *rand.Rand) string {
	sign := exprtest.Pick(r, "", "", "-")
	switch r.IntN(10) {
	case 0:
		return fmt.Sprint(sign, exprtest.Pick[uint64](r, 1<<63, 1<<62, 1e18, 1<<31, 1<<15, 3037000500, 2)+r.Uint64N(5)-2, "e", -r.IntN(2)*r.IntN(20))
	case 1:
		return sign + exprtest.Pick(r, "0", "0.00", "1", "1.0", "2", "10", "100", "0.5", "0.1", "0.9", "1.1", "1000", "10000", "0.001")
	case 2:
		return sign + exprtest.Pick(r, "1."+strings.Repeat("0", r.IntN(30)), "0."+strings.Repeat("9", r.IntN(30))) + randomDigits(r, 5)
	case 3:
		return fmt.Sprint(sign, randomDigits(r, 60), "e", r.IntN(300)-160)
	case 4, 5:
		return fmt.Sprint(sign, randomDigits(r, 22), "e", -r.IntN(22))
	case 6:
		return sign + randomDigits(r, 3) + exprtest.Pick(r, "", "", "", "", "."+strings.Repeat("0", r.IntN(950)))
	}
	return sign + randomDigits(r, 4) + "." + randomDigits(r, 4)
}

func number(r *rand.Rand) string {
	if r.IntN(15) == 0 {
		return exprtest.Pick(r, "NaN", "Infinity", "-Infinity")
	}
	return finite(r)
}

func numbers(r *rand.Rand) string {
	var list []string
	for range r.IntN(7) {
		list = append(list, number(r))
	}
	return strings.Join(list, ",")
}

func spelling(r *rand.Rand) string {
	text := exprtest.Pick(r, number(r), number(r), "0x1F", "-0o17", "0b1_01", "1_000.0_1e1_0", ".5", "5.", "inf", "0XffffFFFFffffFFFFf")
	return exprtest.Mangle(r, text, " ", "\t", "_", "_", ".", "e", "E", "-", "+", "0", "9", "x", "0x", "é")
}

func between(least, most int) exprtest.Generator {
	return func(r *rand.Rand) string { return strconv.Itoa(least + r.IntN(most-least+1)) }
}

func double(r *rand.Rand) string {
	return fmt.Sprint(exprtest.Pick(r, math.Float64frombits(r.Uint64()), parse(number(r)).nearestFloat(64)))
}

func single(r *rand.Rand) string {
	return fmt.Sprint(exprtest.Pick(r, math.Float32frombits(r.Uint32()), float32(parse(number(r)).nearestFloat(32))))
}

func show[T any](v T, err error) (string, error) { return fmt.Sprint(v), err }

func unary[T any](sql string, f func(Value) (T, error)) exprtest.Func {
	return exprtest.Func{SQL: sql, Args: []exprtest.Generator{number}, Eval: func(a []string) (string, error) { return show(f(parse(a[0]))) }}
}

func total[T any](sql string, f func(Value) T) exprtest.Func {
	return unary(sql, func(v Value) (T, error) { return f(v), nil })
}

func operator[T any](sql string, f func(Value, Value) (T, error)) exprtest.Func {
	return of(sql, func(a []string) (string, error) { return show(f(parse(a[0]), parse(a[1]))) }, number, number)
}

func of(sql string, eval func([]string) (string, error), args ...exprtest.Generator) exprtest.Func {
	return exprtest.Func{SQL: sql, Args: args, Eval: eval}
}

// inexact lets PostgreSQL round the wrong way where the true result is within a thousandth of a unit of a half.
func inexact(f exprtest.Func) exprtest.Func {
	f.Excuse = func(args []string, got, want string) bool {
		ours, errOurs := Parse([]byte(got))
		theirs, errTheirs := Parse([]byte(want))
		if errOurs != nil || errTheirs != nil || ours.Scale() != theirs.Scale() {
			return false
		}
		longer := append([]string{parse(args[0]).Trunc(maxInexactScale).String()}, args[1:]...)
		precise := parse(exprtest.Must(f.Eval(longer)))
		return precise.plus(theirs.Neg()).Abs().Cmp(New(501, ours.Scale()+3)) < 0
	}
	return f
}

func aggregate(name string, finish func(limb.Sums) (Value, bool, error)) exprtest.Func {
	return of(name+"(x) FROM unnest(string_to_array($1, ',')::numeric[]) x", func(a []string) (string, error) {
		var terms []limb.Term
		for text := range strings.FieldsFuncSeq(a[0], func(r rune) bool { return r == ',' }) {
			terms = parse(text).AppendSquareTerms(parse(text).AppendTerms(terms))
		}
		v, ok, err := finish(limb.Sort(terms))
		if !ok {
			return exprtest.Null, err
		}
		return show(v, err)
	}, numbers)
}

func spread(name string, s limb.Spread) exprtest.Func {
	return aggregate(name, func(sums limb.Sums) (Value, bool, error) { return Variance(sums, s) })
}

func functions() map[string]exprtest.Func {
	const order = "numeric_cmp($1, $2)"
	return map[string]exprtest.Func{
		"parse": of("$1::numeric", func(a []string) (string, error) { return show(Parse([]byte(a[0]))) }, spelling),
		"type": of(`"numeric"($1::numeric, numerictypmodin(ARRAY[$2, $3]::cstring[]))`, func(a []string) (string, error) {
			t := Type{atoi(a[1]), atoi(a[2])}
			if err := t.Check(); err != nil {
				return "", err
			}
			return show(t.Cast(parse(a[0])))
		}, number, between(0, 30), between(-10, 25)),
		// PostgreSQL sends a scale with an infinity, which it then ignores.
		"send": total("regexp_replace(encode(numeric_send($1), 'hex'), '^(00000000[df]000)0020$', '\\10000')", func(v Value) string {
			return hex.EncodeToString(v.AppendBinary(nil))
		}),
		"cmp": operator(order, func(v, w Value) (int, error) { return v.Cmp(w), nil }),
		"key": operator(order, func(v, w Value) (int, error) { return bytes.Compare(v.AppendKey(nil), w.AppendKey(nil)), nil }),

		"+":     operator("$1::numeric + $2", Value.Add),
		"-":     operator("$1::numeric - $2", Value.Sub),
		"*":     operator("$1::numeric * $2", Value.Mul),
		"/":     operator("$1::numeric / $2", Value.Quo),
		"%":     operator("$1::numeric % $2", Value.Mod),
		"div":   operator("div($1, $2)", Value.Div),
		"power": inexact(operator("$1::numeric ^ $2::numeric", Value.Pow)),
		"log":   inexact(operator("log($2, $1)", Value.Log)),

		"neg":        total("-$1::numeric", Value.Neg),
		"abs":        total("abs($1::numeric)", Value.Abs),
		"sign":       total("sign($1::numeric)", Value.Sign),
		"scale":      total("coalesce(scale($1), 0)", Value.Scale),
		"min_scale":  total("coalesce(min_scale($1), 0)", Value.MinScale),
		"trim_scale": total("trim_scale($1)", Value.TrimScale),
		"ceil":       unary("ceil($1::numeric)", Value.Ceil),
		"floor":      unary("floor($1::numeric)", Value.Floor),
		"sqrt":       unary("sqrt($1::numeric)", Value.Sqrt),
		"exp":        inexact(unary("exp($1::numeric)", Value.Exp)),
		"ln":         inexact(unary("ln($1::numeric)", Value.Ln)),
		"round":      of("round($1, $2)", func(a []string) (string, error) { return show(parse(a[0]).Round(atoi(a[1]))) }, number, between(-22, 25)),
		"trunc":      of("trunc($1, $2)", func(a []string) (string, error) { return show(parse(a[0]).Trunc(atoi(a[1])), nil) }, number, between(-22, 25)),
		"width_bucket": of("width_bucket($1::numeric, $2::numeric, $3::numeric, $4)", func(a []string) (string, error) {
			return show(parse(a[0]).WidthBucket(parse(a[1]), parse(a[2]), int32(atoi(a[3]))))
		}, number, number, number, between(0, 100)),

		"int2": unary("$1::numeric::int2", Value.Int16),
		"int4": unary("$1::numeric::int4", Value.Int32),
		"int8": unary("$1::numeric::int8", Value.Int64),
		"float4": unary("encode(float4send($1::numeric::float4), 'hex')", func(v Value) (string, error) {
			f, err := v.Float32()
			return fmt.Sprintf("%08x", math.Float32bits(f)), err
		}),
		"float8": unary("encode(float8send(nullif($1::numeric, 'NaN')::float8), 'hex')", func(v Value) (string, error) {
			f, err := v.Float64()
			if math.IsNaN(f) {
				return exprtest.Null, err
			}
			return fmt.Sprintf("%016x", math.Float64bits(f)), err
		}),
		"from_float4": of("$1::float4::numeric", func(a []string) (string, error) {
			return show(FromFloat32(float32(exprtest.Must(strconv.ParseFloat(a[0], 32)))), nil)
		}, single),
		"from_float8": of("$1::float8::numeric", func(a []string) (string, error) {
			return show(FromFloat64(exprtest.Must(strconv.ParseFloat(a[0], 64))), nil)
		}, double),

		"sum":         aggregate("sum", Sum),
		"avg":         aggregate("avg", Avg),
		"var_pop":     spread("var_pop", limb.Spread{}),
		"var_samp":    spread("var_samp", limb.Spread{Sample: true}),
		"stddev_pop":  spread("stddev_pop", limb.Spread{Root: true}),
		"stddev_samp": spread("stddev_samp", limb.Spread{Sample: true, Root: true}),
	}
}
