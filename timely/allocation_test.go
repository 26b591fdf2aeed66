package timely_test

import (
	"errors"
	"testing"

	"github.com/gyre-dataflow/gyre/internal/invariants"
	"github.com/gyre-dataflow/gyre/timely"
)

func TestSteadyStepsDoNotAllocate(t *testing.T) {
	if invariants.Enabled {
		t.Skip("messages are then copied, so that they can be spoilt")
	}
	mustRun(t, 1, func(w *timely.Worker) (err error) {
		left := 0
		in, probe := pipeline(w, func(s *Stream) *Stream {
			body := func(s *Stream) *Stream { return subtract(1)(timely.Exchange(s, byValue)) }
			return loop(s, positive, body).Inspect(func(Time, int) { left++ })
		})
		epoch := func() {
			now := in.Time()
			in.Send(3, 8)
			in.AdvanceTo(Time{now.Epoch() + 1})
			err = errors.Join(err, w.Await(probe, now))
		}
		for range 50 {
			epoch()
		}
		if n := testing.AllocsPerRun(100, epoch); n != 0 {
			t.Errorf("an epoch allocated %v times, want 0", n)
		}
		if n := testing.AllocsPerRun(100, func() { err = errors.Join(err, w.Step()) }); n != 0 {
			t.Errorf("an idle step allocated %v times, want 0", n)
		}
		if want := 2 * int(in.Time().Epoch()); left != want {
			t.Errorf("%d records left the loop, want %d", left, want)
		}
		return err
	})
}
