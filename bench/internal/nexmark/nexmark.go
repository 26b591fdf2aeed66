// Package nexmark has the online auctions of Nexmark (Tucker, Tufte, Papadimos and Maier): a generator
// of events, and each query both as a dataflow and as a plain program.
package nexmark

import (
	"io"

	"github.com/gyre-dataflow/gyre/bench/internal/scramble"
	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/eventtime"
	"github.com/gyre-dataflow/gyre/timely"
)

// A Query gives a digest of each row of its result.
type Query struct {
	About    string
	dataflow func(events *stream[Event]) *collection[uint64]
	// Plain answers once, from all the events.
	Plain func(events []Event, emit func(uint64))
}

// Queries returns the queries by number, from 0.
func Queries() []Query {
	return []Query{
		{"every bid", passThrough, passThroughPlain},
		{"every bid, in another currency", convert, convertPlain},
		{"the bids for some auctions", selection, selectionPlain},
		{"the auctions of one category by sellers in three states: a join of tables", localItems, localItemsPlain},
		{"each category's mean closing price: an interval join, and a maximum for each auction", categoryPrices, categoryPricesPlain},
		{"the auction with most bids in the last 10 s, every 2 s", hotItems, hotItemsPlain},
		{"each seller's mean closing price, over the last 10 auctions", sellerPrices, sellerPricesPlain},
		{"the highest bid of each 10 s", highestBids, highestBidsPlain},
		{"the auctions that people open in the 10 s window in which they join", newSellers, newSellersPlain},
	}
}

// Build answers the query as the events arrive, in some partitions, and up to disorder milliseconds behind each other.
func (q Query) Build(s *timely.Scope, events []Event, partitions, disorder int) *differential.Collection[uint64] {
	all, _ := eventtime.Read(eventtime.NewReader(s, nil, 0), eventtime.Source[Event]{
		Policy: eventtime.Policy[Event]{Time: func(e Event) int64 { return e.Time }, Disorder: int64(disorder)},
		From:   dealt(events, partitions),
	})
	return q.dataflow(all)
}

// dealt returns partitions that take turns to have a batch of the events.
func dealt[T any](events []T, n int) eventtime.Origin[T] {
	var partitions []func([]T) (int, error)
	for p := range n {
		partitions = append(partitions, func(dst []T) (int, error) {
			from := p * len(dst)
			if p += n; from >= len(events) {
				return 0, io.EOF
			}
			return copy(dst, events[from:]), nil
		})
	}
	return eventtime.Funcs(partitions...)
}

func digest(fields ...uint64) (hash uint64) {
	for _, field := range fields {
		hash = scramble.Mix(hash + field + 1)
	}
	return hash
}

func pack(high, low uint32) uint64 { return uint64(high)<<32 | uint64(low) }
