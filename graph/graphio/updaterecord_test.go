package graphio

import (
	"fmt"
	"strings"
	"testing"
)

func TestUpdatesThatStandAlone(t *testing.T) {
	for record, want := range map[string]string{
		"5 + a b\n":                    "5 +1 a>b 1",
		"5,-,New York,7,1.5":           "5 -1 New York>7 1.5",
		"1970-01-01 00:00:09 + a b":    "9 +1 a>b 1",
		"1970-01-01 00:00:09":          "9 +0 0>0 0",
		`{"time":5}`:                   "5 +0 0>0 0",
		`{"time":4.5,"src":1,"dst":2}`: "5 +1 1>2 1",
		`{"Time":"1970-01-02","op":"-","src":" a,b ","dst":"007","weight":2,"note":[]}`: "86400 -1 a,b>007 2",
		`{"time":5,"diff":-1,"src":9007199254740993,"dst":"b","weight":null}`:           "5 -1 9007199254740993>b 1",

		"":                                    "the record is empty",
		"5 + a":                               "TIME, OP, SRC and DST",
		"5 + a \xff":                          "not UTF-8",
		`{"src":1,"dst":2}`:                   `no "time"`,
		`{"time":5,"src":1}`:                  `both "src" and "dst"`,
		`{"time":5,"src":"","dst":2}`:         "a vertex name is empty",
		`{"time":5,"src":true,"dst":2}`:       "neither a string nor a number",
		`{"time":5,"src":"a\u0000","dst":2}`:  "a zero byte",
		`{"time":5,"diff":2,"src":1,"dst":2}`: "neither + nor -",
		`{"time":5`:                           "unexpected end",
	} {
		u, err := ParseUpdate([]byte(record), true)
		got := fmt.Sprintf("%d %+d %v>%v %v", u.Time, u.Diff, u.Edge.Src, u.Edge.Dst, u.Weight)
		if err == nil && got != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %s, %v; want %s", record, got, err, want)
		}
	}
}
