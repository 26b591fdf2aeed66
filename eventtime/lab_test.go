package eventtime_test

import (
	"flag"
	"maps"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/eventtime"
	"github.com/gyre-dataflow/gyre/internal/testkit/effort"
	"github.com/gyre-dataflow/gyre/timely"
	"github.com/gyre-dataflow/gyre/timely/timelytest"
)

var seedCount = flag.Uint64("seeds", effort.Pick[uint64](8, 40), "how many seeds each property test tries")

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type (
	keyed    = differential.Pair[string, int]
	stream   = eventtime.Stream[keyed]
	refusals = eventtime.Refusals[keyed]
	window   = eventtime.Window
)

// An item is an event or a watermark, of one of a lab's two streams.
type item struct {
	side   int
	isMark bool
	at     int64
	keyed
}

type update struct {
	item
	diff int64
}

// An epoch is some updates, at a processing time.
type epoch struct {
	clock   time.Duration
	updates []update
}

func event(key string, at int64, val int) update {
	return update{item{at: at, keyed: keyed{Key: key, Val: val}}, +1}
}
func watermark(at int64) update  { return update{item{isMark: true, at: at}, +1} }
func (u update) right() update   { u.side = 1; return u }
func (u update) removed() update { u.diff = -u.diff; return u }

// inTurn gives each update an epoch.
func inTurn(updates ...update) (script []epoch) {
	for _, u := range updates {
		script = append(script, epoch{updates: []update{u}})
	}
	return script
}

// A lab runs a script on the simulator. Its seed chooses the workers, and which of them has each update.
type lab struct {
	seed     uint64
	lateness [2]int64
	// policy, if not nil, changes one whose watermark follows only punctuation.
	policy func(*eventtime.Policy[item])
}

// A bench is one worker's part of a lab's dataflow.
type bench struct {
	*timely.Scope
	left, right *stream
	probes      []*timely.Probe
}

func (l lab) run(t *testing.T, script []epoch, build func(*bench)) {
	t.Helper()
	if err := l.try(t, script, build); err != nil {
		t.Fatal(err)
	}
}

func (l lab) try(t *testing.T, script []epoch, build func(*bench)) error {
	t.Helper()
	config := timelytest.Config{Seed: l.seed, Peers: 1 + int(l.seed%3), Processes: 1 + int(l.seed%6/4)}
	return timelytest.Run(t.Context(), config, func(w *timely.Worker) error {
		var in *differential.Input[item]
		var b bench
		var clock time.Duration
		w.Dataflow(func(s *timely.Scope) {
			in, b.Scope = differential.NewInput[item](s), s
			now := func() time.Time { return time.Unix(0, 0).Add(clock) }
			b.left, b.right = l.side(in.Collection(), 0, now), l.side(in.Collection(), 1, now)
			build(&b)
		})
		rng := rand.New(rand.NewPCG(l.seed, 2))
		for e, step := range script {
			clock = step.clock
			for _, u := range step.updates {
				if rng.IntN(w.Peers()) == w.Index() {
					in.Update(u.item, u.diff)
				}
			}
			in.AdvanceTo(timely.Time{uint64(e + 1)})
			if rng.IntN(3) > 0 && script[len(script)-1].clock == 0 {
				continue // Where the clock stands still, several epochs can be under way.
			}
			for _, probe := range b.probes {
				if err := w.Await(probe, timely.Time{uint64(e)}); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

func (l lab) side(all *differential.Collection[item], side int, clock eventtime.Clock) *stream {
	policy := eventtime.Policy[item]{
		Time: func(i item) int64 { return i.at }, Punctuation: func(i item) (int64, bool) { return i.at, i.isMark },
		Disorder: eventtime.End, Lateness: l.lateness[side],
	}
	if l.policy != nil {
		l.policy(&policy)
	}
	events, refusals := eventtime.FromCollectionWith(all.Filter(func(i item) bool { return i.side == side }), eventtime.CollectionOptions[item]{Policy: policy, Clock: clock})
	refusals.Drop()
	return eventtime.Map(events, func(i item) keyed { return i.keyed })
}

// A bag counts records, and has none with a count of zero.
type bag[T comparable] map[T]int64

func (b bag[T]) add(record T, n int64) {
	if b[record] += n; b[record] == 0 {
		delete(b, record)
	}
}

func bagOf[T comparable](records ...T) bag[T] {
	b := bag[T]{}
	for _, r := range records {
		b.add(r, 1)
	}
	return b
}

// A journal is the updates of a collection, from all workers.
type journal[T comparable] []differential.Update[T]

func (j *journal[T]) follow(b *bench, c *differential.Collection[T]) {
	b.probes = append(b.probes, c.Inspect(func(u differential.Update[T]) { *j = append(*j, u) }).Probe())
}

// at returns the contents after an epoch.
func (j journal[T]) at(epoch int) bag[T] {
	contents := bag[T]{}
	for _, u := range j {
		if u.Time.Epoch() <= uint64(epoch) {
			contents.add(u.Record, u.Diff)
		}
	}
	return contents
}

const finally = 1 << 30

func requireBag[T comparable](t *testing.T, what string, got, want bag[T]) {
	t.Helper()
	if !maps.Equal(got, want) {
		t.Fatalf("%s (-want +got):\n%s", what, cmp.Diff(want, got))
	}
}

// A gate follows an operator's side output and counters.
type gate struct {
	refused  journal[eventtime.Event[keyed]]
	verdicts journal[eventtime.Verdict]
}

func (g *gate) follow(b *bench, r *refusals) {
	g.refused.follow(b, r.Events())
	g.verdicts.follow(b, r.Verdicts())
}

// A ledger is what a gate should have seen.
type ledger struct {
	refused  bag[eventtime.Event[keyed]]
	verdicts bag[eventtime.Verdict]
}

func newLedger() ledger { return ledger{bag[eventtime.Event[keyed]]{}, bag[eventtime.Verdict]{}} }

// note returns accepted.
func (l ledger) note(u update, accepted bool) bool {
	if accepted {
		l.verdicts.add(eventtime.Accepted, max(u.diff, -u.diff))
	} else {
		l.verdicts.add(eventtime.Refused, max(u.diff, -u.diff))
		l.refused.add(eventtime.Event[keyed]{At: u.at, Record: u.keyed}, u.diff)
	}
	return accepted
}

func (l ledger) require(t *testing.T, g *gate, epoch int) {
	t.Helper()
	requireBag(t, "the refused events", g.refused.at(epoch), l.refused)
	requireBag(t, "the counters", g.verdicts.at(epoch), l.verdicts)
}

// requireNoRefusals is for the next stage, which should be able to take every revision.
func requireNoRefusals[T any](t *testing.T, s *eventtime.Stream[T]) {
	t.Helper()
	_, r := eventtime.Reorder(eventtime.Map(s, func(T) keyed { return keyed{} }))
	r.Events().Inspect(func(u differential.Update[eventtime.Event[keyed]]) { t.Errorf("the next stage refuses %v", u) })
}

// dropping returns an operator's result, and drops what it refuses.
func dropping[R any](result R, refusals interface{ Drop() }) R {
	refusals.Drop()
	return result
}
