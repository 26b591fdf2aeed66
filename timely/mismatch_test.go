package timely_test

import (
	"slices"
	"testing"

	"github.com/gyre-dataflow/gyre/timely"
)

func TestAnExtraOperatorOnOneWorkerIsCaught(t *testing.T) {
	_, err := play(t, 2, func(s *scene) {
		if s.Worker().Index() == 1 {
			numbers(s.Scope)
		}
	})
	requireMentions(t, err, "different dataflows")
}

func TestRecordsOfAnotherTypeWithTheSameNameAreRefused(t *testing.T) {
	_, err := play(t, 2, func(s *scene) {
		if s.Worker().Index() == 0 {
			type row struct {
				Count int
				Next  *int
			}
			sendToTheSecondWorker(s.Scope, row{Count: 7})
		} else {
			type row struct {
				Next  *int
				Count int
			}
			sendToTheSecondWorker(s.Scope, row{})
		}
	})
	requireMentions(t, err, "different dataflows", "another sends a different timely_test.row")
}

func sendToTheSecondWorker[T any](s *timely.Scope, record T) {
	timely.Exchange(timely.FromSeq(s, slices.Values([]T{record})), func(T) uint64 { return 1 })
}
