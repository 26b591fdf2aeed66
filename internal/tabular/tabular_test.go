package tabular

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func randomText(rng *rand.Rand, most int, parts ...string) (text string) {
	for range rng.IntN(most) {
		text += parts[rng.IntN(len(parts))]
	}
	return text
}

func TestAStrictDialectAgreesWithPackageCSV(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		row := "a," + randomText(rng, 9, "a", " ", ",", `"`, `"`, "\n", "\r\n")
		d := Dialect{Separator: ',', Padded: rng.IntN(2) == 0}
		oracle := csv.NewReader(strings.NewReader(row))
		oracle.TrimLeadingSpace = d.Padded
		want, wantErr := oracle.Read()
		got, err := d.Split(nil, []byte(row))
		_, cells := d.Measure([]byte(row), math.MaxInt, true)
		if (err == nil) != (wantErr == nil) || (err == nil) != (cells > 0) || err == nil && (fmt.Sprintf("%q", got) != fmt.Sprintf("%q", want) || cells != len(want)) {
			t.Fatalf("%q: got %q, %v, and %d cells; want %q, %v", row, got, err, cells, want, wantErr)
		}
	}
}

func TestALooseDialect(t *testing.T) {
	for _, c := range []struct {
		separator byte
		row, want string
	}{
		{',', ` a , " b " ,5" disk,`, `["a" "b" "5\" disk" ""]`},
		{'\t', " a\t\t b", `["a" "" "b"]`},
		{Blanks, " a \t \"b c\" \"\" #d # e \"", `["a" "b c" "" "#d"]`},
	} {
		if got, err := (Dialect{Separator: c.separator, Loose: true}).Split(nil, []byte(c.row)); err != nil || fmt.Sprintf("%q", got) != c.want {
			t.Errorf("%q: got %q, %v", c.row, got, err)
		}
	}
}

func isUncommented(line []byte) bool { return !bytes.HasPrefix(line, []byte("#")) }

// appendRows appends each row that is left, with the number of its last line.
func appendRows(rows []string, s *Scanner, d Dialect) []string {
	for line, err := s.Line(); err == nil; line, err = s.Line() {
		if isUncommented(line) {
			line = s.Extend(line, d)
		}
		rows = append(rows, fmt.Sprintf("%d %q", s.Lines(), line))
	}
	return rows
}

func TestBlocksHaveTheRowsOfTheText(t *testing.T) {
	rng, d := rand.New(rand.NewPCG(1, 2)), Dialect{Separator: ',', Loose: true}
	for range 300 {
		text := randomText(rng, 60, "a", ",", `"`, "#", "\n", "\r", "\r\n", ByteOrderMark)
		want := appendRows(nil, NewScanner(Text{Reader: strings.NewReader(text)}, 1000), d)
		cut := rng.IntN(len(text) + 1)
		for _, in := range []io.Reader{io.MultiReader(strings.NewReader(text[:cut]), strings.NewReader(text[cut:])), iotest.OneByteReader(strings.NewReader(text))} {
			var got []string
			s, block, lines := NewScanner(Text{Reader: in}, 1000), new(Scanner), 0
			for s.Block(block, d, isUncommented) == nil {
				block.Restart(lines)
				got = appendRows(got, block, d)
				lines = block.Lines()
			}
			if !slices.Equal(got, want) {
				t.Fatalf("%q, cut at %d:\ngot  %s\nwant %s", text, cut, got, want)
			}
		}
	}
}

func TestGrowingTextGoesOnAfterItsEnd(t *testing.T) {
	file := bytes.NewBufferString("\xff\xfea\x00b")
	text, err := Unpack(file, Packing{Growing: true})
	first, firstErr := io.ReadAll(text)
	file.WriteString("\x00")
	second, secondErr := io.ReadAll(text)
	if err := errors.Join(err, firstErr, secondErr); err != nil || string(first) != "a" || string(second) != "b" {
		t.Errorf("got %q and %q, %v", first, second, err)
	}
}

func TestWrittenTextIsReadBack(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		text := "a" + randomText(rng, 5, "a", "é", " ", ",", ";", `"`, "\\", "<", "=", "\n", "\t", "\x7f", "\u2028")
		want, _ := json.Marshal(text) // A string cannot fail.
		if got := JSONLines.AppendText(nil, text); !bytes.Equal(got, want) {
			t.Fatalf("%q is %s in JSON, want %s", text, got, want)
		}
		if cells, err := (Dialect{Separator: ','}).Split(nil, CSV.AppendText(nil, text)); err != nil || len(cells) != 1 || string(cells[0]) != text {
			t.Fatalf("%q comes back from CSV as %q, %v", text, cells, err)
		}
	}
}

func TestLayouts(t *testing.T) {
	for format, want := range map[Format]string{TSV: "=1\tb\\tc\n", CSV: "x,\"y,z\"\n'=1,b\tc\n", JSONLines: `{"x":"=1","y,z":"b\tc"}` + "\n"} {
		l := format.Layout("x", "y,z")
		row := []byte(l.Heading)
		for i, text := range []string{"=1", "b\tc"} {
			row = format.AppendText(append(row, l.Before[i]...), text)
		}
		if got := string(row) + l.End; got != want {
			t.Errorf("%s: got %q, want %q", format, got, want)
		}
	}
}
