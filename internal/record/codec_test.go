package record_test

import (
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gyre-dataflow/gyre/internal/column"
	"github.com/gyre-dataflow/gyre/internal/record"
)

type (
	padded struct {
		A int8
		B int64
		C bool
		D uint16
		E float32
	}
	hidden struct {
		Shown int16
		_     int32
		Text  string
		_     *int
		small uint8 //nolint:unused // Reached by reflection.
	}
	mixed struct {
		ID    int32
		Name  string
		Score float32
		Tags  []string
		Note  string
	}
	tree struct {
		Label    int8
		Children []tree
	}
	forest []forest
	dated  struct {
		Kind  int8
		At    time.Time
		Place string
		Again []time.Time
		Last  time.Time
	}
	hollowed struct {
		A struct{}
		B int8
		C [0]string
	}
)

var roles = []record.Role{record.Value, record.Key}

func TestCodecsMatchTheReflectiveTwin(t *testing.T) {
	for _, check := range []func(*testing.T){
		checkType[bool], checkType[int8], checkType[int16], checkType[int32], checkType[int],
		checkType[uint8], checkType[uint16], checkType[uint32], checkType[uint64], checkType[uintptr],
		checkType[float32], checkType[float64], checkType[complex64], checkType[complex128],
		checkType[string], checkType[[2]string], checkType[[]string], checkType[[]byte], checkType[[][]int16],
		checkType[[]complex64], checkType[[]padded], checkType[[]struct{}], checkType[struct{}], checkType[hollowed],
		checkType[[3]int16], checkType[[8]int64], checkType[[11]int64], checkType[[19]float32], checkType[[70]int8],
		checkType[padded], checkType[[4]padded], checkType[hidden], checkType[mixed], checkType[tree], checkType[forest],
		checkType[time.Time], checkType[dated],
	} {
		check(t)
	}
}

func checkType[T any](t *testing.T) {
	t.Helper()
	t.Run(reflect.TypeFor[T]().String(), func(t *testing.T) {
		checkVerbatim[T](t)
		for _, role := range roles {
			codec := must(record.For[T](role))
			var encoded column.Records
			var decoded []T
			for seed := range uint64(20) {
				values := randomValues[T](seed)
				codec.Encode(&encoded, values)
				decoded = codec.Decode(decoded, &encoded)
				if slices.CompareFunc(decoded, values, compareValues) != 0 {
					t.Fatalf("role %d, seed %d: decoded\n%#v, want\n%#v", role, seed, decoded, values)
				}
				checkOrder(t, role, seed, values, rowsOf(&encoded))
				checkWithoutTheType(t, codec, role, values, &encoded)
				checkCodes(t, (*record.Format)(codec), values, &encoded)
			}
			codec.Encode(&encoded, nil)
			if len(codec.Decode(decoded, &encoded)) > 0 || encoded.Shape() != codec.Shape() {
				t.Errorf("role %d: no values encode as %d records of shape %v", role, encoded.Len(), encoded.Shape())
			}
		}
	})
}

// checkWithoutTheType requires a format that is made from the type's schema to agree with the codec.
func checkWithoutTheType[T any](t *testing.T, codec *record.Codec[T], role record.Role, values []T, encoded *column.Records) {
	t.Helper()
	schema := schemaOf[T](t)
	format, hashes, rows := schema.Format(role), encoded.AppendHashes(nil), rowsOf(encoded)
	same, err := record.NewConversion(schema, schema, "", record.Changes{})
	if err != nil {
		t.Fatal(err)
	}
	var again column.Records
	again.Reset(format.Shape())
	for i := range values {
		code := codec.AppendOrdered(nil, &values[i])
		converted, _ := same(nil, code)
		format.EncodeOrdered(&again, code)
		switch {
		case !slices.Equal(format.AppendOrderedAt(nil, encoded, i), code), !slices.Equal(converted, code), rowsOf(&again)[i].Compare(&rows[i]) != 0:
			t.Fatalf("role %d: %#v changes on its way through its ordered encoding", role, values[i])
		case slices.Compare(format.Least(), code) > 0:
			t.Fatalf("%#v is less than the least", values[i])
		case role == record.Key && (codec.Hash(&values[i], new([]byte)) != hashes[i] || format.HashOrdered(code) != hashes[i]):
			t.Fatalf("%#v has several hashes", values[i])
		}
	}
}

func checkOrder[T any](t *testing.T, role record.Role, seed uint64, values []T, rows []column.Row) {
	t.Helper()
	for i := range values {
		for j := range i {
			got, want := rows[i].Compare(&rows[j]), compareValues(values[i], values[j])
			if role == record.Value && got != want || (got == 0) != (want == 0) {
				t.Fatalf("role %d, seed %d: %#v and %#v compare as %d, want %d", role, seed, values[i], values[j], got, want)
			}
			if role == record.Key && slices.Equal(rows[i].Words, rows[j].Words) != (want == 0) {
				t.Fatalf("seed %d: the words alone confuse %#v and %#v", seed, values[i], values[j])
			}
		}
	}
}

func must[T any](codec *record.Codec[T], err error) *record.Codec[T] {
	if err != nil {
		panic(err)
	}
	return codec
}

func encode[T any](codec *record.Codec[T], values ...T) *column.Records {
	encoded := new(column.Records)
	codec.Encode(encoded, values)
	return encoded
}

func rowsOf(records *column.Records) []column.Row {
	rows := make([]column.Row, records.Len())
	for i := range rows {
		records.Read(&rows[i], i)
	}
	return rows
}

func sameRecords(a, b *column.Records) bool {
	return a.Shape() == b.Shape() && slices.EqualFunc(rowsOf(a), rowsOf(b), func(x, y column.Row) bool { return x.Compare(&y) == 0 })
}

func TestForFieldTouchesOnlyItsField(t *testing.T) {
	type pair struct {
		Key padded
		Val mixed
	}
	for _, role := range roles {
		keys, vals := must(record.ForField[pair](role, 0)), must(record.ForField[pair](role, 1))
		for seed := range uint64(20) {
			pairs := randomValues[pair](seed)
			var bare []mixed
			for _, p := range pairs {
				bare = append(bare, p.Val)
			}
			if !sameRecords(encode(vals, pairs...), encode(must(record.For[mixed](role)), bare...)) {
				t.Fatalf("role %d, seed %d: the field is not encoded as its own type is", role, seed)
			}
			got := vals.Decode(keys.Decode(nil, encode(keys, pairs...)), encode(vals, pairs...))
			got = keys.Decode(got, encode(keys, pairs...))
			if slices.CompareFunc(got, pairs, compareValues) != 0 {
				t.Fatalf("role %d, seed %d: decoded\n%#v, want\n%#v", role, seed, got, pairs)
			}
		}
	}
}

func TestNothingEncodesAsAnEmptyStruct(t *testing.T) {
	want := encode(must(record.For[struct{}](record.Value)), struct{}{}, struct{}{})
	if got := encode((*record.Codec[string])(record.Nothing()), "ebb", "flow"); !sameRecords(got, want) {
		t.Errorf("got %v, want %v", rowsOf(got), rowsOf(want))
	}
}

func TestInt64AgreesWithItsCodec(t *testing.T) {
	for _, n := range []int64{math.MinInt64, -1, 0, 1, math.MaxInt64} {
		if got, want := record.Int64(n), encode(must(record.For[int64](record.Value)), n).Words[0].At(0); got != want {
			t.Errorf("Int64(%d) = %#x, want %#x", n, got, want)
		}
	}
}

func TestDecodedValuesSurviveReuseOfBuffers(t *testing.T) {
	codec := must(record.For[mixed](record.Value))
	var encoded column.Records
	var decoded, kept, want []mixed
	for seed := range uint64(20) {
		values := randomValues[mixed](seed)
		codec.Encode(&encoded, values)
		decoded = codec.Decode(decoded, &encoded)
		kept, want = append(kept, decoded...), append(want, values...)
		clear(encoded.Bytes)
	}
	if slices.CompareFunc(kept, want, compareValues) != 0 {
		t.Errorf("the values became\n%#v, want\n%#v", kept, want)
	}
}

func errorFor[T any]() error {
	_, err := record.For[T](record.Value)
	return err
}

func TestErrorsNameTheField(t *testing.T) {
	type line struct{ Attributes map[string]int }
	type order struct {
		ID    int
		Lines []line
	}
	type node struct {
		Children []node
		Parent   *node
	}
	_, fieldErr := record.ForField[order](record.Key, 1)
	for want, err := range map[string]error{
		"order.Lines[i].Attributes has type map[string]int": errorFor[order](),
		"line[i].Attributes has type map[string]int":        fieldErr,
		".Parent has type *record_test.node":                errorFor[node](),
		".Hooks[i] has type func()":                         errorFor[struct{ Hooks [2]func() }](),
		"has type chan int":                                 errorFor[chan int](),
		"has type interface {}":                             errorFor[any](),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
	if _, err := record.ForField[order](record.Key, 0); err != nil {
		t.Errorf("another field's type was held against ID: %v", err)
	}
}
