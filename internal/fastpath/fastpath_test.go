package fastpath_test

import (
	"testing"

	"github.com/gyre-dataflow/gyre/internal/fastpath"
)

func TestATrialEndsWithItsTest(t *testing.T) {
	t.Run("trial", func(t *testing.T) {
		trial := fastpath.Try(t, fastpath.Sieve)
		if fastpath.Sieve.Take() || !fastpath.Counter.Take() || trial.Refused(fastpath.Sieve) != 1 || trial.Taken(fastpath.Counter) != 1 {
			t.Error("the trial should refuse only the sieve, and count both paths")
		}
	})
	if !fastpath.Sieve.Take() {
		t.Error("the path is still off")
	}
}

func TestAParallelTestCannotStartATrial(t *testing.T) {
	t.Parallel()
	defer func() {
		if recover() == nil || !fastpath.Sieve.Take() {
			t.Error("the trial started")
		}
	}()
	fastpath.Try(t, fastpath.Sieve)
}
