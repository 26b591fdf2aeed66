//go:build full

package sqlparse

import (
	"errors"
	"flag"
	"math/rand/v2"
	"reflect"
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
		c.same++
		want, canonical := meaning(c.T, theirs), format(ours)
		c.checkTree(sql, canonical, want)
		parenthesize(reflect.ValueOf(ours))
		if explicit := format(ours); explicit != canonical {
			c.checkTree(sql, explicit, want)
		}
	}
}

func format(statements []ast.Stmt) string {
	var text strings.Builder
	for _, statement := range statements {
		text.WriteString(ast.Format(statement) + ";")
	}
	return text.String()
}

// parenthesize makes each operator print in parentheses, by putting a literal of that text in its place.
// The parser and the printer share their precedences, so a wrong one would not show in the canonical form.
func parenthesize(v reflect.Value) {
	switch v.Kind() {
	case reflect.Slice:
		for i := range v.Len() {
			parenthesize(v.Index(i))
		}
	case reflect.Struct:
		for i := range v.NumField() {
			parenthesize(v.Field(i))
		}
	case reflect.Pointer:
		parenthesize(v.Elem())
	case reflect.Interface:
		parenthesize(v.Elem())
		switch x := v.Interface().(type) {
		case *ast.Unary, *ast.Binary, *ast.Logic, *ast.Not, *ast.Is, *ast.IsDistinct, *ast.Between, *ast.Match, *ast.In, *ast.Quantified, *ast.Collate:
			v.Set(reflect.ValueOf(&ast.Literal{Kind: ast.Boolean, Value: "(" + ast.Format(x.(ast.Node)) + ")"}))
		}
	}
}

// checkTree requires that PostgreSQL finds the wanted meaning in a printed form of sql.
func (c *comparison) checkTree(sql, printed, want string) {
	c.Helper()
	again, err := pgquery.ParseToJSON(printed)
	if err != nil {
		c.differ("%s\nprints as %s\nwhich PostgreSQL refuses: %v", sql, printed, err)
		return
	}
	got := meaning(c.T, again)
	if got == want {
		return
	}
	from := 0
	for from < min(len(got), len(want)) && got[from] == want[from] {
		from++
	}
	from = max(0, from-60)
	c.differ("%s\nprints as %s\nwant ...%.200s\ngot  ...%.200s", sql, printed, want[from:], got[from:])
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

func TestEveryPairOfOperators(t *testing.T) {
	prefixes := []string{"", "-", "~", "not"}
	suffixes := []string{
		"or @", "and @", "is null", "is distinct from @", "= @", "< any (x)", "between x and @", "not like @", "similar to x escape @", "in (x)",
		"|| @", "operator(s.*) @", "+ @", "- @", "* @", "/ @", "% @", "^ @", "at time zone @", "at local", "collate x", "::int",
	}
	c := compare(t)
	for _, prefix := range prefixes {
		for _, first := range suffixes {
			for _, second := range suffixes {
				rest := " " + strings.Replace(first+" "+second, "@", prefix+" b", 1)
				c.check("select " + prefix + " a" + strings.ReplaceAll(rest, "@", "c"))
			}
		}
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
