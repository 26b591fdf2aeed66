package place_test

import (
	"testing"

	"github.com/gyre-dataflow/gyre/internal/place"
)

func TestARangeIsReadBackFromItsText(t *testing.T) {
	for _, want := range []place.Range{{"a.csv:", 7, 7}, {"2024-01:", 1, 20}, {"topic t-1, partition 2, offset ", 0, 1 << 50}} {
		got, err := place.Parse("\t" + want.String() + "\r")
		if err != nil || got != want {
			t.Errorf("%v: got %#v, %v", want, got, err)
		}
	}
}

func TestTextThatNamesNoRecordIsRefused(t *testing.T) {
	for _, text := range []string{"", "a.csv", "17", "a.csv:9-3", "a.csv:3-", "a.csv:-3", "a:1\nb:2", "a.csv:99999999999999999999"} {
		got, err := place.Parse(text)
		if err == nil {
			t.Errorf("%q: got %#v", text, got)
		}
	}
}
