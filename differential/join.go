package differential

import (
	"slices"

	"github.com/gyre-dataflow/gyre/arrange"
	"github.com/gyre-dataflow/gyre/internal/kernel"
	"github.com/gyre-dataflow/gyre/internal/record"
	"github.com/gyre-dataflow/gyre/timely"
)

// Join returns f of each pair of records with equal keys, as often as the product of
// their counts. It indexes both inputs. An update costs a look-up of its key on the
// other side, and a call of f for each match.
func Join[K, A, B, R any](left *Collection[Pair[K, A]], right *Collection[Pair[K, B]], f func(K, A, B) R) *Collection[R] {
	return join(indexByKey(left, "Join"), indexByKey(right, "Join"), "Join", f)
}

func join[K, A, B, R any](left, right *arrangement, name string, f func(K, A, B) R) *Collection[R] {
	op := timely.NewOperator(left.batches.Scope(), name)
	keyCodec, leftCodec, rightCodec := codecOf[K](op, record.Key), codecOf[A](op, record.Value), codecOf[B](op, record.Value)
	var (
		keys    []K
		lefts   []A
		rights  []B
		results buffer[R]
	)
	return typed[R](newJoinOperator(op, left, right, func(m *kernel.Matches) chunk {
		keys = keyCodec.Decode(keys, &m.Keys)
		lefts, rights = leftCodec.Decode(lefts, &m.Vals[kernel.Left]), rightCodec.Decode(rights, &m.Vals[kernel.Right])
		zip(results.resize(len(keys)), keys, lefts, rights, f)
		return chunk{&results, m.Times, m.Diffs}
	}))
}

func zip[K, A, B, R any](dst []R, keys []K, lefts []A, rights []B, f func(K, A, B) R) {
	dst, lefts, rights = dst[:len(keys)], lefts[:len(keys)], rights[:len(keys)]
	for i, key := range keys {
		dst[i] = f(key, lefts[i], rights[i])
	}
}

// matchSender is the output of an operator that runs a [kernel.Joiner].
type matchSender struct {
	joiner  kernel.Joiner
	joining bool // the joiner has a batch under way
	combine func(*kernel.Matches) chunk
	out     *timely.Outlet[chunk]
	held    *timely.CapabilitySet
	message [1]chunk
}

func newMatchSender(op *timely.Operator, joiner kernel.Joiner, combine func(*kernel.Matches) chunk) matchSender {
	out := timely.NewOutlet[chunk](op)
	op.OnUsage(func(u *timely.Usage) { u.Work += joiner.Work() })
	return matchSender{joiner: joiner, combine: combine, out: out, held: out.NewCapabilitySet()}
}

// sendNext sends up to a chunk of matches, and returns how many.
func (s *matchSender) sendNext(stamp timely.Stamp) int {
	var matches *kernel.Matches
	if matches, s.joining = s.joiner.Next(chunkRows); matches.Diffs.Len() > 0 {
		s.message[0] = s.combine(matches)
		s.out.Send(stamp, s.message[:])
	}
	return matches.Diffs.Len()
}

// matchesPerRun is how much a join sends before it lets other operators run, so that
// its output is consolidated as it comes and a cancelled run stops promptly.
const matchesPerRun = 16 * chunkRows

// joinOperator takes batches one at a time, and matches each with those that it has
// already taken from the other side. So every pair of batches meets exactly once.
type joinOperator struct {
	operator *timely.Operator
	inlets   [2]*timely.Inlet[*arrange.RawBatch]
	readers  [2]*arrange.Reader
	matchSender

	// The message in hand: its side, its times, and its batches not yet started.
	side    kernel.Side
	stamp   timely.Stamp
	batches []*arrange.RawBatch
}

func newJoinOperator(op *timely.Operator, left, right *arrangement, combine func(*kernel.Matches) chunk) *untyped {
	joiner := kernel.NewJoiner(left.input(), right.input(), left.batches.Scope().Coordinates(), kernel.All)
	j := &joinOperator{operator: op, matchSender: newMatchSender(op, joiner, combine)}
	for i, a := range []*arrangement{left, right} {
		side := kernel.Side(i)
		j.inlets[side] = timely.NewInlet(op, a.batches)
		// A side's history matters only at the times that the other may still bring.
		j.readers[side] = a.readBy(op, func() (timely.Time, bool) {
			return meetOf(j.inlets[side.Other()].Frontier(), j.held.Times())
		})
	}
	op.OnRun(j.run)
	return collectionOf(j.out.Stream())
}

func (j *joinOperator) run() {
	for fuel := matchesPerRun; fuel > 0; {
		if !j.joining && !j.startBatch() {
			j.held.Replace(nil)
			return
		}
		fuel -= j.sendNext(j.stamp)
	}
	j.held.Replace(timely.Frontier(j.stamp))
	j.operator.Activate()
}

// startBatch reports false if no batch is waiting.
func (j *joinOperator) startBatch() bool {
	// The sides take turns, so that neither starves the other.
	if len(j.batches) == 0 && !j.takeMessage(j.side.Other()) && !j.takeMessage(j.side) {
		return false
	}
	j.joiner.Start(j.side, j.batches[0], j.readers[j.side.Other()].Batches())
	j.readers[j.side].Acknowledge()
	j.batches = slices.Delete(j.batches, 0, 1)
	return true
}

func (j *joinOperator) takeMessage(side kernel.Side) bool {
	for stamp, batches := range j.inlets[side].Messages() {
		j.side, j.stamp, j.batches = side, append(j.stamp[:0], stamp...), append(j.batches, batches...)
		return true
	}
	return false
}
