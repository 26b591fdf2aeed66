//go:build full

package exprtest

import (
	"errors"
	"flag"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/gyre-dataflow/gyre/internal/testkit/pgtest"
)

var seeds = flag.Uint64("exprtest.seeds", 1500, "how many random arguments to try for each function")

// Compare checks that PostgreSQL agrees with the cases in testdata/cases.txt, and with the functions on seeded random arguments.
func Compare(t *testing.T, funcs map[string]Func) {
	t.Helper()
	conn := pgtest.Connect(t).PgConn()
	ask := func(f Func, args []string) string {
		var params [][]byte
		for _, arg := range args {
			params = append(params, []byte(arg))
		}
		result := conn.ExecParams(t.Context(), "SELECT "+f.SQL, params, nil, nil, nil).Read()
		if e, ok := errors.AsType[*pgconn.PgError](result.Err); ok {
			return "error " + e.Code
		}
		if cell := Must(result.Rows, result.Err)[0][0]; cell != nil {
			return strings.ReplaceAll(string(cell), "\n", `\n`)
		}
		return Null
	}
	checkCases(t, funcs, ask)
	for _, name := range slices.Sorted(maps.Keys(funcs)) {
		f, failures := funcs[name], 0
		for seed := uint64(0); seed < *seeds && failures < 5; seed++ {
			r := rand.New(rand.NewPCG(seed, 0))
			var args []string
			for _, generate := range f.Args {
				args = append(args, generate(r))
			}
			if got, want := f.answer(args), ask(f, args); got != want && (f.Excuse == nil || !f.Excuse(args, got, want)) {
				failures++
				t.Errorf("seed %d: %s%q:\ngot  %s\nwant %s", seed, name, args, got, want)
			}
		}
	}
}
