package datetime

type keywordKind uint8

const (
	notKeyword    keywordKind = iota
	monthWord                 // Its value is the month.
	weekdayWord               // It is not checked against the date.
	meridiemWord              // Its value is the hours that have passed at its start.
	eraWord                   // Its value is 1 for BC.
	relativeDay               // Its value is the days after today.
	nowWord                   // now
	midnightWord              // allballs
	epochWord                 // epoch
	infinityWord              // infinity
	julianLabel               // A Julian day follows.
	timeLabel                 // A time follows.
	daylightWord              // It adds an hour to an offset.
	noiseWord                 // It means nothing.
	reservedLabel             // It ends a token, as the units do in 1d2h.
)

// keyword looks up a word of a date or a time, in any case.
func keyword(word string) (_ keywordKind, value int64) {
	var buf [len("september")]byte
	if len(word) > len(buf) {
		return notKeyword, 0
	}
	for i := range len(word) {
		buf[i] = toLower(word[i])
	}
	switch string(buf[:len(word)]) {
	case "t":
		return timeLabel, 0
	case "j", "jd", "julian":
		return julianLabel, 0
	case "am":
		return meridiemWord, 0
	case "pm":
		return meridiemWord, 12
	case "ad":
		return eraWord, 0
	case "bc":
		return eraWord, 1
	case "yesterday":
		return relativeDay, -1
	case "today":
		return relativeDay, 0
	case "tomorrow":
		return relativeDay, 1
	case "now":
		return nowWord, 0
	case "allballs":
		return midnightWord, 0
	case "epoch":
		return epochWord, 0
	case "infinity":
		return infinityWord, 0
	case "dst":
		return daylightWord, 0
	case "at", "on":
		return noiseWord, 0
	case "y", "m", "d", "h", "mm", "s":
		return reservedLabel, 0
	case "sept":
		return monthWord, 9
	case "tues", "weds", "thur", "thurs":
		return weekdayWord, 0
	}
	for i := range int64(12) {
		if name := monthName(i + 1); is(word, name) || is(word, name[:3]) {
			return monthWord, i + 1
		}
		if name := weekdayName(i % 7); is(word, name) || is(word, name[:3]) {
			return weekdayWord, 0
		}
	}
	return notKeyword, 0
}

func isKeyword(word string) bool {
	kind, _ := keyword(word)
	return kind != notKeyword
}
