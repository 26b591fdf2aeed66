package timely_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"strings"
	"testing"

	"github.com/gyre-dataflow/gyre/communication"
	"github.com/gyre-dataflow/gyre/progress"
	"github.com/gyre-dataflow/gyre/timely"
)

// scene is a dataflow under construction, in which to make a mistake.
type scene struct {
	*timely.Scope
	input *timely.Input[int]
	later func() // runs once the dataflow is built
	site  string // the line that the error must name
}

// blame notes the caller's line, and returns the scope.
func (s *scene) blame() *timely.Scope {
	_, file, line, _ := runtime.Caller(1)
	s.site = fmt.Sprintf("%s:%d", file, line)
	return s.Scope
}

// source returns an outlet of an operator that does nothing.
func source(op *timely.Operator) *timely.Outlet[int] {
	op.OnRun(func() {})
	return timely.NewOutlet[int](op)
}

func numbers(s *timely.Scope) *Stream { return timely.NewInput[int](s).Stream() }

// echo builds an operator that makes a promise, and then sends its messages on unchanged.
func echo(promise func(*timely.Inlet[int], *timely.Outlet[int])) func(*timely.Inlet[int], *timely.Outlet[int]) func() {
	return func(in *timely.Inlet[int], out *timely.Outlet[int]) func() {
		promise(in, out)
		return func() {
			for stamp, data := range in.Messages() {
				out.Send(stamp, data)
			}
		}
	}
}

// play builds a dataflow, feeds it one record, and returns the blamed site.
func play(t *testing.T, workers int, build func(*scene)) (site string, err error) {
	t.Helper()
	scenes := make([]scene, workers)
	err = timely.Run(t.Context(), timely.Config{Workers: workers}, func(w *timely.Worker) error {
		s := &scenes[w.Index()]
		w.Dataflow(func(scope *timely.Scope) {
			*s = scene{Scope: scope, input: timely.NewInput[int](scope), later: func() {}}
			build(s)
		})
		s.input.Send(1)
		s.later()
		return nil
	})
	for _, s := range scenes {
		site = max(site, s.site) // A worker may have been stopped before it got there.
	}
	return site, err
}

var mistakes = []struct {
	operator, message string
	build             func(*scene)
}{
	{"Concat", `mixed scopes: a stream is in scope "inner"`, func(s *scene) {
		s.input.Stream().Concat(s.input.Stream().Enter(s.blame().Nest("inner")))
	}},
	{"Reader", "mixed scopes", func(s *scene) {
		op := timely.NewOperator(s.blame().Nest("inner"), "Reader")
		timely.NewExchangeInlet(op, s.input.Stream(), byValue)
	}},
	{"Enter", `scope "b" is not nested in scope "a"`, func(s *scene) {
		s.input.Stream().Enter(s.Nest("a")).Enter(s.blame().Nest("b"))
	}},
	{"Reader", "another dataflow", func(s *scene) {
		s.later = func() {
			s.Worker().Dataflow(func(other *timely.Scope) {
				s.Scope = other
				timely.NewInlet(timely.NewOperator(s.blame(), "Reader"), s.input.Stream())
			})
		}
	}},
	{"Leave", "already at the top level", func(s *scene) { numbers(s.blame()).Leave() }},
	{"Feedback", "never connected", func(s *scene) { timely.NewFeedback[int](s.blame(), 1) }},
	{"Feedback", "connected twice", func(s *scene) {
		f := timely.NewFeedback[int](s.blame(), 1)
		f.Connect(s.input.Stream())
		f.Connect(s.input.Stream())
	}},
	{"Feedback", "cannot advance any further", func(s *scene) {
		f := timely.NewFeedback[int](s.blame(), math.MaxUint64)
		f.Connect(f.Stream().Concat(s.input.Stream()))
	}},
	{"Spinner", "a cycle does not advance time", func(s *scene) {
		op := timely.NewOperator(s.blame(), "Spinner")
		timely.NewInlet(op, source(op).Stream())
	}},
	{"Feedback", "a cycle does not advance time", func(s *scene) {
		f := timely.NewFeedback[int](s.Scope, 0)
		f.Connect(f.Stream().Concat(numbers(s.blame())))
	}},
	{"Forgetful", "a cycle does not advance time", func(s *scene) {
		op, inner := timely.NewOperator(s.blame(), "Forgetful"), s.Nest("inner")
		trip := timely.NewFeedback[int](inner, 1)
		trip.Connect(source(op).Stream().Enter(inner))
		timely.NewInlet(op, trip.Stream().Leave())
	}},
	{"Idle", "no logic", func(s *scene) { timely.NewOperator(s.blame(), "Idle") }},
	{"Late", "already built", func(s *scene) { s.later = func() { timely.NewOperator(s.blame(), "Late") } }},
	{"Eager", "before the dataflow is built", func(s *scene) {
		source(timely.NewOperator(s.blame(), "Eager")).SendAt(Time{}, 1)
	}},
	{"Sender", "cannot send at (0)", func(s *scene) {
		op := timely.NewOperator(s.blame(), "Sender")
		out := timely.NewOutlet[int](op)
		op.OnRun(func() { out.SendAt(Time{}, 1) })
	}},
	{"Sender", "cannot send at (4)", func(s *scene) {
		out := source(timely.NewOperator(s.blame(), "Sender"))
		out.Retain(Time{5})
		s.later = func() { out.SendAt(Time{4}, 1) }
	}},
	{"Sender", "bears no time", func(s *scene) {
		out := source(timely.NewOperator(s.blame(), "Sender"))
		s.later = func() { out.Send(nil, []int{1}) }
	}},
	{"Dawdler", "cannot retain (0)", func(s *scene) {
		op := timely.NewOperator(s.blame(), "Dawdler")
		in, out, read := timely.NewInlet(op, s.input.Stream()), timely.NewOutlet[int](op), false
		op.OnRun(func() {
			if read {
				out.Retain(Time{}) // The right ended with the run that read the message.
			}
			for range in.Messages() {
				read = true
				op.Activate()
			}
		})
	}},
	{"Holder", "cannot downgrade a capability for (2) to (1)", func(s *scene) {
		source(timely.NewOperator(s.blame(), "Holder")).Retain(Time{2}).Downgrade(Time{1})
	}},
	{"Holder", "dropped capability", func(s *scene) {
		c := source(timely.NewOperator(s.blame(), "Holder")).Retain(Time{})
		c.Drop()
		c.Downgrade(Time{1})
	}},
	{"", "more coordinates than the input's 1", func(s *scene) {
		timely.NewInput[int](s.blame()).AdvanceTo(Time{0, 1})
	}},
	{"Holder", "only 1 coordinates", func(s *scene) {
		source(timely.NewOperator(s.blame(), "Holder")).Retain(Time{0, 1})
	}},
	{"Stepper", "from inside one of its operators", func(s *scene) {
		timely.NewOperator(s.blame(), "Stepper").OnRun(func() { _ = s.Worker().Step() })
	}},
	{"", "an input at (2) cannot go back to (1)", func(s *scene) {
		s.input.AdvanceTo(Time{2})
		s.later = func() { s.blame(); s.input.AdvanceTo(Time{1}) }
	}},
	{"", "the input is closed", func(s *scene) {
		s.later = func() { s.blame(); s.input.Close(); s.input.Send(1) }
	}},
	{"", `scope "7" is nested too deeply`, func(s *scene) {
		s.blame().Nest("1").Nest("2").Nest("3").Nest("4").Nest("5").Nest("6").Nest("7")
	}},
	{"", "time domains", func(s *scene) {
		s.later = func() { s.blame().Worker().DataflowWithDomains(timely.MaxDomains+1, nil) }
	}},
	{"Exchange", "the route is nil", func(s *scene) { timely.Exchange(numbers(s.blame()), nil) }},
	{"Partition", "into 0 parts", func(s *scene) { timely.Partition(numbers(s.blame()), 0, itself) }},
	{"Partition", "no part 1 among 1", func(s *scene) { timely.Partition(of(s.blame(), 1), 1, itself) }},
	{"Delay", "cannot delay a record at (1) to (0)", func(s *scene) {
		timely.Delay(epochs(s.blame(), nil, []int{1}), func(Time, int) Time { return Time{} })
	}},
	{"", ".Next has type *int", func(s *scene) {
		timely.Aggregate(of[struct{ Next *int }](s.blame()), itself, func(_ struct{ Next *int }, _ []struct{ Next *int }) int { return 0 })
	}},
	{"", "no capability for (1)", func(s *scene) {
		in, held := timely.NewUnorderedInput[int](s.Scope)
		held.Downgrade(Time{2})
		s.later = func() { s.blame(); in.SendAt(Time{1}, 0) }
	}},
	{"", "the input is closed", func(s *scene) {
		in, held := timely.NewUnorderedInput[int](s.Scope)
		s.later = func() { in.Close(); held.Drop(); s.blame(); in.Retain(Time{}) }
	}},
	{"Produce", "a source at [(2)] cannot go back to [(1)]", func(s *scene) {
		timely.Produce(s.blame(), func(_ context.Context, p *timely.Producer[int]) error {
			return errors.Join(p.AdvanceTo(Time{2}), p.AdvanceTo(Time{1}))
		})
	}},
	{"Echo", "has read only [(1)]", func(s *scene) {
		later := func(in *timely.Inlet[int], out *timely.Outlet[int]) { timely.Connect(in, out, progress.Advance(0, 1)) }
		timely.Unary(of(s.blame(), 1), nil, "Echo", echo(later))
	}},
	{"Echo", "has read only []", func(s *scene) { timely.Unary(of(s.blame(), 1), nil, "Echo", echo(timely.Disconnect)) }},
	{"Echo", "of different operators", func(s *scene) {
		other := source(timely.NewOperator(s.Scope, "Other"))
		stray := func(in *timely.Inlet[int], _ *timely.Outlet[int]) { timely.Disconnect(in, other) }
		timely.Unary(numbers(s.blame()), nil, "Echo", echo(stray))
	}},
	{"", "cannot be built from inside", func(s *scene) { s.blame().Worker().Dataflow(nil) }},
}

func TestMistakesNameTheOperatorAndTheLine(t *testing.T) {
	for _, m := range mistakes {
		t.Run(m.operator+" "+m.message, func(t *testing.T) {
			for _, workers := range []int{1, 3} {
				site, err := play(t, workers, m.build)
				e, ok := errors.AsType[*timely.Error](err)
				if !ok || e.Operator != m.operator || e.Site != site || e.Stack != "" {
					t.Fatalf("%d workers: got %v, want an Error from %q at %s", workers, err, m.operator, site)
				}
				requireMentions(t, err, site, m.operator, m.message)
			}
		})
	}
}

func requireMentions(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got %v, want an error that mentions %q", err, part)
		}
	}
}

var errExploded = errors.New("exploded")

func explode(int) int { panic(errExploded) }

func TestAPanicComesBackWithItsStack(t *testing.T) {
	site, err := play(t, 3, func(s *scene) {
		exchanged := timely.Exchange(s.input.Stream(), byValue).Filter(positive)
		timely.Map(exchanged.Concat(numbers(s.blame())), explode)
	})
	e, ok := errors.AsType[*timely.Error](err)
	if !ok || e.Operator != "Map" || e.Site != site || !errors.Is(err, errExploded) {
		t.Fatalf("got %v, want the panic of the Map at %s", err, site)
	}
	requireMentions(t, err, "timely_test.explode")
}

func TestAWorkerThatExitsFailsTheRun(t *testing.T) {
	_, err := play(t, 2, func(s *scene) { s.later = runtime.Goexit })
	requireMentions(t, err, "goroutine exited")
}

func TestANegativeNumberOfWorkersIsRefused(t *testing.T) {
	requireMentions(t, timely.Run(t.Context(), timely.Config{Workers: -1}, nil), "-1 workers")
}

func TestStallsNameWhatHoldsTheFrontier(t *testing.T) {
	for _, c := range []struct {
		format string // of the site
		build  func(*scene)
	}{
		{"Leaker (%s) holds a capability for (3)", func(s *scene) {
			out := source(timely.NewOperator(s.blame(), "Leaker"))
			if s.Worker().Index() == s.Worker().Peers()-1 {
				out.Retain(Time{3})
			}
		}},
		{"Deaf (%s) has not read a message at (0)", func(s *scene) {
			op := timely.NewOperator(s.blame(), "Deaf")
			timely.NewExchangeInlet(op, s.input.Stream(), byValue)
			op.OnRun(func() {})
		}},
		{"Input (%s) holds a capability for (0)", func(s *scene) {
			probe := timely.NewInput[int](s.blame()).Stream().Probe()
			s.later = func() { _ = s.Worker().Await(probe, Time{}) }
		}},
	} {
		for _, workers := range []int{1, 2, 8} {
			site, err := play(t, workers, c.build)
			if !errors.Is(err, communication.ErrStalled) {
				t.Fatalf("%d workers: got %v, want a stall", workers, err)
			}
			requireMentions(t, err, fmt.Sprintf(c.format, site))
			if strings.HasPrefix(c.format, "Input") {
				requireMentions(t, err, "waits for the program to advance or close it")
			}
		}
	}
}

func TestWorkersThatExchangeDifferentTypesAreCaught(t *testing.T) {
	_, err := play(t, 2, func(s *scene) {
		if s.Worker().Index() == 0 {
			timely.Exchange(s.input.Stream(), byValue)
		} else {
			timely.Exchange(timely.Map(s.input.Stream(), func(int) string { return "" }), func(string) uint64 { return 0 })
		}
	})
	requireMentions(t, err, "different dataflows")
}
