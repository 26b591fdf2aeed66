package differential

import (
	"github.com/gyre-dataflow/gyre/arrange"
	"github.com/gyre-dataflow/gyre/internal/record"
	"github.com/gyre-dataflow/gyre/timely"
)

// binBits fixes the number of bins into which keys hash. Each worker owns a range of
// bins, so state can move by bin when the number of workers changes.
const binBits = 12

// ownerOf returns the worker that has the keys with a hash.
func ownerOf(hash, workers uint64) uint64 { return (hash >> (64 - binBits)) * workers >> binBits }

// binsOf returns a hash in the first of a worker's bins, and one in the last.
func binsOf(worker, workers int) (first, last uint64) {
	start := func(worker int) uint64 { return uint64((worker<<binBits + workers - 1) / workers) }
	return start(worker) << (64 - binBits), (start(worker+1) - 1) << (64 - binBits)
}

// parcel is encoded updates whose keys belong to one worker.
type parcel struct {
	worker int
	page   *arrange.Page
}

func (p parcel) route() uint64 { return uint64(p.worker) }

// Records makes a parcel a [timely.Bundle].
func (p parcel) Records() int { return p.page.Len() }

// AppendBinary leaves out the worker, which has no further use.
func (p *parcel) AppendBinary(dst []byte) ([]byte, error) { return p.page.AppendBinary(dst) }

func (p *parcel) UnmarshalBinary(data []byte) error {
	p.page = new(arrange.Page)
	return p.page.UnmarshalBinary(data)
}

// parcelInlet brings the updates of a stream to the workers that own their keys.
func parcelInlet(op *timely.Operator, s *timely.Stream[parcel], codec *splitCodec) *timely.Inlet[parcel] {
	op.Describe(record.Signature(codec.record))
	return timely.NewExchangeInlet(op, s, parcel.route)
}

// addTimes adds to owed a lower bound on the parcel's times. They may be much later than their
// stamp, and waiting for the stamp itself would cost a round of coordination with nothing to show.
func (p parcel) addTimes(owed *timely.Frontier, stamp timely.Stamp) {
	earliest := p.page.Earliest()
	for _, t := range stamp {
		owed.Insert(t.Join(earliest))
	}
}

// parcelsOf encodes updates where they are made, so that what crosses between workers
// is compact, immutable and free of Go types.
func parcelsOf(s *timely.Stream[chunk], name string, codec *splitCodec) *timely.Stream[parcel] {
	var u arrange.Updates
	coordinates := s.Scope().Coordinates()
	d := dealer{hands: make([][]int, s.Scope().Worker().Peers())}
	return timely.Fuse(s, name, func(_ timely.Stamp, chunks []chunk, emit func([]parcel)) {
		for i := range chunks {
			c := &chunks[i]
			codec.encode(&u, c)
			// A delta join's further time columns travel as words of the value.
			u.Times, u.Diffs, u.Vals.Words = c.times[:coordinates], c.diffs, append(u.Vals.Words, c.times[coordinates:]...)
			parcels := d.deal(&u)
			emit(parcels)
			clear(parcels)
		}
	})
}

// dealer splits updates by the worker that owns each key.
type dealer struct {
	hands   [][]int // for each worker, the positions of its updates
	hashes  []uint64
	hand    arrange.Updates
	parcels []parcel
}

func (d *dealer) deal(u *arrange.Updates) []parcel {
	d.parcels = d.parcels[:0]
	workers := uint64(len(d.hands))
	if workers == 1 {
		d.add(0, u)
		return d.parcels
	}
	d.hashes = u.Keys.AppendHashes(d.hashes[:0])
	for i, hash := range d.hashes {
		hand := &d.hands[ownerOf(hash, workers)]
		*hand = append(*hand, i)
	}
	for worker, positions := range d.hands {
		if len(positions) > 0 {
			d.hand.Select(u, positions)
			d.add(worker, &d.hand)
			d.hands[worker] = positions[:0]
		}
	}
	return d.parcels
}

// add sums repeats where they are made, so that the owner of a few hot keys does not have to.
func (d *dealer) add(worker int, u *arrange.Updates) {
	if page := u.Pack().Condense(); page != nil {
		d.parcels = append(d.parcels, parcel{worker, page})
	}
}
