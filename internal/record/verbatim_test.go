package record_test

import (
	"bytes"
	"fmt"
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/gyre-dataflow/gyre/internal/record"
	"github.com/gyre-dataflow/gyre/internal/wire"
)

func copierOf[T any]() record.Copier {
	c, err := record.NewCopier(reflect.TypeFor[T]())
	if err != nil {
		panic(err)
	}
	return c
}

func readAll[T any](data []byte) ([]T, error) {
	r := wire.NewReader(data)
	values := record.Read[T](copierOf[T](), r)
	return values, r.Finish()
}

func checkVerbatim[T any](t *testing.T) {
	t.Helper()
	for seed := range uint64(20) {
		values := randomValues[T](seed)
		data := copierOf[T]().Append(nil, record.RowsOf(values))
		got, err := readAll[T](data)
		if _, cutErr := readAll[T](data[:len(data)-1]); cutErr == nil {
			t.Fatalf("seed %d: a truncated encoding was read", seed)
		}
		clear(data)
		if err != nil || slices.CompareFunc(got, values, compareValues) != 0 {
			t.Fatalf("seed %d: %v, and read\n%#v, want\n%#v", seed, err, got, values)
		}
	}
}

func TestVerbatimKeepsWhatACodecWouldEquate(t *testing.T) {
	values := []mixed{{Score: float32(math.Copysign(0, -1)), Tags: []string{}}, {Name: "a\x00\xff"}}
	got, err := readAll[mixed](copierOf[mixed]().Append(nil, record.RowsOf(values)))
	if err != nil || fmt.Sprintf("%#v", got) != fmt.Sprintf("%#v", values) {
		t.Errorf("got %#v, %v", got, err)
	}
}

func TestVerbatimRefusesWhatWouldExhaustMemory(t *testing.T) {
	if _, err := readAll[mixed](wire.AppendInt(nil, math.MaxInt32)); err == nil {
		t.Error("a count with nothing behind it was read")
	}
	if _, err := readAll[forest](append(bytes.Repeat([]byte{1}, 2_000_001), 0)); err == nil {
		t.Error("slices nested a million deep were read")
	}
}

func TestSignaturesTellLayoutsApart(t *testing.T) {
	for got, want := range map[string]string{
		record.Signature(reflect.TypeFor[mixed]()): "record_test.mixed as {ID int32; Name string; Score float32; Tags []string; Note string}",
		record.Signature(reflect.TypeFor[tree]()):  "record_test.tree as {Label int8; Children []{Label int8; Children ^1}}",
		record.Signature(reflect.TypeFor[*int]()):  "*int as {opaque}",
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func FuzzVerbatim(f *testing.F) {
	type all struct {
		Mixed mixed
		Tree  tree
		Flat  [][2]int32
	}
	for seed := range uint64(4) {
		f.Add(copierOf[all]().Append(nil, record.RowsOf(randomValues[all](seed))))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		values, err := readAll[all](data)
		if err != nil {
			return
		}
		again, err := readAll[all](copierOf[all]().Append(nil, record.RowsOf(values)))
		if err != nil || slices.CompareFunc(again, values, compareValues) != 0 {
			t.Errorf("%#v came back as %#v, %v", values, again, err)
		}
	})
}
