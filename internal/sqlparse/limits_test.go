package sqlparse_test

import (
	"errors"
	"sort"
	"strings"
	"testing"

	"github.com/gyre-dataflow/gyre/internal/sqlparse"
	"github.com/gyre-dataflow/gyre/internal/sqlparse/ast"
	"github.com/gyre-dataflow/gyre/internal/sqlstate"
)

func codeOf(err error) sqlstate.Code {
	if e, ok := errors.AsType[*sqlstate.Error](err); ok {
		return e.Code
	}
	return ""
}

func refusal(sql string) sqlstate.Code {
	_, err := sqlparse.Parse(sql)
	return codeOf(err)
}

// grow repeats each part of shape that is between braces.
func grow(shape string, times int) string {
	parts := strings.Split(strings.ReplaceAll(shape, "}", "{"), "{")
	for i := 1; i < len(parts); i += 2 {
		parts[i] = strings.Repeat(parts[i], times)
	}
	return strings.Join(parts, "")
}

func height(n ast.Node) int {
	below := 0
	ast.Children(n, func(child ast.Node) { below = max(below, height(child)) })
	return below + 1
}

func TestDepthIsLimited(t *testing.T) {
	for _, shape := range []string{
		"select {(}1{)}", "{(}select 1{)}", "select {(}select 1{)}", "select from {(}select 1{)}", "select from {(}a cross join b{)}",
		"select 1{+1}", "select {- }a", "select {~ }a", "select {not }a", "select a{::int}", "select a{ is null}", "select a{ at local}", "select (a){.b}",
		"select a{[1].b}", "select {f(}1{)}", "select array{[}1{]}", "select {case when }a{ then 1 end}", "select {(select }1{)}", "select {a and (}a{)}",
		"select 1{ union select 1}", "select 1{ intersect select 1}", "select from a{ join b on c}", "select from a{ join b}{ on c}",
		"{with a as (}select{) select}", "{with a as (}delete from t{) delete from t}", "select group by {grouping sets (}a{)}",
		"select {1::t(}1{)}", "{(select limit }1{)}", "{(select offset }1{)}", "select from {f(table (select from }t{))}", "select from {cast(1 as t(}1{))}",
		"select {(}1{+1+1+1)}", "select {(}(select 1){ union select 1)}", "select {+-}1",
	} {
		if code := refusal(grow(shape, 50000)); code != sqlstate.StatementTooComplex {
			t.Errorf("%s gives %q", shape, code)
		}
		if code := refusal(grow(shape, 200)); code != "" {
			t.Errorf("%s gives %q when it is small", shape, code)
		}
	}
}

func TestTheDeepestTreesPrintAndParse(t *testing.T) {
	for _, shape := range []string{"select 1{+1}", "select {- }a", "select {1-(}1{)}", "select a{::int}", "select from a{ join b}{ on c}", "select (a){.b}"} {
		most := sort.Search(2*sqlparse.MaxDepth, func(n int) bool { return refusal(grow(shape, n+1)) != "" })
		statements, _ := sqlparse.Parse(grow(shape, most))
		if got := height(statements[0]); got != sqlparse.MaxDepth {
			t.Errorf("%s reaches %d levels", shape, got)
		}
		checkInvariants(t, grow(shape, most))
	}
}

func TestListsAreNotDeep(t *testing.T) {
	for _, shape := range []string{"select a in (1{,1})", "values (1){,(1)}", "select array[1{,1}]", "select a{ or a}", "select case{ when a then 1} end"} {
		statements, err := sqlparse.Parse(grow(shape, 100000))
		if err != nil || height(statements[0]) > 6 {
			t.Errorf("%s: %v", shape, err)
		}
	}
}

func TestSizeIsLimitedForEachStatement(t *testing.T) {
	longest := "select $$" + strings.Repeat("x", sqlparse.MaxSize-len("select $$$$")) + "$$"
	if code := refusal("select 1; " + longest + "; select 1"); code != "" {
		t.Errorf("the longest statement gives %q", code)
	}
	if code := refusal(longest + "a"); code != sqlstate.ProgramLimitExceeded {
		t.Errorf("a longer one gives %q", code)
	}
	if code := refusal(grow("select 0x{f}", 1000)); code != sqlstate.ProgramLimitExceeded {
		t.Errorf("a long hexadecimal gives %q", code)
	}
}

// A parser that went back to try a parenthesis another way would build its nodes again.
func TestParenthesesCostLinearWork(t *testing.T) {
	for _, shape := range []string{"select {((}(select 1){) + 1)}", "select from {((}(select 1){) union select 1)}", "select from {((}(select 1) a{ cross join b))}"} {
		cost := func(n int) float64 {
			sql := grow(shape, n)
			return testing.AllocsPerRun(1, func() {
				if code := refusal(sql); code != "" {
					t.Fatalf("%s gives %q", shape, code)
				}
			})
		}
		if small, large := cost(50), cost(500); large > 11*small {
			t.Errorf("%s: %v allocations grow to %v", shape, small, large)
		}
	}
}
