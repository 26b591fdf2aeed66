package radix

import (
	"encoding/binary"
	"slices"
)

// BucketBits is the number of bits on which [Buckets] splits.
const BucketBits = 8

// segmentBytes is how much room a bucket is given at a time. It is one of the allocator's sizes. Buckets
// fill at about one rate, so with a power of two they would all write to the same set of the cache.
const segmentBytes = 5376

// Buckets splits more words than fit in cache as they arrive, so that each bucket can then
// be sorted within it. It stores only the bytes that the bucket does not imply, and it takes and gives up
// memory a little at a time, so that the words are never held twice.
type Buckets struct {
	shift uint
	width int // of an item, in bytes
	// full is how many bytes of a segment hold items. The rest has room for the excess of the last one's store.
	full int
	// A bucket's open segment is its last, and has room from next. It is a slice because a pointer would be
	// checked by a load, and reading new memory before writing it costs a second page fault.
	open [1 << BucketBits]struct {
		segment []byte
		next    int
	}
	segments [1 << BucketBits][][]byte
}

const wordBytes = 8

// NewBuckets returns buckets for words that are split on their bits from shift up, of which
// there must be at most [BucketBits].
func NewBuckets(shift int) *Buckets {
	b := &Buckets{shift: uint(shift), width: max(1, (shift+7)/8)}
	b.full = (segmentBytes - wordBytes) / b.width * b.width
	for i := range b.open {
		b.open[i].next = b.full
	}
	return b
}

// Add puts each item in its bucket.
func (b *Buckets) Add(items [][1]uint64) {
	width, full := b.width, b.full
	for _, item := range items {
		bucket := uint8(item[0] >> b.shift)
		open := &b.open[bucket]
		if open.next == full {
			open.segment, open.next = make([]byte, segmentBytes), 0
			b.segments[bucket] = append(b.segments[bucket], open.segment)
		}
		binary.LittleEndian.PutUint64(open.segment[open.next:open.next+wordBytes], item[0])
		open.next += width
	}
}

// Drain moves the items of a bucket to the end of dst.
func (b *Buckets) Drain(dst [][1]uint64, bucket int) [][1]uint64 {
	width, high, mask, open := b.width, uint64(bucket)<<b.shift, uint64(1)<<b.shift-1, &b.open[bucket]
	dst = slices.Grow(dst, len(b.segments[bucket])*b.full/width)
	for s, segment := range b.segments[bucket] {
		n, at := b.full/width, 0
		if s+1 == len(b.segments[bucket]) {
			n = open.next / width
		}
		items := dst[len(dst):][:n]
		for i := range items {
			items[i][0] = high | binary.LittleEndian.Uint64(segment[at:at+wordBytes])&mask
			at += width
		}
		dst = dst[:len(dst)+n]
	}
	b.segments[bucket], open.segment, open.next = nil, nil, b.full
	return dst
}
