package eventtime

import (
	"cmp"
	"time"

	"github.com/gyre-dataflow/gyre/timely"
)

// Reader cuts sources into epochs, so that a dataflow runs by itself. The sources of a dataflow should share one, and so their epochs.
//
// In each epoch it polls every partition once. So partitions that are never found empty give the same epochs,
// and the same results, on any number of workers. Otherwise the cuts depend on when records arrive. A durable run logs them, with the clock.
//
// While its partitions are empty it begins an epoch only to move a watermark, to fire a timer, or to keep up with the dataflow's other inputs.
type Reader struct {
	scope    *timely.Scope
	operator *timely.Operator
	valve    *timely.Valve
	clock    Clock
	// The pause between polls that find nothing is from shortest to longest.
	shortest, longest time.Duration

	sources []poller
	pacer   *pacer
	roster  *roster
	timers  timerSpans
	// lead is how many epochs this worker may be ahead of the slowest.
	lead  uint64
	epoch uint64 // the next to be read
	// started is set once the partitions have been opened, and waiting while the last poll has found nothing to send.
	started, waiting bool
	// tookAt is the real time of the last record.
	tookAt time.Time

	waker *timely.Waker
	timer *time.Timer
}

type poller interface {
	// start opens the partitions.
	start()
	poll(*round)
	// replay sends again what an earlier run sent in an epoch. NextLogged returns the next epoch for which the log has a reading.
	replay(epoch uint64)
	nextLogged() uint64
	// holdAt downgrades the source's capabilities to an epoch, or drops them if this worker's partitions have ended.
	holdAt(epoch uint64) (open bool)
}

// round is one poll of all a worker's partitions.
type round struct {
	epoch uint64
	now   time.Time
	// tick asks every partition to report the clock.
	tick bool
	// pause is the least time between a partition's heartbeats. A heartbeat begins an epoch, and that causes another poll, so without it the reader would spin.
	pause time.Duration
	// The sources set sent if they have used the epoch, and took if they have read a record.
	sent, took bool
}

// NewReader returns a reader for a dataflow. While its sources are empty it polls them once in each interval. With 0 that is 10 ms at
// first, and grows with the silence to 100 ms.
func NewReader(s *timely.Scope, clock Clock, interval time.Duration) *Reader {
	requireTopLevel(s)
	requireNotNegative("the interval", interval)
	const usualLead = 8
	op := timely.NewOperator(s, "Reader")
	r := &Reader{scope: s, operator: op, valve: op.NewValve(), clock: clock, roster: rosterOf(s), timers: timerSpans{}, lead: usualLead}
	r.shortest, r.longest = cmp.Or(interval, 10*time.Millisecond), cmp.Or(interval, 100*time.Millisecond)
	r.pacer, r.epoch = newPacer(s, op), s.Worker().Recovery().Saved
	r.roster.readers = append(r.roster.readers, r)
	op.OnRun(r.run)
	op.OnIdle(r.catchUp)
	op.OnRelease(r.stop)
	return r
}

func (r *Reader) add(source poller, aligned bool) {
	r.sources = append(r.sources, source)
	if aligned {
		r.lead = 1 // Whether MaxLead pauses a partition then depends only on the last epoch's watermark, and not on scheduling.
	}
}

func (r *Reader) hear(notices []timerNotice) {
	for _, n := range notices {
		r.timers[n.owner] = n.span
	}
	if r.waiting {
		r.operator.Activate() // It may have to wake sooner than it planned.
	}
}

// reached returns the first epoch in which nothing is known to wait for this worker's partitions.
func (r *Reader) reached() uint64 {
	return max(r.pacer.heard, r.roster.marked, r.scope.Dataflow().Hooks().Reached())
}

// catchUp polls at once if the dataflow's other inputs have moved on, since their epochs cannot complete until the reader leaves them.
func (r *Reader) catchUp() bool {
	behind := r.waiting && r.reached() > r.epoch
	if behind {
		r.operator.Activate()
	}
	return behind
}

func (r *Reader) tooFarAhead() bool { return r.epoch >= r.lead && r.pacer.isBehind(r.epoch-r.lead) }

// run replays or polls one epoch. It leaves an epoch only just after it has polled, so that no watermark moves past records that are waiting.
func (r *Reader) run() {
	r.waiting = false
	if !r.started {
		r.started, r.tookAt = true, time.Now()
		for _, s := range r.sources {
			s.start()
		}
	}
	if r.tooFarAhead() || !r.valve.Open() || !r.scope.Dataflow().Admits(r.epoch) {
		return
	}
	sent := true
	if logged := r.scope.Worker().Recovery().Logged; r.epoch < logged {
		r.replay(logged)
	} else {
		sent = r.poll()
	}
	open := false
	for _, s := range r.sources {
		open = s.holdAt(r.epoch) || open
	}
	switch {
	case !open:
		r.stop()
	case sent:
		r.operator.Activate()
	default:
		r.pollLater()
	}
}

func (r *Reader) poll() (sent bool) {
	now := r.clock.now()
	round := round{epoch: r.epoch, now: now, tick: r.timers.takeDue(now), pause: r.pause()}
	for _, s := range r.sources {
		s.poll(&round)
	}
	if round.took {
		r.tookAt = time.Now()
	}
	if round.sent {
		r.epoch++
	} else {
		r.epoch = max(r.epoch, r.reached())
	}
	return round.sent
}

// pause returns how long to wait for records. It grows slowly, so that a record is delayed by little of the silence before it.
func (r *Reader) pause() time.Duration {
	return min(max(time.Since(r.tookAt)/8, r.shortest), r.longest)
}

// replay repeats an epoch, and moves on to the next that is in the log.
func (r *Reader) replay(logged uint64) {
	next := logged
	for _, s := range r.sources {
		s.replay(r.epoch)
		next = min(next, s.nextLogged())
	}
	r.epoch = next
}

func (r *Reader) pollLater() {
	pause := r.pause()
	if len(r.timers) > 0 {
		pause = max(r.timers.untilDue(r.clock.now(), pause), r.shortest)
	}
	r.waiting = true
	if r.timer != nil {
		r.timer.Reset(pause)
		return
	}
	r.waker = r.operator.NewWaker()
	r.timer = time.AfterFunc(pause, r.waker.Wake)
}

func (r *Reader) stop() {
	if r.timer != nil {
		r.timer.Stop()
		r.waker.Close()
	}
}
