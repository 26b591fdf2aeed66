package nexmark

import (
	"slices"

	"github.com/gyre-dataflow/gyre/bench/internal/scramble"
)

// Events come in the proportions that Apache Beam's version made usual. They have only the fields that the queries read, and no padding.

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

// Event is a person who joins, an auction that a person opens, or a person's bid. Times are in milliseconds.
type Event struct {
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

// Generate returns n events in order of arrival. Each span of disorder milliseconds is shuffled, so answers do not depend on it.
func Generate(random *scramble.Source, n, disorder int) []Event {
	events := make([]Event, n)
	var people, auctions uint32
	for i := range events {
		e := &events[i]
		switch e.Time = int64(i / eventsPerMillisecond); {
		case i%eventsPerRound == 0:
			place := places[random.Below(len(places))]
			e.Kind, e.Person, e.Name, e.City, e.State = personKind, people, personNames[random.Below(len(personNames))], place[0], place[1]
			people++
		case i%eventsPerRound <= auctionsPerRound:
			e.Kind, e.Auction, e.Person = auctionKind, auctions, recent(random, people, peopleActive, 4)
			e.Category, e.Expires = firstCategory+uint8(random.Below(categories)), e.Time+1+int64(random.Below(longestAuction))
			auctions++
		default:
			e.Kind, e.Auction, e.Person = bidKind, recent(random, auctions, auctionsInFlight, 2), recent(random, people, peopleActive, 4)
			e.Price = 100 + random.Below(100<<random.Below(20))
		}
	}
	for span := range slices.Chunk(events, max(1, disorder*eventsPerMillisecond)) {
		scramble.Shuffle(random, span, len(span))
	}
	return events
}

// recent returns one of the latest of n numbers. In all but one of some draws it is the hot one, which changes with each hundred.
func recent(r *scramble.Source, n uint32, latest, draws int) uint32 {
	if r.Below(draws) > 0 {
		return (n - 1) / 100 * 100
	}
	return n - 1 - r.Below(min(int(n), latest))
}
