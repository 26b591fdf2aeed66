package eventtime

import (
	"cmp"
	"time"

	"github.com/gyre-dataflow/gyre/timely"
)

// Reader cuts sources into epochs, so that a dataflow runs by itself. All the sources of a dataflow must share one.
//
// In each epoch it polls every partition once. So partitions that are never found empty give the same epochs,
// and the same results, on any number of workers. Otherwise the cuts depend on when records arrive. A durable run logs them, with the clock.
type Reader struct {
	scope    *timely.Scope
	operator *timely.Operator
	valve    *timely.Valve
	clock    Clock
	interval time.Duration

	sources []poller
	pacer   *pacer
	// lead is how many epochs this worker may be ahead of the slowest.
	lead    uint64
	epoch   uint64    // the next to be read
	ticked  time.Time // when this worker last reported the clock
	started bool

	waker *timely.Waker
	timer *time.Timer
}

type poller interface {
	// start opens the partitions.
	start()
	// poll reports whether it sent anything. With tick it sends at least the clock.
	poll(epoch uint64, now time.Time, tick bool) (sent bool)
	// replay sends what an earlier run did in an epoch, and nextLogged returns the next in which there is any such.
	replay(epoch uint64)
	nextLogged() uint64
	// holdAt gives up the epochs before one, or all if this worker's partitions have ended.
	holdAt(epoch uint64) (open bool)
}

// NewReader returns a reader for a dataflow. While its sources are empty it polls them, and passes the clock
// on, once in each interval; 0 means 10 ms.
func NewReader(s *timely.Scope, clock Clock, interval time.Duration) *Reader {
	requireTopLevel(s)
	requireNotNegative("the interval", interval)
	const usualLead = 8
	op := timely.NewOperator(s, "Reader")
	r := &Reader{scope: s, operator: op, valve: op.NewValve(), clock: clock, interval: cmp.Or(interval, 10*time.Millisecond), lead: usualLead}
	r.pacer, r.epoch = newPacer(s, op), s.Worker().Recovery().Saved
	op.OnRun(r.run)
	op.OnEnd(r.stop)
	return r
}

func (r *Reader) add(source poller, aligned bool) {
	if r.sources = append(r.sources, source); aligned {
		r.lead = 1 // A pause then depends on the last epoch's watermark, and not on how soon news of it comes.
	}
}

func (r *Reader) tooFarAhead() bool { return r.epoch >= r.lead && r.pacer.isBehind(r.epoch-r.lead) }

// run leaves an epoch only just after it has polled, so that no watermark moves past records that are waiting.
func (r *Reader) run() {
	if !r.started {
		r.started = true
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
	tick := now.Sub(r.ticked) >= r.interval
	for _, s := range r.sources {
		sent = s.poll(r.epoch, now, tick) || sent
	}
	if sent {
		r.epoch, r.ticked = r.epoch+1, now
	} else {
		r.epoch = max(r.epoch, r.pacer.heard)
	}
	return sent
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
	if r.timer != nil {
		r.timer.Reset(r.interval)
		return
	}
	r.waker = r.operator.NewWaker()
	r.timer = time.AfterFunc(r.interval, r.waker.Wake)
}

func (r *Reader) stop() {
	if r.timer != nil {
		r.timer.Stop()
		r.waker.Close()
	}
}
