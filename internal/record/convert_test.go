package record_test

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/gyre-dataflow/gyre/internal/record"
)

func schemaOf[T any](t *testing.T) record.Schema {
	t.Helper()
	schema, err := record.SchemaOf(reflect.TypeFor[T]())
	if err != nil {
		t.Fatal(err)
	}
	return schema
}

// converted returns the record that old becomes.
func converted[New, Old any](t *testing.T, old Old, changes record.Changes) (value New, _ error) {
	t.Helper()
	convert, err := record.NewConversion(schemaOf[Old](t), schemaOf[New](t), "rows", changes)
	if err != nil {
		return value, err
	}
	code, rest := convert(nil, must(record.For[Old](record.Value)).AppendOrdered(nil, &old))
	if len(rest) > 0 {
		t.Errorf("%d bytes of %+v were not read", len(rest), old)
	}
	return must(record.For[New](record.Value)).DecodeOrdered(string(code)), nil
}

func requireConverted[Old, New any](t *testing.T, old Old, want New, changes record.Changes) {
	t.Helper()
	if got, err := converted[New](t, old, changes); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("%+v became %+v, %v; want %+v", old, got, err, want)
	}
}

type (
	maybe[V any] struct {
		OK  bool
		Val V
	}
	account struct {
		Owner, Viewer string
		Level         int8
		Quota         uint32
		Share         float32
		Pins          [2]int16
	}
)

var anAccount = account{"ann\x00", "bo", -128, 1<<32 - 1, -0.25, [2]int16{-1, 7}}

func TestFieldsMayMoveWidenAndBeAdded(t *testing.T) {
	type later struct {
		Pins          []float32
		Viewer, Owner string
		Since         time.Time
		Share         float64
		Quota         int64
		Note          maybe[string]
		Level         maybe[int32]
		Debt          int
	}
	want := later{Pins: []float32{-1, 7}, Viewer: "bo", Owner: "ann\x00", Share: -0.25, Quota: 1<<32 - 1, Level: maybe[int32]{true, -128}}
	requireConverted(t, anAccount, want, record.Changes{})

	type wideTree struct {
		Children []wideTree
		Name     string
		Label    int64
	}
	requireConverted(t, tree{1, []tree{{-2, []tree{{3, nil}}}, {4, nil}}},
		wideTree{Label: 1, Children: []wideTree{{Label: -2, Children: []wideTree{{Label: 3}}}, {Label: 4}}}, record.Changes{})
}

func TestAChangeThatLosesValuesIsRefusedByNameUnlessItIsDeclared(t *testing.T) {
	type renamed struct {
		Holder, Viewer string
		Level          int8
		Quota          uint32
		Pins           [3]int16
	}
	refusal := func(_ any, err error) string {
		if err == nil {
			return ""
		}
		return err.Error()
	}
	holder := map[string]string{"rows.Owner": "Holder"}
	for want, got := range map[string]string{
		"rows.Owner is gone":                 refusal(converted[renamed](t, anAccount, record.Changes{})),
		"rows.Share is gone":                 refusal(converted[renamed](t, anAccount, record.Changes{Renamed: holder})),
		"rows was int64 and is now int32":    refusal(converted[int32](t, int64(1), record.Changes{})),
		"rows was int8 and is now uint64":    refusal(converted[uint64](t, int8(1), record.Changes{})),
		"rows was int64 and is now float64":  refusal(converted[float64](t, int64(1), record.Changes{})),
		"rows was string and is now []uint8": refusal(converted[[]byte](t, "", record.Changes{})),
		"rows was {OK bool; Val int8}":       refusal(converted[int8](t, maybe[int8]{}, record.Changes{})),
	} {
		if !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	requireConverted(t, anAccount, renamed{"ann\x00", "bo", -128, 1<<32 - 1, [3]int16{-1, 7}}, record.Changes{Renamed: holder, Dropped: []string{"rows.Share"}})
}

func TestARecordCanBeReadWithoutItsType(t *testing.T) {
	type row struct {
		Account account
		At      time.Time
		Tree    tree
		Open    bool
	}
	value := row{anAccount, time.Unix(-5, 6).UTC(), tree{1, []tree{{2, nil}}}, true}
	var got row
	schemaOf[row](t).Decode(reflect.ValueOf(&got).Elem(), string(must(record.For[row](record.Value)).AppendOrdered(nil, &value)))
	if !reflect.DeepEqual(got, value) {
		t.Errorf("got %#v, want %#v", got, value)
	}
}
