package eventtime

import (
	"fmt"
	"reflect"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/internal/checkpoint/state"
	"github.com/gyre-dataflow/gyre/internal/record"
	"github.com/gyre-dataflow/gyre/internal/wire"
	"github.com/gyre-dataflow/gyre/timely"
)

// visit is one key's turn in an epoch. It has one if it has changes, or if a deadline that it set has come, and sometimes
// for no reason.
type visit[K, V, R any] struct {
	moment
	// cause is what moved the watermark to from.
	cause string
	// rewound says that the clock has gone back. Every key that has a timer then has a turn.
	rewound bool

	key K
	// changes are in no fixed order, and on loan.
	changes  []change[V]
	lateness int64
	// The logic sets these to have its next turn by a watermark, and by a clock.
	wake, ring alarm

	results sender[change[R]]
	refuser *refuser[differential.Pair[K, V]]
}

func (v *visit[K, V, R]) emit(at int64, result R, diff int64) {
	v.results.add(change[R]{Event[R]{at, result}, diff})
}

// refuse turns away a change that is too late.
func (v *visit[K, V, R]) refuse(c *change[V]) {
	v.refuser.refuse(withKey(v.key, c), func() string { return tooLate(v.from, v.lateness, v.cause) })
}

func withKey[K, V any](key K, c *change[V]) change[differential.Pair[K, V]] {
	return change[differential.Pair[K, V]]{Event[differential.Pair[K, V]]{c.At, differential.PairOf(key, c.Record)}, c.diff}
}

// horizon is the one by which this epoch's events are judged.
func (v *visit[K, V, R]) horizon() int64 { return before(v.from, v.lateness) }

// nextHorizon is the one that holds after this epoch.
func (v *visit[K, V, R]) nextHorizon() int64 { return before(v.to, v.lateness) }

// wakeAtHorizon asks for a turn once the horizon has reached t.
func (v *visit[K, V, R]) wakeAtHorizon(t int64) { v.wake.by(after(t, v.lateness)) }

// keyState is what an operator keeps for a key, starting from the zero value.
type keyState[S any] interface {
	// size returns how many events and windows it has, in constant time.
	size() int
	// appendTo encodes it for a checkpoint, and restored returns what that wrote.
	appendTo([]byte) []byte
	restored(*wire.Reader) S
}

// keyed is an operator with a state for each key.
type keyed[K, V any, S keyState[S], R any] struct {
	in    *follower[differential.Pair[K, V]]
	logic func(*visit[K, V, R], *S) (stays bool)
	visit visit[K, V, R]

	codec *record.Codec[K]
	keys  map[string]*entry[K, S] // by their encodings
	chain *state.Chain[*entry[K, S]]
	// Invariant: stored is the sum of the sizes of the keys' states.
	stored int
	// The agendas may list an entry at times that it no longer wants.
	wakes, rings agenda[*entry[K, S]]
	timers       *timerFeed // nil unless a reader must be told of the rings

	// Scratch.
	code  []byte
	due   []*entry[K, S]
	links []int // for each change, one more than the position of the one before under its key
}

type entry[K, S any] struct {
	code       string
	key        K
	state      S
	wake, ring alarm // the earliest at which it is on each agenda
	lastChange int   // as in links
	due        bool
}

// byKey makes op bring each key's events to one worker, and call logic for each of its turns. In an epoch the keys that have
// changes come before all that have none. The settings are what a durable run must not change. Timers may be nil.
func byKey[K, V any, S keyState[S], R any](
	op *timely.Operator, s *Stream[differential.Pair[K, V]], settings string, timers *timerFeed,
	logic func(*visit[K, V, R], *S) (stays bool),
) (*timely.Stream[change[R]], *Refusals[differential.Pair[K, V]]) {
	codec, err := record.For[K](record.Value)
	if err != nil {
		op.Fail(err)
	}
	route := timely.ByKey(func(c change[differential.Pair[K, V]]) K { return c.Record.Key })
	k := &keyed[K, V, S, R]{in: newFollower(timely.NewExchangeInlet(op, s.changes, route), route, s.marks), logic: logic, codec: codec, keys: map[string]*entry[K, S]{}}
	v := &k.visit
	v.lateness, v.results, v.refuser = s.lateness, newSender[change[R]](op, &v.epoch), newRefuser[differential.Pair[K, V]](op, &v.epoch)
	k.in.holdFor(v.results.out.NewCapabilitySet())
	k.in.holdFor(v.refuser.out.NewCapabilitySet())
	if timers != nil {
		k.timers = timers
		k.in.holdFor(timers.out.NewCapabilitySet())
	}
	layout := fmt.Sprint(record.Layout(reflect.TypeFor[differential.Pair[K, V]]()), " to ", record.Layout(reflect.TypeFor[R]()), ", lateness ", s.lateness, " ", settings)
	k.chain = state.NewChain(op, layout, []reflect.Type{reflect.TypeFor[K](), reflect.TypeFor[V](), reflect.TypeFor[R]()}, k.keys, k.save, k.load)
	op.OnUsage(k.measure)
	op.OnRun(k.run)
	return v.results.out.Stream(), &Refusals[differential.Pair[K, V]]{s.changes, v.refuser.out.Stream(), &v.refuser.claimed}
}

func (k *keyed[K, V, S, R]) measure(u *timely.Usage) {
	u.Records += k.in.size + len(k.keys) + k.stored + k.wakes.size + k.rings.size
}

func (*keyed[K, V, S, R]) save(dst []byte, e *entry[K, S]) []byte {
	return e.state.appendTo(state.Append(dst, [2]alarm{e.wake, e.ring}))
}

func (k *keyed[K, V, S, R]) load(code string, r *wire.Reader) {
	e := &entry[K, S]{code: code, key: k.codec.DecodeOrdered(code)}
	alarms := state.ReadOne[[2]alarm](r)
	k.keys[code], e.state = e, e.state.restored(r)
	k.stored += e.state.size()
	setTimer(&k.wakes, e, &e.wake, alarms[0])
	setTimer(&k.rings, e, &e.ring, alarms[1])
}

func (k *keyed[K, V, S, R]) run() {
	rewound := false
	for now, changes := range k.in.moments() {
		k.visit.moment, k.visit.cause, k.visit.rewound, k.links = now, k.in.cause, k.in.rewound, k.links[:0]
		for i := range changes {
			e := k.entryOf(&changes[i].Record.Key)
			k.links, e.lastChange = append(k.links, e.lastChange), i+1
			k.schedule(e)
		}
		for at, e := range k.wakes.drain(now.to) {
			k.fire(e, &e.wake, at)
		}
		ringsUntil := now.clock
		if k.in.rewound {
			ringsUntil, rewound = End, true
		}
		for at, e := range k.rings.drain(ringsUntil) {
			k.fire(e, &e.ring, at)
		}
		for _, e := range k.due {
			k.attend(e, changes)
		}
		k.rings.prune(k.wantsRing)
		clear(k.due)
		k.due = k.due[:0]
		k.visit.results.flush()
		k.visit.refuser.flush()
	}
	if k.timers != nil && !k.in.ended() {
		k.timers.announce(k.in.next, k.rings.earliest(k.wantsRing), k.in.now.clock, rewound)
	}
}

func (*keyed[K, V, S, R]) wantsRing(at int64, e *entry[K, S]) bool { return e.ring == alarm{at, true} }

func (k *keyed[K, V, S, R]) entryOf(key *K) *entry[K, S] {
	k.code = k.codec.AppendOrdered(k.code[:0], key)
	e := k.keys[string(k.code)]
	if e == nil {
		// Decoding makes the key canonical, and lets go of whatever memory its strings shared.
		e = &entry[K, S]{code: string(k.code)}
		e.key, k.keys[e.code] = k.codec.DecodeOrdered(e.code), e
	}
	return e
}

func (k *keyed[K, V, S, R]) schedule(e *entry[K, S]) {
	if !e.due {
		e.due, k.due = true, append(k.due, e)
	}
}

func (k *keyed[K, V, S, R]) fire(e *entry[K, S], a *alarm, at int64) {
	if *a == (alarm{at, true}) {
		*a = alarm{}
		k.schedule(e)
	}
}

func (k *keyed[K, V, S, R]) attend(e *entry[K, S], changes []change[differential.Pair[K, V]]) {
	v := &k.visit
	v.key, v.changes, v.wake, v.ring = e.key, v.changes[:0], alarm{}, alarm{}
	for link := e.lastChange; link > 0; link = k.links[link-1] {
		c := &changes[link-1]
		v.changes = append(v.changes, change[V]{Event[V]{c.At, c.Record.Val}, c.diff})
	}
	e.lastChange, e.due = 0, false
	k.chain.Touch(e.code)
	k.stored -= e.state.size()
	if !k.logic(v, &e.state) {
		delete(k.keys, e.code)
		*e = entry[K, S]{}
		return
	}
	k.stored += e.state.size()
	setTimer(&k.wakes, e, &e.wake, v.wake)
	setTimer(&k.rings, e, &e.ring, v.ring)
}

// setTimer never puts a deadline off. A needless turn is cheaper than moving it with every event.
func setTimer[E any](a *agenda[E], e E, listed *alarm, wanted alarm) {
	if wanted.set && !listed.due(wanted.at) {
		*listed = wanted
		a.add(wanted.at, e)
	}
}
