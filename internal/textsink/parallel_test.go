package textsink

import (
	"errors"
	"io"
	"strconv"
	"strings"
	"testing"
)

func numbers(n int) func(func(int) bool) {
	return func(yield func(int) bool) {
		for i := 0; i < n && yield(i); {
			i++
		}
	}
}

func appendNumber(line []byte, n *int) []byte {
	return append(strconv.AppendInt(line, int64(*n), 10), '\n')
}

func TestLinesStayInOrderOnAnyGoroutines(t *testing.T) {
	for _, n := range []int{0, 1, 2047, 2048, 4096, 4097, 20_000} {
		var want []byte
		for i := range n {
			want = appendNumber(want, &i)
		}
		for goroutines := 1; goroutines <= 4; goroutines++ {
			var got strings.Builder
			if err := Print(&got, numbers(n), goroutines, appendNumber); err != nil || got.String() != string(want) {
				t.Errorf("%d rows on %d goroutines gave %d bytes of %d; %v", n, goroutines, got.Len(), len(want), err)
			}
		}
	}
}

func TestAFailedWriteEndsRowsThatWouldNot(t *testing.T) {
	reader, writer := io.Pipe()
	if err := errors.Join(reader.Close(), Print(writer, numbers(1<<62), 3, appendNumber)); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}
