package record_test

import (
	"cmp"
	"testing"

	"github.com/gyre-dataflow/gyre/internal/column"
	"github.com/gyre-dataflow/gyre/internal/record"
)

// checkCodes compares the codes of single values with the columns that hold them all.
func checkCodes[T any](t *testing.T, format *record.Format, values []T, encoded *column.Records) {
	t.Helper()
	var again column.Records
	again.Reset(format.Shape())
	var decoded T
	codes := encoded.Codes(new([]byte))
	for i := range values {
		code := codes.At(i)
		format.ReadCode(&decoded, code)
		again.AddCode(code)
		switch {
		case string(format.AppendCode(nil, &values[i])) != string(code) || string(again.AppendCode(nil, i)) != string(code):
			t.Fatalf("%#v has another code by itself than %q", values[i], code)
		case compareValues(decoded, values[i]) != 0:
			t.Fatalf("decoded %#v, want %#v", decoded, values[i])
		case cmp.Compare(codes.At(i/2), code) != encoded.Compare(i/2, i):
			t.Fatalf("the codes of %#v and %#v are out of order", values[i/2], values[i])
		}
	}
}
