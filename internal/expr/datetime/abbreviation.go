package datetime

import (
	"strings"
	"sync"
	"time"
)

const maxAbbreviation = 10

// A meaning is the offset that an abbreviation has had since an instant.
type meaning struct{ since, offset int64 }

// offsetMeant takes the first meaning for instants before any.
func offsetMeant(meanings []meaning, instant int64) int64 {
	i := len(meanings) - 1
	for i > 0 && meanings[i].since > instant {
		i--
	}
	return meanings[i].offset
}

// abbreviated returns what an abbreviation means in a session whose zone is z, or nil.
// The zone's own come first: CST is China's in Asia/Shanghai, and elsewhere America's.
func (z *Zone) abbreviated(word string) *Zone {
	var buf [maxAbbreviation]byte
	if len(word) > len(buf) {
		return nil
	}
	lower := buf[:len(word)]
	for i := range lower {
		lower[i] = toLower(word[i])
	}
	if z.rules == nil && word != "" && is(word, z.abbreviation) {
		return z
	}
	if own := z.ownAbbreviations()[string(lower)]; own != nil {
		return own
	}
	if find := usualAbbreviations()[string(lower)]; find != nil {
		return find()
	}
	return nil
}

func (z *Zone) ownAbbreviations() map[string]*Zone {
	if z.rules == nil {
		return nil
	}
	z.findAbbreviations.Do(func() {
		z.abbreviations = map[string]*Zone{}
		// By 2038 every zone has settled into rules that bring no new abbreviations.
		for t := goTime(firstTimestamp).In(z.rules); t.Year() < 2038; {
			z.noteAbbreviation(t)
			_, end := t.ZoneBounds()
			if end.IsZero() {
				break
			}
			t = end.Add(max(0, t.Add(time.Hour).Sub(end))) // On the last day of a leap year, ZoneBounds may not advance.
		}
	})
	return z.abbreviations
}

func (z *Zone) noteAbbreviation(t time.Time) {
	name, seconds := t.Zone()
	now := meaning{t.UnixMicro() + unixDayZero*perDay, int64(seconds) * perSecond}
	switch known := z.abbreviations[strings.ToLower(name)]; {
	case known == nil:
		z.abbreviations[strings.ToLower(name)] = &Zone{name: name, abbreviation: name, offset: now.offset, meanings: []meaning{now}}
	case known.meanings[len(known.meanings)-1].offset != now.offset:
		known.rules, known.meanings = z.rules, append(known.meanings, now)
	}
}

var usualAbbreviations = sync.OnceValue(func() map[string]func() *Zone {
	all := map[string]func() *Zone{}
	for line := range strings.Lines(strings.TrimSpace(abbreviationTable)) {
		words := strings.Fields(line)
		for _, name := range words[1:] {
			all[strings.ToLower(name)] = sync.OnceValue(func() *Zone { return usualAbbreviation(name, words[0]) })
		}
	}
	return all
})

func usualAbbreviation(name, definition string) *Zone {
	if isSign(definition[0]) {
		offset, _ := readOffset(definition[0], definition[1:])
		return &Zone{name: name, abbreviation: name, offset: offset}
	}
	place, f := findZone(definition)
	if f != noFault {
		return nil
	}
	if own := place.ownAbbreviations()[strings.ToLower(name)]; own != nil {
		return own
	}
	return place
}

// abbreviationTable has those that PostgreSQL knows by default. A line has an offset, or a zone whose history gives it, and then abbreviations.
//
//nolint:misspell // Tahiti's is not a misprint.
const abbreviationTable = `
-10:00 HST TAHT
-09:30 MART
-09:00 AKST GAMT
-08:00 AKDT PST
-07:00 MST PDT
-06:00 CST GALT MDT
-05:00 ACT CDT COT EST PET
-04:00 AMT AST BOT EDT
-03:30 NFT NST
-03:00 ADT BRA BRT CLST GFT PMST PYST UYT WGT
-02:30 NDT
-02:00 BRST FNT PMDT UYST WGST
-01:00 AZOT EGT FNST
+00:00 AZOST EGST GMT UCT UT UTC WET Z ZULU
+01:00 BST CET MET MEZ WAT WETDST
+02:00 BDST CEST CETDST EET IST MEST MESZ METDST SAST
+03:00 EAT EEST EETDST FET IDT
+03:30 IRT
+04:00 MSD MUT RET SCT
+04:30 AFT
+05:00 MUST MVT PKT TFT TJT UZT
+05:45 NPT
+06:00 ALMT BDT BTT KGST PKST UZST XJT YEKST
+06:30 MMT
+07:00 ALMST CXT ICT WAST
+08:00 AWST BNT BORT CCT HKT MYT PHT WADT
+08:45 ACWST
+09:00 AWSST JAYT JST KST PWT ULAST WDT
+09:30 ACST CAST
+10:00 AEST CHUT DDUT KDT LIGT MPT PGT TRUT YAPT
+10:30 ACDT ACSST CADT LHST SADT
+11:00 AEDT AESST PONT VUT
+12:00 FJT GILT MHT NZST NZT TVT WAKT WFT
+12:45 CHAST
+13:00 FJST NZDT TOT
+13:45 CHADT
America/Argentina/Buenos_Aires ARST ART
America/Asuncion PYT
America/Caracas VET
America/Guyana GYT
America/Santiago CLT
Antarctica/Davis DAVT
Antarctica/Mawson MAWT
Asia/Anadyr ANAST ANAT
Asia/Ashgabat TMT
Asia/Baku AZST AZT
Asia/Bishkek KGT
Asia/Colombo LKT
Asia/Irkutsk IRKST IRKT
Asia/Kamchatka PETST PETT
Asia/Krasnoyarsk KRAST KRAT
Asia/Magadan MAGST MAGT
Asia/Novosibirsk NOVST NOVT
Asia/Omsk OMSST OMST
Asia/Singapore SGT
Asia/Tbilisi GEST GET
Asia/Ulaanbaatar ULAT
Asia/Vladivostok VLAST VLAT
Asia/Yakutsk YAKST YAKT
Asia/Yekaterinburg YEKT
Asia/Yerevan AMST
Atlantic/Stanley FKST FKT
Australia/Lord_Howe LHDT
Europe/Moscow MSK
Europe/Volgograd VOLT
Indian/Chagos IOT
Pacific/Easter EASST EAST
Pacific/Fakaofo TKT
Pacific/Kiritimati LINT
Pacific/Kosrae KOST
Pacific/Niue NUT
Pacific/Rarotonga CKT
`
