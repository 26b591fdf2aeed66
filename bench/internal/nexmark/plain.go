package nexmark

import (
	"cmp"
	"iter"
	"slices"
)

// This file answers each Nexmark query once, from all the events, with no watermark.

func ofKind(events []Event, kind eventKind) iter.Seq[Event] {
	return func(yield func(Event) bool) {
		for i := range events {
			if events[i].Kind == kind && !yield(events[i]) {
				return
			}
		}
	}
}

func passThroughPlain(events []Event, emit func(uint64)) {
	for bid := range ofKind(events, bidKind) {
		emit(bidRow(bid))
	}
}

func convertPlain(events []Event, emit func(uint64)) {
	for bid := range ofKind(events, bidKind) {
		emit(bidRow(inEuros(bid)))
	}
}

func selectionPlain(events []Event, emit func(uint64)) {
	for bid := range ofKind(events, bidKind) {
		if isWatched(bid) {
			emit(pack(bid.Auction, bid.Price))
		}
	}
}

func peopleOf(events []Event) map[uint32]Event {
	people := map[uint32]Event{}
	for person := range ofKind(events, personKind) {
		people[person.Person] = person
	}
	return people
}

func localItemsPlain(events []Event, emit func(uint64)) {
	people := peopleOf(events)
	for auction := range ofKind(events, auctionKind) {
		if seller := people[auction.Person]; auction.Category == firstCategory && isLocal(seller) {
			emit(localRow(seller.Person, address{seller.Name, seller.City, seller.State}, auction.Auction))
		}
	}
}

// sales returns the auctions that had a valid bid, each with the highest for its price.
func sales(events []Event) []Event {
	auctions := slices.SortedFunc(ofKind(events, auctionKind), func(a, b Event) int { return cmp.Compare(a.Auction, b.Auction) })
	for bid := range ofKind(events, bidKind) {
		if a := &auctions[bid.Auction]; a.Time <= bid.Time && bid.Time <= a.Expires {
			a.Price = max(a.Price, bid.Price)
		}
	}
	return slices.DeleteFunc(auctions, func(a Event) bool { return a.Price == 0 })
}

func categoryPricesPlain(events []Event, emit func(uint64)) {
	means := map[uint8]mean{}
	for _, sale := range sales(events) {
		m := means[sale.Category]
		means[sale.Category] = mean{m.Total + int64(sale.Price), m.N + 1}
	}
	for category, m := range means {
		emit(categoryRow(category, m.Total, m.N))
	}
}

func hotItemsPlain(events []Event, emit func(uint64)) {
	counts, hottest := map[pair[int64, uint32]]uint32{}, map[int64]uint64{}
	for bid := range ofKind(events, bidKind) {
		for start := bid.Time / twoSeconds * twoSeconds; start+tenSeconds > bid.Time; start -= twoSeconds {
			counts[pair[int64, uint32]{Key: start, Val: bid.Auction}]++
		}
	}
	for k, n := range counts {
		hottest[k.Key] = max(hottest[k.Key], pack(n, k.Val))
	}
	for start, item := range hottest {
		emit(windowRow(start, item))
	}
}

func sellerPricesPlain(events []Event, emit func(uint64)) {
	latestFirst, means := sales(events), map[uint32]mean{}
	slices.SortFunc(latestFirst, func(a, b Event) int {
		return cmp.Or(cmp.Compare(b.Expires, a.Expires), cmp.Compare(b.Price, a.Price))
	})
	for _, sale := range latestFirst {
		if m := means[sale.Person]; m.N < 10 {
			means[sale.Person] = mean{m.Total + int64(sale.Price), m.N + 1}
		}
	}
	for seller, m := range means {
		emit(sellerRow(seller, m))
	}
}

func highestBidsPlain(events []Event, emit func(uint64)) {
	highest := map[int64]uint64{}
	for bid := range ofKind(events, bidKind) {
		start := bid.Time / tenSeconds * tenSeconds
		highest[start] = max(highest[start], pack(bid.Price, bid.Person))
	}
	for start, bid := range highest {
		emit(windowRow(start, bid))
	}
}

func newSellersPlain(events []Event, emit func(uint64)) {
	people := peopleOf(events)
	for auction := range ofKind(events, auctionKind) {
		if seller := people[auction.Person]; seller.Time/tenSeconds == auction.Time/tenSeconds {
			emit(newSellerRow(seller.Person, seller.Name, auction.Auction))
		}
	}
}
