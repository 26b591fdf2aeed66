//go:build full

package sqlparse_test

import (
	"errors"
	"flag"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/gyre-dataflow/gyre/internal/sqlparse"
	"github.com/gyre-dataflow/gyre/internal/sqlparse/keyword"
	"github.com/gyre-dataflow/gyre/internal/sqlstate"
	"github.com/gyre-dataflow/gyre/internal/testkit/pgtest"
	"github.com/gyre-dataflow/gyre/internal/testkit/sqlcases"
)

var seeds = flag.Uint64("seeds", 10000, "how many random statements, and how many mutations, to ask PostgreSQL about")

// grammarError returns what the server's parser says of sql, and runs nothing. The server parses
// all of a message first, so a syntax error at a last statement that cannot be right shows that those before it are.
func grammarError(t *testing.T, conn *pgx.Conn, sql string) *pgconn.PgError {
	t.Helper()
	sql += "\n;)"
	_, err := conn.PgConn().Exec(t.Context(), sql).ReadAll()
	refused, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		t.Fatalf("%s: %v", sql, err)
	}
	if int(refused.Position) == utf8.RuneCountInString(sql) {
		return nil
	}
	return refused
}

func TestPostgresAgreesOnWhatIsGrammatical(t *testing.T) {
	conn := pgtest.Connect(t)
	cases := sqlcases.Corpus(t, "testdata")
	corpus := cases
	for seed := range *seeds {
		r := rand.New(rand.NewPCG(seed, 3))
		cases = append(cases, sqlcases.Random(r), sqlcases.Mutant(r, corpus))
	}
	for _, word := range keyword.Words() {
		cases = append(cases, sqlcases.Uses(word)...)
	}
	var valid, invalid, samePlace int
	for _, sql := range cases {
		statements, err := sqlparse.Parse(sql)
		ours, _ := errors.AsType[*sqlstate.Error](err)
		if sqlcases.IsExtended(statements) || codeOf(err) == sqlstate.FeatureNotSupported {
			continue
		}
		switch theirs := grammarError(t, conn, sql); {
		case ours == nil && theirs == nil:
			valid++
		case ours != nil && theirs != nil:
			invalid++
			if ours.Position == int(theirs.Position) || ours.Position > utf8.RuneCountInString(sql) && int(theirs.Position) == ours.Position+1 {
				samePlace++
			}
		case ours == nil || !strings.HasPrefix(ours.Message, "improper qualified name"): // PostgreSQL finds some of those later.
			t.Errorf("%s\nwe say %v, and PostgreSQL %v", sql, ours, theirs)
		}
	}
	t.Logf("both accept %d, and both refuse %d, of which %d at the same place", valid, invalid, samePlace)
	if samePlace < invalid*9/10 {
		t.Error("too many errors are not where PostgreSQL puts them")
	}
}

func TestPostgresHasTheSameKeywords(t *testing.T) {
	rows, _ := pgtest.Connect(t).Query(t.Context(), "select word, catcode::text, barelabel from pg_get_keywords()")
	var word, category string
	var bare bool
	count, err := pgx.ForEachRow(rows, []any{&word, &category, &bare}, func() error {
		want := keyword.Known | map[string]keyword.Limits{"R": keyword.Reserved, "T": keyword.NoColumn, "C": keyword.NoFunction}[category]
		if !bare {
			want |= keyword.NoBareLabel
		}
		if _, got := keyword.Fold(word); got&^keyword.Contextual != want {
			t.Errorf("%s has limits %b, want %b", word, got, want)
		}
		return nil
	})
	if err != nil || int(count.RowsAffected()) != len(keyword.Words()) {
		t.Errorf("PostgreSQL has %d keywords, and we have %d: %v", count.RowsAffected(), len(keyword.Words()), err)
	}
}
