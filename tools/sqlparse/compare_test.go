//go:build full

package sqlparse

import (
	"errors"
	"flag"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	pgquery "github.com/wasilibs/go-pgquery/parser"

	"github.com/gyre-dataflow/gyre/internal/sqlparse"
	"github.com/gyre-dataflow/gyre/internal/sqlparse/ast"
	"github.com/gyre-dataflow/gyre/internal/sqlparse/keyword"
	"github.com/gyre-dataflow/gyre/internal/sqlstate"
	"github.com/gyre-dataflow/gyre/internal/testkit/sqlcases"
)

var seeds = flag.Uint64("seeds", 20000, "how many random statements, and how many mutations, to compare")

const scripts = "../../internal/sqlparse/testdata"

// A comparison counts its verdicts.
type comparison struct {
	*testing.T
	same, refused, unsupported, unchecked, extended, wrong int
}

func compare(t *testing.T) *comparison {
	t.Helper()
	c := &comparison{T: t}
	t.Cleanup(func() {
		t.Logf("same tree %d, both refuse %d, valid but unsupported %d, invalid and called unsupported %d, extensions %d",
			c.same, c.refused, c.unsupported, c.unchecked, c.extended)
	})
	return c
}

func (c *comparison) differ(format string, args ...any) {
	c.Helper()
	c.Errorf(format, args...)
	c.wrong++
	if c.wrong == 20 {
		c.FailNow()
	}
}

// check requires that we accept only what PostgreSQL does, with the same meaning, and that we call nothing invalid that it accepts.
func (c *comparison) check(sql string) {
	c.Helper()
	theirs, theirErr := pgquery.ParseToJSON(sql)
	ours, err := sqlparse.Parse(sql)
	var refusal *sqlstate.Error
	unsupported := errors.As(err, &refusal) && refusal.Code == sqlstate.FeatureNotSupported
	switch {
	case unsupported && theirErr == nil:
		c.unsupported++
	case unsupported:
		c.unchecked++
	case err != nil && (theirErr != nil || oracleIsLax(refusal)):
		c.refused++
	case err != nil:
		c.differ("%s\nonly we refuse: %v", sql, err)
	case sqlcases.IsExtended(ours):
		c.extended++
	case theirErr != nil:
		c.differ("%s\nonly PostgreSQL refuses: %v", sql, theirErr)
	default:
		c.checkTree(sql, theirs, ours)
	}
}

func (c *comparison) checkTree(sql, theirs string, ours []ast.Stmt) {
	c.Helper()
	var printed strings.Builder
	for _, statement := range ours {
		printed.WriteString(ast.Format(statement) + ";")
	}
	again, err := pgquery.ParseToJSON(printed.String())
	if err != nil {
		c.differ("%s\nprints as %s\nwhich PostgreSQL refuses: %v", sql, &printed, err)
		return
	}
	want, got := meaning(c.T, theirs), meaning(c.T, again)
	if got == want {
		c.same++
		return
	}
	from := 0
	for from < min(len(got), len(want)) && got[from] == want[from] {
		from++
	}
	from = max(0, from-60)
	c.differ("%s\nprints as %s\nwant ...%.200s\ngot  ...%.200s", sql, &printed, want[from:], got[from:])
}

var laxities = regexp.MustCompile(`^(improper qualified name|parameter number too large|trailing junk after parameter|syntax error at or near "\$\d)`)

// oracleIsLax reports whether PostgreSQL 18 gives an error that the oracle may not. The oracle is version 17,
// does no analysis, and is patched to take a parameter for a string. The parser's own tests ask a real server which statements are valid.
func oracleIsLax(err *sqlstate.Error) bool { return laxities.MatchString(err.Message) }

func TestScripts(t *testing.T) {
	c := compare(t)
	for _, sql := range sqlcases.Corpus(t, scripts) {
		c.check(sql)
	}
}

func TestLogicTests(t *testing.T) {
	c := compare(t)
	for _, sql := range sqlcases.LogicTests(t) {
		c.check(sql)
	}
}

func TestRandomStatements(t *testing.T) {
	c := compare(t)
	for seed := range *seeds {
		c.check(sqlcases.Random(rand.New(rand.NewPCG(seed, 1))))
	}
	if c.same < c.refused {
		t.Error("most of the statements are invalid")
	}
}

func TestMutations(t *testing.T) {
	c, corpus := compare(t), sqlcases.Corpus(t, scripts)
	for seed := range *seeds {
		c.check(sqlcases.Mutant(rand.New(rand.NewPCG(seed, 2)), corpus))
	}
}

func TestKeywords(t *testing.T) {
	c := compare(t)
	for _, word := range keyword.Words() {
		if slices.Contains([]string{"enforced", "objects", "period", "virtual"}, word) {
			continue // These are newer than the oracle.
		}
		for _, sql := range sqlcases.Uses(word) {
			c.check(sql)
		}
	}
}
