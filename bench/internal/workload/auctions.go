package workload

import (
	"io"
	"slices"

	"github.com/gyre-dataflow/gyre/eventtime"
)

// This file generates the online auctions of Nexmark (Tucker, Tufte, Papadimos and Maier), in the proportions
// that Apache Beam's version made usual. Events have only the fields that the queries read, and no padding.

const (
	eventsPerMillisecond = 10
	// Of each round of 50 events the first is a person, the next three are auctions, and the rest are bids.
	eventsPerRound, auctionsPerRound = 50, 3
	// A bid is for one of the latest auctions, by one of the latest people.
	auctionsInFlight, peopleActive = 100, 1000
	// longestAuction, in milliseconds, is twice the time for which an auction is among the latest.
	longestAuction            = 2 * auctionsInFlight * eventsPerRound / auctionsPerRound / eventsPerMillisecond
	firstCategory, categories = 10, 5
)

type eventKind uint8

const (
	personKind eventKind = iota
	auctionKind
	bidKind
)

// auctionEvent is a person who joins, an auction that a person opens, or a person's bid. Times are in milliseconds.
type auctionEvent struct {
	Kind              eventKind
	Category          uint8
	Person, Auction   uint32
	Price             uint32
	Time, Expires     int64
	Name, City, State string
}

var (
	personNames = []string{"seller", "collector", "dealer", "bargain hunter", "estate agent", "reseller"}
	places      = [][2]string{{"Tucson", "AZ"}, {"Fresno", "CA"}, {"Boise", "ID"}, {"Eugene", "OR"}, {"Spokane", "WA"}, {"Laramie", "WY"}}
)

// auctionEvents returns the events in order of arrival. Each span of the disorder is shuffled, so answers do not depend on it.
func auctionEvents(s Size) []auctionEvent {
	random, events := &splitMix64{Seed}, make([]auctionEvent, s.Events)
	var people, auctions uint32
	for i := range events {
		e := &events[i]
		switch e.Time = int64(i / eventsPerMillisecond); {
		case i%eventsPerRound == 0:
			place := places[random.below(len(places))]
			e.Kind, e.Person, e.Name, e.City, e.State = personKind, people, personNames[random.below(len(personNames))], place[0], place[1]
			people++
		case i%eventsPerRound <= auctionsPerRound:
			e.Kind, e.Auction, e.Person = auctionKind, auctions, random.recent(people, peopleActive, 4)
			e.Category, e.Expires = firstCategory+uint8(random.below(categories)), e.Time+1+int64(random.below(longestAuction))
			auctions++
		default:
			e.Kind, e.Auction, e.Person = bidKind, random.recent(auctions, auctionsInFlight, 2), random.recent(people, peopleActive, 4)
			e.Price = 100 + random.below(100<<random.below(20))
		}
	}
	for span := range slices.Chunk(events, max(1, s.Disorder*eventsPerMillisecond)) {
		for i := range span {
			j := i + int(random.below(len(span)-i))
			span[i], span[j] = span[j], span[i]
		}
	}
	return events
}

// recent returns one of the latest of n numbers. In all but one of some draws it is the hot one, which changes with each hundred.
func (r *splitMix64) recent(n uint32, latest, draws int) uint32 {
	if r.below(draws) > 0 {
		return (n - 1) / 100 * 100
	}
	return n - 1 - r.below(min(int(n), latest))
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
