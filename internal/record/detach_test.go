package record_test

import (
	"reflect"
	"slices"
	"testing"

	"github.com/gyre-dataflow/gyre/internal/record"
)

func TestDetachedRecordsOutliveTheirOriginals(t *testing.T) {
	for seed := range uint64(50) {
		originals, want := randomValues[[2]tree](seed), randomValues[[2]tree](seed)
		copies := slices.Clone(originals)
		record.NewDetacher(reflect.TypeFor[[2]tree]()).Detach(record.RowsOf(copies))
		for i := range originals {
			spoil(originals[i][:])
		}
		if !reflect.DeepEqual(copies, want) {
			t.Fatalf("seed %d: got\n%v, want\n%v", seed, copies, want)
		}
	}
}

func spoil(trees []tree) {
	for i := range trees {
		spoil(trees[i].Children)
		trees[i] = tree{Label: 99}
	}
}

func TestAppendingToADetachedSliceLeavesItsNeighbourAlone(t *testing.T) {
	rows := [][]byte{[]byte("a"), []byte("b"), []byte("c"), []byte("d")}
	record.NewDetacher(reflect.TypeFor[[]byte]()).Detach(record.RowsOf(rows))
	for i := range rows {
		rows[i] = append(rows[i], '!')
	}
	if got := string(slices.Concat(rows...)); got != "a!b!c!d!" {
		t.Errorf("got %q", got)
	}
}

func TestASliceThatContainsItselfIsRefused(t *testing.T) {
	defer func() {
		if err, _ := recover().(error); err == nil || err.Error() != "slices are nested more than 10,000 deep" {
			t.Errorf("got %v", err)
		}
	}()
	cycle := make(forest, 1)
	cycle[0] = cycle
	record.NewDetacher(reflect.TypeFor[forest]()).Detach(record.RowsOf([]forest{cycle}))
}

func TestOnlyPlainNumbersReferToNothing(t *testing.T) {
	for typ, want := range map[reflect.Type]bool{
		reflect.TypeFor[uint64]():                    true,
		reflect.TypeFor[[2]struct{ A, B float32 }](): true,
		reflect.TypeFor[string]():                    false,
		reflect.TypeFor[[]int]():                     false,
		reflect.TypeFor[error]():                     false,
		reflect.TypeFor[[2]hidden]():                 false,
	} {
		if got := record.OnlyNumbers(typ); got != want {
			t.Errorf("%v: got %t, want %t", typ, got, want)
		}
	}
}
