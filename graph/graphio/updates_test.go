package graphio

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"
)

// readUpdates returns the updates as "time diff src>dst|time", then any error.
func readUpdates(in io.Reader) string {
	r := NewUpdateReader(in, "u")
	var rows []string
	for {
		switch u, err := r.Read(); {
		case errors.Is(err, io.EOF):
			return strings.Join(rows, "|")
		case err != nil:
			return gist(err)
		case u.Diff == 0:
			rows = append(rows, fmt.Sprint(u.Time))
		default:
			rows = append(rows, fmt.Sprintf("%d %+d %v>%v", u.Time, u.Diff, u.Edge.Src, u.Edge.Dst))
		}
	}
}

func TestUpdates(t *testing.T) {
	for text, want := range map[string]string{
		"1 + a b\n2 - a b 0.5\n# note\n\n3\n":                            "1 +1 a>b|2 -1 a>b|3",
		"1 1 a b\n1 +1 a b\n1 -1 a b\n":                                  "1 +1 a>b|1 +1 a>b|1 -1 a>b",
		"1\n2,+,New York,Rome\n3,,,\n":                                   "1|2 +1 New York>Rome|3",
		"1\t+\tNew York\tRome\n":                                         "1 +1 New York>Rome",
		"Time,Op,Source,Target\n1,+,time,b\n":                            "1 +1 time>b",
		"src,dst,op,time\nb,c,+,1\n,,,2\n3\n":                            "1 +1 b>c|2|3",
		"Changes over time\nTo From Date\nb a 1970-01-01 00:00:09 UTC\n": "9 +1 a>b",
		",time,diff,follower,followee\n0,1,-1,a,b\n":                     "1 -1 a>b",
		"time,what,src,dst,action\n1,-,a,b,x\n":                          "1 -1 a>b",
		"1|+|a b|c\n":                                                    "1 +1 a b>c",
		"2 Jan 1970 + a b\n3 Jan 1970\n":                                 "86400 +1 a>b|172800",
		`{"time":1,"src":"a","dst":"b"}` + "\n" + `{"time":2}`:           "1 +1 a>b|2",
		"1 + time to\n":                                                  "1 +1 time>to",
		"sep=;\n1;+;a,b;c\n\"\";\"\"\n":                                  "1 +1 a,b>c",
		"1970-01-01 00:00:09 + a b\n":                                    "9 +1 a>b",
		gzipped("1 + a b\n"):                                             "1 +1 a>b",
		"1 + a,b c\n":                                                    "1 +1 a,b>c",
		"1,5;-;a;b\n":                                                    "2 -1 a>b",
		"0.001\n2.0\n007\n1e3\n.5\n":                                     "1|2|7|1000|1",
		"9007199254740992.5\n":                                           "9007199254740993",
		"9223372036854775807\n":                                          "9223372036854775807",
		"1970-01-02\n1970-01-01T00:01\n":                                 "86400|60",
		"1970-01-01T00:00:01.25Z\n":                                      "2",
		"1970-01-01T02:00:00+01:00\n":                                    "3600",
		"19700101T000000-0130\n":                                         "5400",
		"1970-01-01 00:00:09,+,a,b\n":                                    "9 +1 a>b",
		"1970-01-01 00:00:09\n10 + a b\n11\n":                            "9|10 +1 a>b|11",
		"1970-01-01T00:00:09 - \"a b\" \"c\"\n":                          "9 -1 a b>c",
	} {
		if got := readUpdates(strings.NewReader(text)); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestBadUpdates(t *testing.T) {
	for text, want := range map[string]string{
		"1\n2 + a\n":                 "u:2: too few columns: want TIME, OP, SRC and DST separated by spaces, found 3",
		"1 2 a b\n":                  `u:1: the operation "2" is neither + nor -`,
		"1,+,,b\n":                   "u:1: a vertex name is empty",
		"-1 + a b\n":                 `u:1: the time "-1" is not between 0 and`,
		"-0.5\n":                     `u:1: the time "-0.5" is not between 0 and`,
		"9223372036854775808\n":      `u:1: the time "9223372036854775808" is not between 0 and`,
		"2023-02-29\n":               `u:1: the time "2023-02-29" is neither`,
		"01/02/2024 + a b\n":         `u:1: the time "01/02/2024" does not have one plain meaning; pass --time-format`,
		"time,src,dst,kind\n":        "u:1: no column says whether a row adds or removes its edge",
		"time,op,a,b,c\n":            "u:1: the titles do not say which columns are the ends",
		"1 + a b\ntime op src dst\n": "u:2: a header must come before all updates",
		"src,dst,op,time\n5,,,\n":    "u:2: too few columns",
		tarred("u.csv", "1\n"):       "u:1: the file is a tar archive; unpack it first",
		"NaN\n":                      `u:1: the time "NaN" is neither`,
	} {
		if got := readUpdates(strings.NewReader(text)); !strings.HasPrefix(got, want) {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestWeightsOfUpdates(t *testing.T) {
	const padding = "# The fast path stays clear of the end.\n"
	for text, want := range map[string]string{
		"1;+;a;b;0,5\n2;+;a;b;-1\n":     `0.5 u:2: the weight "-1" is negative`,
		"1 + 1 2 3\n2\n2 - 1 2\n":       "3 0 u:3: the weight is missing",
		"1 + 1 2\n2 + 2 3\n3 + 3 4 5\n": "1 1 u:3: the row has a weight, but the updates before it have none; give every update one",
		"1 + 1 2\n2 + 2 3\n":            "1 1 EOF",
		`{"time":1,"src":1,"dst":2,"weight":2}` + "\n" + `{"time":1,"src":1,"dst":3}` + "\n": "2 u:2: the weight is missing",
	} {
		r, got := NewUpdateReader(strings.NewReader(text+padding), "u"), ""
		r.Weights = true
		u, err := r.Read()
		for ; err == nil; u, err = r.Read() {
			got += fmt.Sprint(u.Weight, " ")
		}
		if got += gist(err); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestWeightsUnderAHeaderOfUpdates(t *testing.T) {
	for text, want := range map[string]string{
		"time,op,src,dst,note,weight\n1,+,a,b,7,3\n":    "3 <nil>",
		"weight,src,dst,time\n3,a,b,1\n":                "3 <nil>",
		"Changes over time\ntime,op,src,dst\n1,+,a,b,3": "3 <nil>",
		"time,op,src,dst,km\n1,+,a,b,3\n":               "3 <nil>",
		"time,op,src,dst,note\n1,+,a,b,x\n":             "1 <nil>",
		"time,op,src,dst,id\n1,+,a,b,7\n":               "0 u:2: no column is titled weight",
		"time,op,src,dst,weight\n1,+,a,b,\n":            "0 u:2: the weight is missing",
		"time op src dst note weight\n1 + a b x 2 3\n":  "0 u:2: the row has 7 columns, but the header names 6",
	} {
		r := NewUpdateReader(strings.NewReader(text), "u")
		r.Weights, r.Titles.Weight = true, "km"
		u, err := r.Read()
		if got := fmt.Sprint(u.Weight, err); !strings.HasPrefix(got, want) {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

// Stored folders hold a hash of Text.
func TestTheTextOfUpdates(t *testing.T) {
	const text = "\uFEFF 1 + a b \r\n# note\n\n2 + \"a\r\nb\" c\r3 ?\n4\n5 + a"
	var got []string
	r := NewUpdateReader(iotest.OneByteReader(strings.NewReader(text)), "u")
	r.BadRow = func(err *Error, text []byte) error {
		got = append(got, fmt.Sprintf("bad %d %q %v", err.Line, text, r.Unfinished()))
		return nil
	}
	for _, err := r.Read(); err == nil; _, err = r.Read() {
		got = append(got, fmt.Sprintf("%d %q %v", r.Line(), r.Text(), r.Unfinished()))
	}
	want := []string{`1 " 1 + a b " false`, `4 "2 + \"a\nb\" c" false`, `bad 6 "3 ?" false`, `7 "4" false`, `bad 8 "5 + a" true`}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestALastUpdateWithoutItsEndIsUnfinished(t *testing.T) {
	const text = "time,op,src,dst\n2024-03-01,+,\"a b\",Zoë\n"
	for n := 1; n < len(text); n++ {
		r := NewUpdateReader(strings.NewReader(text[:n]), "u")
		if _, err := r.Read(); !errors.Is(err, io.EOF) && !r.Unfinished() {
			t.Errorf("%q gives %v, and is not unfinished", text[:n], err)
		}
	}
}

func TestRowsThatAreReadAgainAreNotJudgedAgain(t *testing.T) {
	r := NewUpdateReader(strings.NewReader("2204-01-01 + a b\n2024-01-01 + b c 2\n2024-01-02 + c d\n2204-01-01 + d e 1\n"), "u")
	r.Weights, r.Times.NotAfter = true, time.Now
	r.SetRereading(true)
	for _, want := range []float64{1, 2, 1} {
		if u, err := r.Read(); err != nil || u.Weight != want {
			t.Fatalf("got %+v, %v; want the weight %v", u, err, want)
		}
	}
	r.SetRereading(false)
	if _, err := r.Read(); err == nil || !strings.Contains(err.Error(), "u:4: the time") {
		t.Errorf("got %v", err)
	}
}
