package datetime

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
)

// A generator makes arguments for operations. It favours the edges of ranges, months and daylight saving.
type generator struct {
	*rand.Rand
	zone *Zone
	// pattern is that of the last {printed}.
	pattern  string
	mistyped map[string]bool
}

func newGenerator(seed uint64, z *Zone) *generator {
	return &generator{Rand: rand.New(rand.NewPCG(seed, 0)), zone: z, mistyped: map[string]bool{}}
}

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

// oneOf picks among the parts of a text between bars.
func (g *generator) oneOf(choices string) string { return pick(g, strings.Split(choices, "|")...) }

func (g *generator) around(radius int64) int64 { return g.Int64N(2*radius+1) - radius }

func (g *generator) clock() int64 {
	t := g.Int64N(perDay)
	return pick(g, t, t, t-t%perSecond, t-t%(perHour/2), t-t%500, 0, perDay-1, t%100000)
}

func (g *generator) day() int64 {
	return pick(g, g.around(14000), g.around(14000), g.around(50000), g.around(900000), dayOf(2000+g.around(30), 1+g.Int64N(12), 1)+g.around(3),
		dayOf(100*g.around(25)+g.around(1), 1, 1)+g.around(4), pick(g, julianDayZero+g.Int64N(3), endDayOfTimestamps-1-g.Int64N(3), g.Int64N(endDayOfTimestamps)))
}

func (g *generator) timestamp() int64 {
	switch g.IntN(20) {
	case 0:
		return pick[int64](g, BeforeAll, AfterAll)
	case 1, 2, 3, 4, 5, 6:
		if g.zone.rules == nil {
			break
		}
		if _, change := goTime(g.around(20000) * perDay).In(g.zone.rules).ZoneBounds(); !change.IsZero() {
			return change.UnixMicro() + unixDayZero*perDay + g.around(30)*perHour/2 + pick[int64](g, 0, 0, 1, -1, 30)*perDay
		}
	}
	return g.day()*perDay + g.clock()
}

func (g *generator) integer() int64 {
	if g.IntN(12) == 0 {
		return pick(g, g.around(math.MaxInt32), math.MaxInt32-g.Int64N(2), math.MinInt32+g.Int64N(2))
	}
	return pick(g, 0, 0, g.around(2), g.around(40), g.around(40), g.around(3000))
}

func (g *generator) interval() Interval {
	if g.IntN(25) == 0 {
		iv, _ := infiniteInterval(pick(g, -1, 1))
		return iv
	}
	micros := pick(g, 0, 0, g.clock(), -g.clock(), g.around(100)*perHour, g.around(100*perDay), pick(g, int64(g.Uint64()), math.MaxInt64-g.Int64N(3), 1))
	return Interval{int32(pick(g, 0, g.integer())), int32(g.integer()), micros}
}

const (
	someZones = "UTC|America/New_York|Europe/London|Asia/Kolkata|Australia/Lord_Howe|Pacific/Apia|America/Sao_Paulo|Europe/Moscow|Asia/Shanghai|Etc/GMT+5"
	zoneTexts = someZones + "|europe/paris|AMERICA/PORT-AU-PRINCE|Japan|Z|z|zulu|GMT|PST|pdt|EST|CET|CEST|BST|IST|CST|MSK|JST|AEDT|LMT|" +
		"+00|-08|+5|+05:30|-0330|+530|-03:30:15|+15:59|+16|-08:60|UTC+3|GMT-03:30|Mars/Olympus|nowhere"
)

// expand replaces each <name> in a template with a random text of that kind.
func (g *generator) expand(template string) string {
	before, rest, found := strings.Cut(template, "<")
	if !found {
		return template
	}
	name, rest, _ := strings.Cut(rest, ">")
	number := func(limit int) string { return fmt.Sprintf(g.oneOf("%d|%02d|%02d"), g.IntN(limit)) }
	var text string
	switch name {
	case "yyyy":
		text = fmt.Sprintf("%04d", pick(g, 1900+g.IntN(200), 1900+g.IntN(200), g.IntN(10000), pick(g, 0, 1, 4714, 4715, 294276, 294277, 5874897, 5874898)))
	case "mm", "dd", "hh", "nn", "yy":
		text = fmt.Sprintf("%02d", g.IntN(map[string]int{"mm": 14, "dd": 33, "hh": 25, "nn": 61, "yy": 100}[name]))
	case "m", "d", "h":
		text = number(map[string]int{"m": 14, "d": 33, "h": 26}[name])
	case "doy":
		text = fmt.Sprintf("%03d", g.IntN(370))
	case "fraction":
		text = "." + strconv.Itoa(1e9 + g.IntN(1e9))[1:2+g.IntN(8)]
	case "n":
		text = strconv.FormatInt(pick(g, g.Int64N(70), g.Int64N(70), abs(g.integer())), 10)
	default:
		text = g.expand(g.oneOf(grammar[name]))
	}
	return before + text + g.expand(rest)
}

var grammar = map[string]string{
	"month": "Jan|january|FEB|February|mar|Apr|May|June|jul|August|Sep|sept|October|nov|Dec",
	"date": "<yyyy>-<mm>-<dd>|<yyyy>-<mm>-<dd>|<yyyy>-<mm>-<dd>|<yyyy>-<m>-<d>|<yyyy>/<m>/<d>|<yyyy>.<mm>.<dd>|<m>/<d>/<yyyy>|<m>-<d>-<yy>|<yyyy><mm><dd>|" +
		"<yy><mm><dd>|<month> <d>, <yyyy>|<d> <month> <yyyy>|<d> <month> <yy>|<yyyy> <month> <d>|<d>-<month>-<yy>|<month>-<d>-<yyyy>|<yyyy>-<month>-<dd>|" +
		"<d><month><yyyy>|<yyyy>.<doy>|<yyyy>-<doy>|<yyyy> <doy>|J245<yyyy>|Fri, <dd> <month> <yyyy>|<m> <d> <yyyy>|today|Tomorrow|yesterday|<yyyy>-<mm>",
	"time": "<hh>:<nn>:<nn>|<hh>:<nn>:<nn><fraction>|<hh>:<nn>:<nn><fraction>|<h>:<nn>|<m>:<nn> <meridiem>|<m>:<nn>:<nn><meridiem>|<hh><nn><nn>|<hh><nn>|" +
		"<hh><nn><nn><fraction>|24:00:00|23:59:60|<nn>:<nn><fraction>|allballs",
	"meridiem": "AM|pm",
	"zone":     zoneTexts,
	"in":       "|||<zone>| <zone>| <zone>|Z|+02|-05:00| MET DST",
	"moment": "<date>|<date> <time><in>|<date> <time><in>|<date> <time><in>|<date>T<time><in>|<date><in>|<date> BC|<date> <time><in> BC|<time> <date>|" +
		"Mon <month> <dd> <time><in> <yyyy>| <date> at <time> |<special>",
	"special": "now|epoch|infinity|-infinity|+Infinity|J2451187<fraction>|J2451187-08|epoch <time>|now <zone>|<time>|",
	"clock":   "<time>|<time>|<time><in>|T<time><in>|<date> <time><in>|<moment>",

	"sign":   "||||-|-|+|- ",
	"amount": "<sign><n>|<sign><n>|<sign><n><fraction>|<sign><n>.5|<fraction>",
	"unit":   "us|microseconds|ms|millisecond|s|sec|seconds|m|min|minutes|h|hr|Hours|d|day|DAYS|w|weeks|mon|mons|months|y|yrs|year|decades|century|millennia|quarter",
	"term":   "<amount> <unit>|<amount> <unit>|<amount><unit>",
	"span":   "<sign><n>:<nn>|<sign><n>:<nn>:<nn>|<sign><h>:<nn>:<nn><fraction>|<sign><nn>:<nn><fraction>",
	"iso":    "<n>|<n>|-<n>|<n><fraction>",
	"duration": "<amount>|<term>|<term> <term>|<term>, <term> <term>|<term><term>|@ <term> <term> ago|<term> <span>|<span> <term>|<span>|<amount> <span>|" +
		"<amount> <amount>|<term> <amount>|<sign><n>-<m>|<sign><n>-<m> <amount> <span>|<sign>infinity|P<iso>Y<iso>M<iso>DT<iso>H<iso>M<iso>S|P<iso>W|PT<iso>S|" +
		"P<iso>DT<iso>M|P<yyyy>-<mm>-<dd>T<hh>:<nn>:<iso>|P<yyyy><mm><dd>T<hh><nn><nn>|P<iso>-<iso>|PT<iso>",

	"code":    strings.ReplaceAll(codes, " ", "|") + "|Month|month|Mon|mon|Day|day|Dy|dy|am|p.m.|bc|tz|rm|yyyy|dd|hh24|mi",
	"item":    "<code>|<code>|<code>|FM<code>|<code>th|<code>TH|TM<code>",
	"gap":     ` | |-|:|/|, ||"T"|"of "|é|\"`,
	"pattern": "<item>|<item><gap><item>|<item><gap><item><gap><item>",
	"dates": "YYYY-MM-DD|YYYYMMDD|DD/MM/YYYY|MM/DD/YY|DD Mon YYYY|FMMonth FMDDth, YYYY|Day, DD Month YYYY|Dy DD-MON-YY|YYYY DDD|YYYY-MM|J|YYYY-MM-DD BC|" +
		"FXYYYY-MM-DD|YYY Q MM|MM-DD|DDMonYYYY",
	"times":  `|| HH24:MI:SS|"T"HH24:MI:SS.US|HH24MISS| HH12:MI AM| HH:MI:SS.MS p.m.| HH24:MI:SS.FF2| SSSS| HH24:MI TZH:TZM| HH24:MI:SSOF| HH24 TZ`,
	"layout": "<dates><times>",
}

// mistype sometimes drops, doubles or replaces a character.
func (g *generator) mistype(text string) string {
	if text == "" || g.IntN(8) != 0 {
		return text
	}
	i := g.IntN(len(text))
	text = text[:i] + pick(g, "", text[i:i+1]+text[i:i+1], g.oneOf("0|9| |-|:|.|/|,|x|+")) + text[i+1:]
	g.mistyped[text] = true
	return text
}

func (g *generator) argument(kind string) string {
	switch kind {
	case "date":
		return pick(g, Timestamp(g.timestamp()).Date(), Date(g.day()), pick(g, Date(g.day()), endOfDates-1, endDayOfTimestamps, Date(g.Int64N(endOfDates)))).String()
	case "time":
		return Time(pick(g, g.clock(), g.clock(), g.clock(), perDay)).String()
	case "nullable":
		return g.oneOf("NULL|01:00|02:00|03:00|04:00")
	case "timestamp":
		return Timestamp(g.timestamp()).String()
	case "timestamptz":
		return TimestampTZ(g.timestamp()).String()
	case "interval":
		return g.interval().String()
	case "step":
		return g.expand("<sign><m> " + g.oneOf("hours|days|months|days -3 hours"))
	case "offset":
		return g.expand("<sign><h>:<nn>") + g.oneOf("||||:07.5| 1 day")
	case "int":
		return strconv.FormatInt(g.integer(), 10)
	case "small":
		return strconv.Itoa(pick(g, g.IntN(13), g.IntN(13), g.IntN(63)-1))
	case "float":
		odd := pick(g, 0, 60, math.NaN(), math.Inf(1), math.Inf(-1), 1e303, 1e-9, 1e13)
		return fmt.Sprint(pick(g, float64(g.around(12)), float64(g.around(1000))/100, 1/float64(1+g.IntN(30)), 60*g.Float64(), 1e9*g.NormFloat64(), odd))
	case "field":
		return pick(g, pick(g, fieldNames[1:]...)[0], pick(g, append(slices.Concat(fieldNames[:]...), "fortnight", "YEAR")...))
	case "printed":
		g.pattern = g.expand("<layout>")
		text, _ := NewPattern(g.pattern).AppendTimestampTZ(nil, TimestampTZ(g.timestamp()), g.zone)
		return g.mistype(g.mistype(string(text)))
	case "same":
		return g.pattern
	case "zone", "pattern":
		return g.expand("<" + kind + ">")
	}
	return g.mistype(g.expand("<" + kind + ">"))
}

func (g *generator) arguments(operation string) (args []string) {
	for _, kind := range placeholder.FindAllString(operation, -1) {
		args = append(args, g.argument(strings.Trim(kind, "{}")))
	}
	return args
}
