//go:build full

package datetime

import (
	"flag"
	"maps"
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/gyre-dataflow/gyre/internal/testkit/pgtest"
)

var (
	record  = flag.Bool("record", false, "write PostgreSQL's results to "+casesFile)
	seed    = flag.Uint64("seed", 1, "the seed of the comparisons with PostgreSQL")
	samples = flag.Int("samples", 100, "how often to compare each operation with PostgreSQL, in each zone")
)

// An oracle is one transaction, so that 'now' stands still.
type oracle struct {
	*testing.T
	conn *pgx.Conn
	now  TimestampTZ
}

func newOracle(t *testing.T) *oracle {
	t.Helper()
	o := &oracle{T: t, conn: pgtest.Connect(t)}
	_, err := o.conn.Exec(t.Context(), `BEGIN;
		CREATE FUNCTION pg_temp.try(expression text) RETURNS text LANGUAGE plpgsql AS $$
		DECLARE result text;
		BEGIN
			EXECUTE 'SELECT (' || expression || ')::text' INTO result;
			RETURN coalesce(result, 'NULL');
		EXCEPTION WHEN OTHERS THEN RETURN 'ERROR ' || SQLSTATE;
		END $$`)
	o.must(err)
	var now time.Time
	o.must(o.conn.QueryRow(t.Context(), "SELECT now()").Scan(&now))
	o.now, err = FromUnixMicros(now.UnixMicro())
	o.must(err)
	return o
}

func (o *oracle) must(err error) {
	o.Helper()
	if err != nil {
		o.Fatal(err)
	}
}

func (o *oracle) texts(query string, args ...any) []string {
	o.Helper()
	rows, _ := o.conn.Query(o.Context(), query, args...)
	texts, err := pgx.CollectRows(rows, pgx.RowTo[string])
	o.must(err)
	return texts
}

// enter sets the zone, and returns a session that is like the server's.
func (o *oracle) enter(zone string) Session {
	o.Helper()
	s := Session{sessionIn(o, zone).Zone, o.now}
	if name := o.texts("SELECT set_config('TimeZone', $1, true)", zone)[0]; name != s.Zone.String() {
		o.Errorf("the zone %s is called %s, want %s", zone, s.Zone, name)
	}
	return s
}

func (o *oracle) evaluate(operation string, argLists ...[]string) []string {
	o.Helper()
	var expressions []string
	for _, args := range argLists {
		expressions = append(expressions, toSQL(operation, args))
	}
	return o.texts("SELECT pg_temp.try(e) FROM unnest($1::text[]) e", expressions)
}

func toSQL(operation string, args []string) string {
	return placeholder.ReplaceAllStringFunc(operation, func(kind string) string {
		literal := "'" + strings.ReplaceAll(args[0], "'", "''") + "'"
		args = args[1:]
		switch kind = strings.Trim(kind, "{}"); kind {
		case "date", "time", "timestamp", "timestamptz", "interval", "int", "float":
			return literal + "::" + kind
		case "small":
			return literal + "::int"
		case "step", "offset":
			return literal + "::interval"
		case "nullable":
			return "nullif(" + literal + ", 'NULL')::time"
		}
		return literal
	})
}

func (o *oracle) compare(s Session, operation string, argLists [][]string, mistyped map[string]bool) {
	o.Helper()
	failures, stricter := 0, 0
	for i, want := range o.evaluate(operation, argLists...) {
		got := evaluate(s, operation, argLists[i])
		if got == want || mayDiffer(operation, argLists[i], got) {
			continue
		}
		if strings.HasPrefix(got, "ERROR") && mistyped[argLists[i][0]] && stricter <= len(argLists)/500 {
			stricter++ // PostgreSQL finds a meaning, or another fault, in a rare misprint.
			continue
		}
		o.Errorf("seed %d, zone %s: %s is %q, want %q", *seed, s.Zone, toSQL(operation, argLists[i]), got, want)
		failures++
		if failures == 3 {
			return
		}
	}
}

// mayDiffer allows the differences that the package's documentation lists.
func mayDiffer(operation string, args []string, got string) bool {
	switch {
	case strings.Contains(operation, "at time zone"):
		return got == "ERROR 22023" && strings.HasSuffix(args[0], "infinity")
	case overflowsInPostgres(operation, args):
		return true
	case got != "ERROR 0A000":
		return false
	case strings.HasPrefix(operation, "to_char({interval}"):
		return strings.ContainsAny(args[1], "IJRr")
	}
	tokens, n := tokenize(args[0])
	return slices.ContainsFunc(tokens[:n], func(t token) bool {
		_, f := findZone(t.text)
		return f == unsupportedZone
	})
}

var dayBeforeTheCalendar = regexp.MustCompile(`^(4[89]\d\d|[5-9]\d{3}|\d{5,})[-. ]\d{3}\b.*BC`)

func overflowsInPostgres(operation string, args []string) bool {
	switch {
	case operation == "{time} + {interval}":
		return strings.Contains(args[1], "25620477")
	case strings.HasPrefix(operation, "to_char({interval}"):
		return abs(first(ParseInterval(args[0], Qualifier{}, MaxPrecision)).wholeDays()) >= math.MaxInt32
	case dayBeforeTheCalendar.MatchString(args[0]):
		return true
	case args[0] == "epoch":
		return strings.HasPrefix(args[len(args)-1], "2942")
	}
	return len(args) == 2 && fieldNamed(args[0]) == Quarter && strings.HasPrefix(args[1], "-178956970 years -8 mons")
}

func TestPostgresGivesTheRecordedResults(t *testing.T) {
	o := newOracle(t)
	lines, cases := readCases(t)
	for _, c := range cases {
		o.enter(c.zone)
		result := o.evaluate(c.operation, c.args)[0]
		if result != c.want && !*record {
			t.Errorf("%s:%d: PostgreSQL gives %q", casesFile, c.line, result)
		}
		if result != strings.TrimSpace(result) || result == "" || result[0] == '"' {
			result = strconv.Quote(result)
		}
		lines[c.line-1] = "\t" + strings.Join(c.args, " | ") + " => " + result
	}
	if *record {
		o.must(os.WriteFile(casesFile, []byte(strings.Join(lines, "\n")), 0o644))
	}
}

func TestPostgresAgreesOnRandomArguments(t *testing.T) {
	o := newOracle(t)
	for i, zone := range strings.Split(someZones+"|-7.5|UTC+3", "|") {
		s := o.enter(zone)
		g := newGenerator(*seed<<8+uint64(i), s.Zone)
		for _, operation := range slices.Sorted(maps.Keys(operations)) {
			argLists := make([][]string, *samples)
			for i := range argLists {
				argLists[i] = g.arguments(operation)
			}
			o.compare(s, operation, argLists, g.mistyped)
		}
	}
}

func TestPostgresHasTheSameAbbreviations(t *testing.T) {
	o := newOracle(t)
	var argLists [][]string
	for _, abbreviation := range o.texts("SELECT abbrev FROM pg_timezone_abbrevs") {
		argLists = append(argLists, []string{"1995-07-01 12:00 " + abbreviation}, []string{"2012-01-01 12:00 " + abbreviation})
	}
	if ours := len(usualAbbreviations()); 2*ours != len(argLists) {
		t.Errorf("we have %d abbreviations, want %d", ours, len(argLists)/2)
	}
	o.compare(o.enter("UTC"), "{moment}::timestamptz", argLists, nil)
}

// The server may have a later database of zones, so a name counts only if package time has it too.
func TestPostgresZonesAreFoundInAnyCase(t *testing.T) {
	for _, name := range newOracle(t).texts("SELECT name FROM pg_timezone_names WHERE name !~ '^(posix|right|localtime)'") {
		if _, err := time.LoadLocation(name); err != nil {
			continue
		}
		if z, err := LoadZone(strings.ToLower(name)); err != nil || z.String() != name {
			t.Errorf("%s in lower case is %v, %v", name, z, err)
		}
	}
}
