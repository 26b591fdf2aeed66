package jsonb

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/gyre-dataflow/gyre/internal/sqlstate"
	"github.com/gyre-dataflow/gyre/internal/testkit/effort"
	"github.com/gyre-dataflow/gyre/internal/testkit/exprtest"
)

func codeOf(_ []byte, err error) sqlstate.Code {
	if e, ok := errors.AsType[*sqlstate.Error](err); ok {
		return e.Code
	}
	return ""
}

func FuzzParse(f *testing.F) {
	r := rand.New(rand.NewPCG(1, 0))
	for range 1000 {
		f.Add(spelling(r))
	}
	f.Fuzz(func(t *testing.T, text string) {
		v, err := tryParse(text)
		if err != nil {
			if codeOf(v, err) == sqlstate.InvalidTextRepresentation && json.Valid([]byte(text)) && !strings.Contains(strings.ToLower(text), `\ud`) {
				t.Fatalf("%q is refused: %v", text, err)
			}
			return
		}
		var got, want any
		canonical := exprtest.Must(v.AppendText(nil))
		if !json.Valid([]byte(text)) || json.Unmarshal([]byte(text), &want) == nil && (json.Unmarshal(canonical, &got) != nil || !reflect.DeepEqual(got, want)) {
			t.Fatalf("%q is read as %s", text, canonical)
		}
		again, err := build(func(b *Builder) { b.ParseBinary(exprtest.Must(v.AppendBinary(nil))) })
		if err != nil || !bytes.Equal(again, v) || !v.Contains(v) {
			t.Fatalf("%q does not survive being sent: %v", text, err)
		}
	})
}

// The sizes cross each width of offset, and of the count in a key.
func TestLargeContainers(t *testing.T) {
	var previous []byte
	for _, n := range []int{1, 40, 254, 255, 256, 257, 9000, 70000} {
		var fields []string
		for i := n - 1; i >= 0; i-- {
			fields = append(fields, fmt.Sprintf(`"%d": %d`, i, i))
		}
		object, array := parse("{"+strings.Join(fields, ",")+"}"), parse("["+strings.Repeat("null,", n-1)+"true]")
		for i := range n {
			if key := fmt.Sprint(i); exprtest.Must(show(object.Field([]byte(key)), nil)) != key || (array.Index(i).Kind() == Boolean) != (i == n-1) {
				t.Fatalf("part %d of %d is wrong", i, n)
			}
		}
		key := array.AppendKey(nil)
		if bytes.Compare(previous, key) >= 0 {
			t.Errorf("an array of %d sorts before a shorter one", n)
		}
		previous = key
	}
}

func TestRefusalsLeaveTheBuilderReady(t *testing.T) {
	deepest := parse(strings.Repeat("[", MaxDepth) + strings.Repeat("]", MaxDepth))
	var b Builder
	for name, c := range map[string]struct {
		add  func()
		want sqlstate.Code
	}{
		"deep text":      {func() { b.Parse(bytes.Repeat([]byte(`[{"":`), 1<<20)) }, sqlstate.StatementTooComplex},
		"deep edit":      {func() { b.Set(parse("[]"), texts("0"), deepest, true) }, sqlstate.StatementTooComplex},
		"deep enough":    {func() { b.Concat(deepest, deepest) }, ""},
		"not UTF-8":      {func() { b.Parse([]byte("\"\xff\"")) }, sqlstate.CharacterNotInRepertoire},
		"zero byte":      {func() { b.Parse([]byte("1\x00")) }, sqlstate.CharacterNotInRepertoire},
		"version":        {func() { b.ParseBinary([]byte("\x021")) }, sqlstate.InvalidBinaryRepresentation},
		"no value":       {func() { b.BeginObject(); b.String(nil); b.End() }, sqlstate.InvalidParameterValue},
		"null for a key": {func() { b.BeginObject(); b.Null(); b.Null(); b.End() }, sqlstate.InvalidParameterValue},
	} {
		c.add()
		if got := codeOf(b.Finish()); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
		b.Parse([]byte("[1]"))
		if got, err := show(b.Finish()); got != "[1]" {
			t.Errorf("after %s: got %s, %v", name, got, err)
		}
	}
}

func TestTextIsLimited(t *testing.T) {
	v := parse("[" + strings.Repeat("1e131071,", 100000) + "0]")
	if got := codeOf(v.format(nil, false, 1<<20)); got != sqlstate.ProgramLimitExceeded {
		t.Errorf("got %q", got)
	}
}

func TestSizeIsLimited(t *testing.T) {
	effort.NeedsFull(t, "it takes 256 MiB")
	b, s := Builder{out: make([]byte, 0, MaxSize+2<<20)}, make([]byte, 1<<20)
	b.BeginArray()
	for range 300 {
		b.String(s)
	}
	b.End()
	if got := codeOf(b.Finish()); got != sqlstate.ProgramLimitExceeded {
		t.Errorf("got %q", got)
	}
}

const order = `{"id": 1234567, "customer": {"name": "Zo\u00eb", "tags": ["new", "eu"]}, "total": 21168.23, "paid": true, "note": null}`

func TestEverydayWorkDoesNotAllocate(t *testing.T) {
	var b Builder
	text, buf, path, part := []byte(order), make([]byte, 0, 256), texts("customer,tags,-1"), parse(`{"customer": {"tags": ["eu"]}}`)
	v := parse(order)
	allocations := testing.AllocsPerRun(10, func() {
		b.Parse(text)
		if !exprtest.Must(b.Finish()).Contains(part) || !v.At(path).Has([]byte("eu")) {
			t.Fatal("the tag is missing")
		}
		b.Set(v, path, part, true)
		exprtest.Must(exprtest.Must(b.Finish()).AppendText(buf))
		v.AppendKey(buf)
	})
	if allocations != 0 {
		t.Errorf("got %v allocations", allocations)
	}
}

func BenchmarkOrder(b *testing.B) {
	var builder Builder
	text, v, key, buf := []byte(order), parse(order), []byte("total"), make([]byte, 0, 256)
	for name, f := range map[string]func(){
		"parse": func() {
			builder.Parse(text)
			_, _ = builder.Finish()
		},
		"field": func() { v.Field(key) },
		"text":  func() { _, _ = v.AppendText(buf) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				f()
			}
		})
	}
}
