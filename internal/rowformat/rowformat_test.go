package rowformat_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"net/netip"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/internal/rowformat"
)

type (
	point   struct{ X, Y int }
	reading struct {
		At    time.Time
		Level float64
		Note  differential.Maybe[string]
		Where differential.Maybe[point]
	}
	tree struct{ Kids []tree }

	newDecoder = func(reflect.Type) (rowformat.Decoder, error)
	newEncoder = func(reflect.Type, rowformat.Version) (rowformat.Encoder, error)
)

func some[V any](v V) differential.Maybe[V] { return differential.Maybe[V]{OK: true, Val: v} }

var noon = time.Date(2024, 1, 31, 12, 0, 0, 0, time.UTC)

// decode returns the first record of a text, of the same type as an example.
func decode(format newDecoder, text string, example any) (any, error) {
	d, err := format(reflect.TypeOf(example))
	for data := []byte(text); err == nil && len(data) > 0; {
		n, _ := d.Split(data, rowformat.Ended)
		var skip bool
		if skip, err = d.Skip(data[:n]); err == nil && !skip {
			into := reflect.New(reflect.TypeOf(example))
			err = d.Decode(data[:n], into.Interface())
			return into.Elem().Interface(), err
		}
		data = data[n:]
	}
	return nil, err
}

// encode returns the header and the row of a record.
func encode(format newEncoder, version rowformat.Version, record any) (string, error) {
	e, err := format(reflect.TypeOf(record), version)
	if err != nil {
		return "", err
	}
	pointer := reflect.New(reflect.TypeOf(record))
	pointer.Elem().Set(reflect.ValueOf(record))
	text, err := e.AppendRow(e.Header(), 0, 1, pointer.Interface())
	return string(text), err
}

func jsonOf(t *testing.T, version rowformat.Version, record any) string {
	t.Helper()
	text, err := encode(rowformat.NewJSONEncoder, version, record)
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSuffix(strings.TrimPrefix(text, `{"epoch":0,"diff":1,"record":`), "}\n")
}

func requireDecodes(t *testing.T, format newDecoder, text string, want any) {
	t.Helper()
	if got, err := decode(format, text, want); err != nil || fmt.Sprintf("%#v", got) != fmt.Sprintf("%#v", want) {
		t.Errorf("%q gives %#v, %v; want %#v", text, got, err, want)
	}
}

func TestRecordsAreWrittenAndReadBack(t *testing.T) {
	type stamped struct {
		time.Time
		N int
	}
	for _, c := range []struct {
		record    any
		json, csv string
	}{
		{
			reading{At: noon, Level: math.NaN()},
			`{"At":"2024-01-31T12:00:00Z","Level":"NaN","Note":null,"Where":null}`,
			"At,Level,Note,Where.X,Where.Y\n0,1,2024-01-31T12:00:00Z,NaN,,,",
		},
		{
			reading{noon.Add(5), math.Inf(-1), some("a,b"), some(point{0, 2})},
			`{"At":"2024-01-31T12:00:00.000000005Z","Level":"-Infinity","Note":"a,b","Where":{"X":0,"Y":2}}`,
			"At,Level,Note,Where.X,Where.Y\n0,1,2024-01-31T12:00:00.000000005Z,-Inf,\"a,b\",0,2",
		},
		{stamped{noon, 3}, `{"Time":"2024-01-31T12:00:00Z","N":3}`, "Time,N\n0,1,2024-01-31T12:00:00Z,3"},
		{1 - 2i, `"(1-2i)"`, "record\n0,1,(1-2i)"},
		{some([]int{}), `[]`, "record\n0,1,[]"},
		{some(differential.Maybe[int]{}), `{"OK":true,"Val":null}`, "OK,Val\n0,1,true,"},
		{[]float64{math.Inf(1)}, `["Infinity"]`, "record\n0,1," + `"[""Infinity""]"`},
		{[]string{"\xff\ufffd\xfe"}, "[\"\\udcff\ufffd\\udcfe\"]", "record\n0,1,\"[\"\"\\udcff\ufffd\\udcfe\"\"]\""},
	} {
		if got := jsonOf(t, rowformat.Version2, c.record); got != c.json {
			t.Errorf("got %s, want %s", got, c.json)
		}
		requireDecodes(t, rowformat.NewJSONDecoder, c.json, c.record)
		want := "epoch,diff," + c.csv + "\n"
		if got, err := encode(rowformat.NewCSVEncoder, rowformat.Version2, c.record); got != want {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
		requireDecodes(t, rowformat.NewCSVDecoder, want, c.record)
	}
}

func TestDistinctTextsHaveDistinctCells(t *testing.T) {
	seen := map[string]bool{}
	for _, record := range []differential.Maybe[string]{{}, some(""), some("=1"), some("'=1"), some("''=1"), some("\xff"), some("\xfe")} {
		text, err := encode(rowformat.NewCSVEncoder, rowformat.Version2, record)
		if err != nil || seen[text] {
			t.Errorf("%#v gives %q, %v", record, text, err)
		}
		seen[text] = true
	}
}

func TestVersion1IsWhatPackageJSONWrites(t *testing.T) {
	type record struct {
		point
		Name   string  `json:"name,omitempty"`
		Count  int64   `json:",string"`
		Label  string  `json:",string"`
		Small  float32 `json:",omitzero"`
		Big    float64
		Bytes  []byte
		Pair   [2]uint8
		Trees  []tree
		Addr   netip.Addr
		Seen   differential.Maybe[bool]
		hidden int `json:"-"`
	}
	for _, r := range []record{
		{},
		{point{1, -2}, "<\"é\u2028\n\x01😀>", math.MinInt64, "a\"b", 1e-7, 1e21, []byte{1, 2}, [2]uint8{3, 4}, []tree{{[]tree{{}}}}, netip.IPv6Loopback(), some(true), 0},
	} {
		want, err := json.Marshal(r)
		if got := jsonOf(t, rowformat.Version1, r); got != string(want) || r.hidden != 0 {
			t.Errorf("got %s, want %s, %v", got, want, err)
		}
		got, err := decode(rowformat.NewJSONDecoder, strings.Replace(string(want), `"Addr":""`, `"Addr":"::1"`, 1), r)
		r.Addr = netip.IPv6Loopback()
		if err != nil || !reflect.DeepEqual(got, r) {
			t.Errorf("%s gives %+v, %v", want, got, err)
		}
	}
}

func TestOtherSpellingsGiveTheSameRecord(t *testing.T) {
	want := reading{At: noon, Level: 1.5}
	for _, text := range []string{
		` { "level" : "1.5" , "x" : [ {"At":0}, "]" ], "\u0041t" : "2024-01-31 12:00" } `,
		`{"at":"ignored","At":"2024-01-31t12:00:00z","Level":15e-1,"Note":{"OK":false,"Val":""}}`,
	} {
		requireDecodes(t, rowformat.NewJSONDecoder, text, want)
	}
	for _, text := range []string{"Level, x, At, Note\n1.5, \"a,\nb\", 2024-01-31 12:00, ", "level;at\n1,5;2024-01-31 12:00:00", "At\tLevel\tWhere.X\n2024-01-31T12:00Z\t 1.5 \t "} {
		requireDecodes(t, rowformat.NewCSVDecoder, text, want)
	}
	requireDecodes(t, rowformat.NewJSONDecoder, "[NaN,-Infinity]", []float64{math.NaN(), math.Inf(-1)})
	type loose struct {
		P *int
		N int `json:",omitempty" csv:",omitempty"`
	}
	requireDecodes(t, rowformat.NewJSONDecoder, "{}", loose{})
	requireDecodes(t, rowformat.NewCSVDecoder, "P,N,x\n,,0", loose{})
}

func TestNoZeroStandsInForWhatARowLacks(t *testing.T) {
	type wrapped struct{ At struct{ time.Time } }
	for _, c := range []struct {
		text    string
		example any
		want    string
	}{
		{`{"X":1}`, point{}, `field "Y": it is missing`},
		{`{"X":1,"Y":null}`, point{}, `field "Y": it is null`},
		{`{"X":1,"Y":2,"X":3}`, point{}, `field "X": it is given twice`},
		{`{"X":1,"Y":2.5}`, point{}, `"2.5" is not a valid int`},
		{`{"At":null}`, wrapped{}, `it is null`},
		{`{"At":"2024-01-31","Level":0,"Where":{}}`, reading{}, `field "Where": field "X": it is missing`},
		{`[{"X":1,"Y":2},null]`, []point{}, `element 1: it is null`},
		{`[{"X":1,"Y":2},`, point{}, `one object on each line`},
		{`[1]`, [2]int{}, `it has 1 elements`},
		{`"\ud83d"`, "", `half of a surrogate pair`},
		{strings.Repeat(`{"Kids":[`, 51) + strings.Repeat("]}", 51), tree{}, "nested more than 100 deep"},
		{"X,Y\n1,", point{}, `column "Y": it is empty`},
		{"X,Y\n1", point{}, "the row has 1 cells"},
		{"X;Y\n1;2.000", point{}, `"2.000" is not a valid int`},
		{"At;Level\n2024-01-31;1,250", reading{}, "decimals or thousands"},
		{"At,Level\n01/02/2024,1", reading{}, "ISO 8601"},
		{"At,Level,Where.X,Where.Y\n2024-01-31,1,,2", reading{}, `column "Where.X": it is empty`},
	} {
		format := rowformat.NewJSONDecoder
		if strings.Contains(c.text, "\n") {
			format = rowformat.NewCSVDecoder
		}
		if got, err := decode(format, c.text, c.example); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.60q gives %v, %v; want %s", c.text, got, err, c.want)
		}
	}
}

func TestAFieldThatWouldBeLeftOutIsRefused(t *testing.T) {
	type secret struct{ n int }
	for want, record := range map[string]any{
		"the field n of": struct{ List []secret }{[]secret{{n: 1}}},
		"two fields named X": struct {
			point
			X int
		}{},
	} {
		_, jsonOut := encode(rowformat.NewJSONEncoder, rowformat.Version2, record)
		_, csvOut := encode(rowformat.NewCSVEncoder, rowformat.Version2, record)
		_, jsonIn := rowformat.NewJSONDecoder(reflect.TypeOf(record))
		_, csvIn := rowformat.NewCSVDecoder(reflect.TypeOf(record))
		for _, err := range []error{jsonOut, csvOut, jsonIn, csvIn} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %s", err, want)
			}
		}
	}
}

func FuzzStringsSurviveJSON(f *testing.F) {
	f.Add("\\u\xed\xb0\x80\"😀\xf0\x9f")
	f.Fuzz(func(t *testing.T, text string) {
		written := jsonOf(t, rowformat.Version2, text)
		if !json.Valid([]byte(written)) {
			t.Fatalf("%s is not JSON", written)
		}
		requireDecodes(t, rowformat.NewJSONDecoder, written, text)
	})
}

// A replay sees the text only as far as its epoch read.
func FuzzRowsAreTheSameHoweverTheTextIsCut(f *testing.F) {
	f.Add([]byte("1,\"a\n2,\"b\"\n3,\"c\r\nd\"\n4,\""))
	f.Fuzz(func(t *testing.T, data []byte) {
		d, _ := rowformat.NewCSVDecoder(reflect.TypeFor[point]())
		if _, err := d.Skip([]byte("X,Y\n")); err != nil {
			t.Fatal(err)
		}
		n, _ := d.Split(data, rowformat.Ended)
		for cut := n; cut <= len(data); cut++ {
			again, _ := d.Split(data[:cut], rowformat.Ended)
			if again != n && (cut == n || bytes.ContainsAny(data[cut-1:cut], "\r\n")) {
				t.Fatalf("the first row has %d bytes, and %d if the text is cut at %d", n, again, cut)
			}
		}
	})
}
