package nexmark

import (
	"github.com/gyre-dataflow/gyre/bench/internal/scramble"
	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/eventtime"
)

type (
	stream[T any]     = eventtime.Stream[T]
	collection[T any] = differential.Collection[T]
	pair[K, V any]    = differential.Pair[K, V]
)

// pick returns f of the events of one kind.
func pick[T any](events *stream[Event], kind eventKind, f func(Event) T) *stream[T] {
	return eventtime.FlatMap(events, func(e Event, emit func(T)) {
		if e.Kind == kind {
			emit(f(e))
		}
	})
}

const tenSeconds, twoSeconds = 10_000, 2000

func bidRow(e Event) uint64 {
	return digest(pack(e.Auction, e.Person), uint64(e.Price), uint64(e.Time))
}

func passThrough(events *stream[Event]) *collection[uint64] {
	return eventtime.ToCollection(pick(events, bidKind, bidRow))
}

func inEuros(e Event) Event {
	e.Price = uint32(uint64(e.Price) * 908 / 1000)
	return e
}

func convert(events *stream[Event]) *collection[uint64] {
	return eventtime.ToCollection(eventtime.Map(pick(events, bidKind, inEuros), bidRow))
}

func isWatched(e Event) bool { return e.Auction%123 == 0 }

func selection(events *stream[Event]) *collection[uint64] {
	return eventtime.ToCollection(pick(events.Filter(isWatched), bidKind, func(e Event) uint64 { return pack(e.Auction, e.Price) }))
}

type address struct{ Name, City, State string }

func isLocal(e Event) bool { return e.State == "OR" || e.State == "ID" || e.State == "CA" }

func localRow(_ uint32, a address, auction uint32) uint64 {
	return digest(scramble.Text(a.Name), scramble.Text(a.City), scramble.Text(a.State), uint64(auction))
}

func localItems(events *stream[Event]) *collection[uint64] {
	sellers := pick(events.Filter(isLocal), personKind, func(e Event) pair[uint32, address] {
		return differential.PairOf(e.Person, address{e.Name, e.City, e.State})
	})
	items := pick(events.Filter(func(e Event) bool { return e.Category == firstCategory }), auctionKind, sellerAndAuction)
	return differential.Join(eventtime.ToCollection(sellers), eventtime.ToCollection(items), localRow)
}

func sellerAndAuction(e Event) pair[uint32, uint32] {
	return differential.PairOf(e.Person, e.Auction)
}

// lot is an auction.
type lot struct {
	Auction, Seller uint32
	Expires         int64
	Category        uint8
}

func lotOf(e Event) lot { return lot{e.Auction, e.Person, e.Expires, e.Category} }

// closingPrices returns each auction's highest bid from when it opened to when it expired, at the latter time.
func closingPrices(events *stream[Event]) *stream[eventtime.Result[lot, uint32]] {
	lots := pick(events, auctionKind, func(e Event) pair[uint32, lot] { return differential.PairOf(e.Auction, lotOf(e)) })
	bids := pick(events, bidKind, func(e Event) pair[uint32, uint32] { return differential.PairOf(e.Auction, e.Price) })
	offers, _, _ := eventtime.Join(lots, bids, eventtime.Interval{Max: longestAuction},
		func(_ uint32, l eventtime.Event[lot], price eventtime.Event[uint32]) pair[lot, uint32] {
			if price.At > l.Record.Expires {
				price.Record = 0
			}
			return differential.PairOf(l.Record, price.Record)
		})
	valid := offers.Filter(func(p pair[lot, uint32]) bool { return p.Val > 0 })
	highest, _ := eventtime.Aggregate(valid, eventtime.Tumbling(1), eventtime.Max[uint32](), eventtime.Trigger{})
	return highest.Revisions().Delay(func(e eventtime.Event[eventtime.Result[lot, uint32]]) int64 { return e.Record.Key.Expires })
}

func categoryRow(category uint8, total, n int64) uint64 {
	return digest(uint64(category), uint64(total/n))
}

func categoryPrices(events *stream[Event]) *collection[uint64] {
	prices := eventtime.ToCollection(eventtime.Map(closingPrices(events), func(r eventtime.Result[lot, uint32]) pair[uint8, uint32] {
		return differential.PairOf(r.Key.Category, r.Val)
	}))
	return differential.Join(differential.Sum(prices), differential.Count(differential.Keys(prices)), categoryRow)
}

// windowRow is the digest of a window's one result.
func windowRow(start int64, value uint64) uint64 { return digest(uint64(start), value) }

// greatestOfEach returns the greatest value among the results of each window of a slide.
func greatestOfEach[K, A any](results *eventtime.Windowed[K, A], slide int64, value func(K, A) uint64) *collection[uint64] {
	byWindow := eventtime.Map(results.Revisions(), func(r eventtime.Result[K, A]) pair[int64, uint64] {
		return differential.PairOf(r.Window.Start, value(r.Key, r.Val))
	})
	greatest, _ := eventtime.Aggregate(byWindow, eventtime.Tumbling(slide), eventtime.Max[uint64](), eventtime.Trigger{})
	return differential.Map(greatest.Retracting(), func(r eventtime.Result[int64, uint64]) uint64 { return windowRow(r.Key, r.Val) })
}

// hotItems settles a tie for the later auction.
func hotItems(events *stream[Event]) *collection[uint64] {
	bids := pick(events, bidKind, func(e Event) pair[uint32, struct{}] { return pair[uint32, struct{}]{Key: e.Auction} })
	counts, _ := eventtime.Aggregate(bids, eventtime.Sliding(tenSeconds, twoSeconds), eventtime.Count[struct{}](), eventtime.Trigger{})
	return greatestOfEach(counts, twoSeconds, func(auction uint32, n int64) uint64 { return pack(uint32(n), auction) })
}

type mean struct{ Total, N int64 }

func sellerRow(seller uint32, m mean) uint64 { return digest(uint64(seller), uint64(m.Total/m.N)) }

func sellerPrices(events *stream[Event]) *collection[uint64] {
	prices := eventtime.Map(closingPrices(events), func(r eventtime.Result[lot, uint32]) pair[uint32, uint32] {
		return differential.PairOf(r.Key.Seller, r.Val)
	})
	means, _ := eventtime.Last(prices, 10, eventtime.Aggregator[uint32, mean]{
		Of:      func(price uint32) mean { return mean{int64(price), 1} },
		Combine: func(a, b mean) mean { return mean{a.Total + b.Total, a.N + b.N} },
	})
	return differential.Map(means, func(p pair[uint32, mean]) uint64 { return sellerRow(p.Key, p.Val) })
}

// highestBids spreads the work by taking each auction's highest first.
func highestBids(events *stream[Event]) *collection[uint64] {
	bids := pick(events, bidKind, func(e Event) pair[uint32, uint64] {
		return differential.PairOf(e.Auction, pack(e.Price, e.Person))
	})
	highest, _ := eventtime.Aggregate(bids, eventtime.Tumbling(tenSeconds), eventtime.Max[uint64](), eventtime.Trigger{})
	return greatestOfEach(highest, tenSeconds, func(_ uint32, bid uint64) uint64 { return bid })
}

func newSellerRow(person uint32, name string, auction uint32) uint64 {
	return digest(pack(person, auction), scramble.Text(name))
}

func newSellers(events *stream[Event]) *collection[uint64] {
	type key = pair[uint32, int64]
	keyOf := func(e Event) key { return key{Key: e.Person, Val: e.Time / tenSeconds} }
	people := pick(events, personKind, func(e Event) pair[key, string] { return differential.PairOf(keyOf(e), e.Name) })
	lots := pick(events, auctionKind, func(e Event) pair[key, uint32] { return differential.PairOf(keyOf(e), e.Auction) })
	rows, _, _ := eventtime.Join(people, lots, eventtime.Interval{Min: -tenSeconds, Max: tenSeconds},
		func(k key, name eventtime.Event[string], auction eventtime.Event[uint32]) uint64 {
			return newSellerRow(k.Key, name.Record, auction.Record)
		})
	return eventtime.ToCollection(rows)
}
