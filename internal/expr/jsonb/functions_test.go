package jsonb

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/gyre-dataflow/gyre/internal/expr/float"
	"github.com/gyre-dataflow/gyre/internal/expr/numeric"
	"github.com/gyre-dataflow/gyre/internal/testkit/exprtest"
)

func TestCases(t *testing.T) { exprtest.Check(t, functions()) }

func build(add func(*Builder)) (Value, error) {
	var b Builder
	add(&b)
	return b.Finish()
}

func tryParse(text string) (Value, error) { return build(func(b *Builder) { b.Parse([]byte(text)) }) }

func parse(text string) Value { return exprtest.Must(tryParse(text)) }

func show(v Value, err error) (string, error) {
	if v == nil {
		return exprtest.Null, err
	}
	text, err := v.AppendText(nil)
	return string(text), err
}

func orNull[T any](v T, ok bool, err error) (string, error) {
	if !ok {
		return exprtest.Null, err
	}
	return fmt.Sprint(v), err
}

func unquoted(v Value) (string, error) {
	text, ok, err := v.AppendUnquoted(nil)
	return orNull(string(text), ok, err)
}

// The generators draw on few keys and scalars, so that documents often have something in common.

func key(r *rand.Rand) string { return exprtest.Pick(r, "a", "a", "b", "aa", "0", "é", "") }

func index(r *rand.Rand) string { return strconv.Itoa(r.IntN(9) - 4) }

func flag(r *rand.Rand) string { return exprtest.Pick(r, "t", "f") }

func list(r *rand.Rand, separator string, item exprtest.Generator) string {
	items := make([]string, r.IntN(4))
	for i := range items {
		items[i] = item(r)
	}
	return strings.Join(items, separator)
}

func path(r *rand.Rand) string {
	return list(r, ",", func(r *rand.Rand) string {
		return exprtest.Pick(r, key(r), key(r), index(r), "0", "-1", exprtest.Pick(r, "NULL", " +1", "1 ", "2147483648", "-2147483648"))
	})
}

// texts reads what path writes, as string_to_array does.
func texts(s string) (elements []Text) {
	if s != "" {
		for element := range strings.SplitSeq(s, ",") {
			elements = append(elements, Text{[]byte(element), element == "NULL"})
		}
	}
	return elements
}

func nested(r *rand.Rand, depth int) string {
	inner := func(r *rand.Rand) string { return nested(r, depth-1) }
	switch n := r.IntN(8); {
	case depth > 0 && n < 3:
		return "[" + list(r, ",", inner) + "]"
	case depth > 0 && n < 6:
		return "{" + list(r, " , ", func(r *rand.Rand) string { return `"` + key(r) + `":` + inner(r) }) + "}"
	}
	rare := exprtest.Pick(r, "-0.0", "-12.5E+3", "1e-5", "123456789012345678901234567890", `"\u00e9\ud83d\ude00\/"`, `"\"\\\b\f\n\r\t\u001f\u007f"`,
		`"`+strings.Repeat("x", 240+r.IntN(20))+`"`)
	return exprtest.Pick(r, "null", "true", "false", "1", "1.0", `"a"`, `"`+key(r)+`"`, rare)
}

func document(r *rand.Rand) string { return nested(r, 1+r.IntN(3)) }

func small(r *rand.Rand) string { return nested(r, 1+r.IntN(2)) }

func spelling(r *rand.Rand) string {
	return exprtest.Mangle(r, document(r), " ", "\n", "\f", `"`, `\`, `\u`, `\u0000`, `\ud800`, `\udc00`, ",", ":", "[", "]", "{", "}", "-", "+", ".", "e", "0", "x")
}

func of(sql string, eval func([]string) (string, error), args ...exprtest.Generator) exprtest.Func {
	return exprtest.Func{SQL: strings.ReplaceAll(sql, "PATH", "string_to_array($2, ',', 'NULL')"), Args: args, Eval: eval}
}

// read is a function of a document and further arguments.
func read(sql string, eval func(Value, []string) (string, error), args ...exprtest.Generator) exprtest.Func {
	return of(sql, func(a []string) (string, error) { return eval(parse(a[0]), a[1:]) }, append([]exprtest.Generator{document}, args...)...)
}

func predicate(sql string, holds func(Value, string) bool, arg exprtest.Generator) exprtest.Func {
	return read(sql, func(v Value, a []string) (string, error) { return fmt.Sprint(holds(v, a[0]))[:1], nil }, arg)
}

// write checks that the result has the one stored form for its text.
func write(sql string, add func(*Builder, Value, []string), args ...exprtest.Generator) exprtest.Func {
	return read(sql, func(v Value, a []string) (string, error) {
		result, err := build(func(b *Builder) { add(b, v, a) })
		text, err := show(result, err)
		if err == nil && !bytes.Equal(result, parse(text)) {
			return "", fmt.Errorf("%s is stored as %x", text, result)
		}
		return text, err
	}, args...)
}

func atoi(text string) int { return exprtest.Must(strconv.Atoi(text)) }

func functions() map[string]exprtest.Func {
	number := func(r *rand.Rand) string {
		return exprtest.Pick(r, "NaN", "-Infinity", "-0", "1.50", "1e23", fmt.Sprint(r.NormFloat64()))
	}
	return map[string]exprtest.Func{
		"parse": {
			SQL: "$1::jsonb", Args: []exprtest.Generator{spelling},
			Eval: func(a []string) (string, error) { return show(tryParse(a[0])) },
			// Of two faults in a text we report the first. PostgreSQL reads a token ahead, and may report the second.
			Excuse: func(a []string, got, want string) bool {
				return !json.Valid([]byte(a[0])) && (got == "error 22P02" && want == "error 22P05" || got == "error 22003" && want == "error 22P02")
			},
		},
		"typeof": read("jsonb_typeof($1)", func(v Value, _ []string) (string, error) { return v.Kind().String(), nil }),
		"pretty": read("jsonb_pretty($1)", func(v Value, _ []string) (string, error) {
			text, err := v.AppendPretty(nil)
			return string(text), err
		}),
		"length": read("jsonb_array_length($1)", func(v Value, _ []string) (string, error) {
			n, err := v.Len()
			return strconv.Itoa(n), err
		}),
		"cmp": read("sign(jsonb_cmp($1, $2))", func(v Value, a []string) (string, error) {
			return strconv.Itoa(bytes.Compare(v.AppendKey(nil), parse(a[0]).AppendKey(nil))), nil
		}, document),
		"bool":    read("$1::jsonb::bool::text", func(v Value, _ []string) (string, error) { return orNull(v.Bool()) }),
		"numeric": read("$1::jsonb::numeric", func(v Value, _ []string) (string, error) { return orNull(v.Numeric()) }),

		"-> key":   read("$1::jsonb -> $2::text", func(v Value, a []string) (string, error) { return show(v.Field([]byte(a[0])), nil) }, key),
		"-> index": read("$1::jsonb -> $2::int", func(v Value, a []string) (string, error) { return show(v.Index(atoi(a[0])), nil) }, index),
		"->>":      read("$1::jsonb ->> $2::int", func(v Value, a []string) (string, error) { return unquoted(v.Index(atoi(a[0]))) }, index),
		"at":       read("$1::jsonb #> PATH", func(v Value, a []string) (string, error) { return show(v.At(texts(a[0])), nil) }, path),
		"at text":  read("$1::jsonb #>> PATH", func(v Value, a []string) (string, error) { return unquoted(v.At(texts(a[0]))) }, path),

		"@>":  predicate("$1::jsonb @> $2", func(v Value, a string) bool { return v.Contains(parse(a)) }, small),
		"?":   predicate("$1::jsonb ? $2", func(v Value, a string) bool { return v.Has([]byte(a)) }, key),
		"any": predicate("$1::jsonb ?| PATH", func(v Value, a string) bool { return v.HasAny(texts(a)) }, path),
		"all": predicate("$1::jsonb ?& PATH", func(v Value, a string) bool { return v.HasAll(texts(a)) }, path),

		"concat":  write("$1::jsonb || $2::jsonb", func(b *Builder, v Value, a []string) { b.Concat(v, parse(a[0])) }, document),
		"- keys":  write("$1::jsonb - PATH", func(b *Builder, v Value, a []string) { b.Delete(v, texts(a[0])...) }, path),
		"- index": write("$1::jsonb - $2::int", func(b *Builder, v Value, a []string) { b.DeleteIndex(v, atoi(a[0])) }, index),
		"- path":  write("$1::jsonb #- PATH", func(b *Builder, v Value, a []string) { b.DeletePath(v, texts(a[0])) }, path),
		"strip":   write("jsonb_strip_nulls($1, $2)", func(b *Builder, v Value, a []string) { b.StripNulls(v, a[0] == "t") }, flag),
		"set": write("jsonb_set($1, PATH, $3, $4)", func(b *Builder, v Value, a []string) {
			b.Set(v, texts(a[0]), parse(a[1]), a[2] == "t")
		}, path, small, flag),
		"insert": write("jsonb_insert($1, PATH, $3, $4)", func(b *Builder, v Value, a []string) {
			b.Insert(v, texts(a[0]), parse(a[1]), a[2] == "t")
		}, path, small, flag),
		"build": write("jsonb_build_object($2::text, $1::jsonb, 'a', jsonb_build_array(NULL, $3::text::numeric, $3::float8, $3::float4))",
			func(b *Builder, v Value, a []string) {
				b.BeginObject()
				b.String([]byte(a[0]))
				b.Value(v)
				b.String([]byte("a"))
				b.BeginArray()
				b.Value(nil)
				b.Numeric(exprtest.Must(numeric.Parse([]byte(a[1]))))
				b.Float64(exprtest.Must(float.Parse[float64]([]byte(a[1]))))
				b.Float32(exprtest.Must(float.Parse[float32]([]byte(a[1]))))
				b.End()
				b.End()
			}, key, number),

		"each": read("concat(string_agg(key || '=' || value || ';', '')) FROM jsonb_each($1)", func(v Value, _ []string) (text string, err error) {
			fields, err := v.Fields()
			if err == nil {
				for key, value := range fields {
					text += string(key) + "=" + exprtest.Must(show(value, nil)) + ";"
				}
			}
			return text, err
		}),
		"elements": read("concat(string_agg(value || ';'::text, '')) FROM jsonb_array_elements($1)", func(v Value, _ []string) (text string, err error) {
			elements, err := v.Elements()
			if err == nil {
				for _, value := range elements {
					text += exprtest.Must(show(value, nil)) + ";"
				}
			}
			return text, err
		}),
	}
}
