// Package exprtest checks functions of SQL from text to text: against a file of cases, and against PostgreSQL.
//
// A line of the file has a function's name, its arguments and its answer, separated by " | ". An answer is the result's text with
// \n for a line break, or NULL, or "error" and a SQLSTATE. Empty lines and those that start with # are skipped.
package exprtest

import (
	"errors"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/gyre-dataflow/gyre/internal/sqlstate"
)

// Null is the answer for SQL's null.
const Null = "NULL"

const (
	casesFile = "testdata/cases.txt"
	separator = " | "
)

// Func is an expression, as PostgreSQL and as we evaluate it.
type Func struct {
	// SQL has $1, $2 and so on for the arguments.
	SQL  string
	Args []Generator
	Eval func(args []string) (string, error)
	// Excuse, unless it is nil, reports whether a difference from PostgreSQL on random arguments is one that we mean.
	Excuse func(args []string, got, want string) bool
}

// Generator makes the text of an argument.
type Generator = func(*rand.Rand) string

// Pick returns one of the choices.
func Pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// Mangle returns text with up to two of its characters replaced, dropped or preceded by one of the pieces.
func Mangle(r *rand.Rand, text string, pieces ...string) string {
	for range r.IntN(3) {
		runes := []rune(text)
		at := r.IntN(len(runes) + 1)
		text = string(runes[:at]) + Pick(r, "", Pick(r, pieces...), Pick(r, pieces...)) + string(runes[min(at+r.IntN(2), len(runes)):])
	}
	return text
}

// Must returns v, and panics if there is an error.
func Must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func (f Func) answer(args []string) string {
	text, err := f.Eval(args)
	if e, ok := errors.AsType[*sqlstate.Error](err); ok {
		return "error " + string(e.Code)
	}
	return strings.ReplaceAll(Must(text, err), "\n", `\n`)
}

// Check compares the functions with the cases in testdata/cases.txt.
func Check(t *testing.T, funcs map[string]Func) {
	t.Helper()
	checkCases(t, funcs, Func.answer)
}

func checkCases(t *testing.T, funcs map[string]Func, answer func(Func, []string) string) {
	t.Helper()
	for i, line := range strings.Split(string(Must(os.ReadFile(casesFile))), "\n") {
		if line == "" || line[0] == '#' {
			continue
		}
		cells := strings.Split(line, separator)
		f, ok := funcs[cells[0]]
		if !ok || len(cells) != len(f.Args)+2 {
			t.Fatalf("%s:%d: no function takes these arguments: %s", casesFile, i+1, line)
		}
		if got := answer(f, cells[1:len(cells)-1]); got != cells[len(cells)-1] {
			t.Errorf("%s:%d: %s\ngot %s", casesFile, i+1, line, got)
		}
	}
}
