package record_test

import (
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/gyre-dataflow/gyre/internal/record"
)

func TestABufferAgreesWithASlice(t *testing.T) {
	checkBuffer(t, func(n int) int16 { return int16(n) })
	checkBuffer(t, func(n int) string { return strings.Repeat("tide", n%9) })
	checkBuffer(t, func(int) struct{} { return struct{}{} })
}

func checkBuffer[T comparable](t *testing.T, value func(int) T) {
	t.Helper()
	allocator, rng := record.AllocatorFor[T](), rand.New(rand.NewPCG(1, 2))
	var buffer record.Buffer
	var want []T
	for step := range 200 {
		more := make([]T, rng.IntN(40))
		for i := range more {
			more[i] = value(step + i)
		}
		from := rng.IntN(len(more) + 1)
		if rng.IntN(8) == 0 {
			buffer.Resize(allocator, len(more))
			allocator.Clear(buffer.Rows())
			want = make([]T, len(more))
			runtime.GC()
		}
		buffer.Append(allocator, record.RowsOf(more).Slice(from, len(more)))
		want = append(want, more[from:]...)
		clear(more)
		if !slices.Equal(record.SliceOf[T](buffer.Rows()), want) || buffer.Cap() < len(want) {
			t.Fatalf("step %d: got %v with room for %d, want %v", step, record.SliceOf[T](buffer.Rows()), buffer.Cap(), want)
		}
	}
}

func TestACloneOfRowsHasItsOwnMemory(t *testing.T) {
	words := []string{"ebb", "flow"}
	clone := record.RowsOf(words).Clone(reflect.TypeFor[string]())
	clear(words)
	if !slices.Equal(record.SliceOf[string](clone), []string{"ebb", "flow"}) {
		t.Errorf("got %q", record.SliceOf[string](clone))
	}
}

func TestRowsCannotBeSlicedOutOfRange(t *testing.T) {
	for _, bounds := range [][2]int{{-1, 1}, {2, 1}, {0, 3}} {
		func() {
			defer func() {
				if recover() == nil {
					t.Errorf("two rows were sliced at %v", bounds)
				}
			}()
			record.RowsOf(make([]int, 2, 4)).Slice(bounds[0], bounds[1])
		}()
	}
}
