package sqlparse_test

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/gyre-dataflow/gyre/internal/sqlparse"
	"github.com/gyre-dataflow/gyre/internal/sqlparse/ast"
	"github.com/gyre-dataflow/gyre/internal/sqlstate"
	"github.com/gyre-dataflow/gyre/internal/testkit/effort"
	"github.com/gyre-dataflow/gyre/internal/testkit/sqlcases"
)

var rewrite = flag.Bool("rewrite", false, "record what the scripts in testdata give")

// A script pairs text with its canonical form, or with its error's code, position and message.
func TestScripts(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.txt")
	for _, path := range paths {
		var recorded []string
		for _, c := range sqlcases.Script(t, path) {
			got := checkInvariants(t, c.SQL)
			recorded = append(recorded, c.SQL+sqlcases.Arrow+got+"\n")
			if got != c.Want && !*rewrite {
				t.Errorf("%s: %s\ngot  %s\nwant %s", path, c.SQL, got, c.Want)
			}
		}
		if !*rewrite {
			continue
		}
		if err := os.WriteFile(path, []byte(strings.Join(recorded, "\n")), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

// checkInvariants checks what holds for any text, and returns what a script records of it.
func checkInvariants(t *testing.T, sql string) string {
	t.Helper()
	statements, err := sqlparse.Parse(sql)
	if err != nil {
		var e *sqlstate.Error
		if !errors.As(err, &e) || e.Position < 1 || e.Position > utf8.RuneCountInString(sql)+1 {
			t.Fatalf("%q: error %#v has no place in the text", sql, err)
		}
		return fmt.Sprintf("%s at %d: %s", e.Code, e.Position, e.Message)
	}
	var forms []string
	for _, statement := range statements {
		printed := ast.Format(statement)
		again, err := sqlparse.Parse(printed)
		if err != nil || len(again) != 1 {
			t.Fatalf("%q\nprints as %q\nwhich gives %d statements: %v", sql, printed, len(again), err)
		}
		checkAndErase(t, sql, statement)
		checkAndErase(t, printed, again[0])
		if !reflect.DeepEqual(statement, again[0]) {
			t.Fatalf("%q\nprints as %q\nwhich has another tree, %q", sql, printed, ast.Format(again[0]))
		}
		forms = append(forms, printed)
	}
	if cuts := countStatements(sql); cuts != len(statements) {
		t.Fatalf("%q: Cut finds %d statements, and Parse %d", sql, cuts, len(statements))
	}
	return strings.Join(forms, "; ")
}

func countStatements(text string) (count int) {
	for text != "" {
		var statement string
		statement, text, _ = sqlparse.Cut(text)
		if !sqlparse.IsBlank(statement) {
			count++
		}
	}
	return count
}

// checkAndErase checks that each node has a position and that the walk finds the children that reflection does. It then zeroes the positions.
func checkAndErase(t *testing.T, sql string, root ast.Node) {
	t.Helper()
	length := utf8.RuneCountInString(sql)
	ast.Walk(root, func(n ast.Node) bool {
		if n.Position() < 1 || n.Position() > length {
			t.Fatalf("%q: %T is at %d, or is in the tree twice", sql, n, n.Position())
		}
		var got, want []ast.Node
		ast.Children(n, func(child ast.Node) { got = append(got, child) })
		fields := reflect.ValueOf(n).Elem()
		for i := range fields.NumField() {
			want = appendNodes(want, fields.Field(i))
		}
		if !slices.Equal(got, want) {
			t.Fatalf("%q: the children of %T are %v, want %v", sql, n, got, want)
		}
		fields.Field(0).SetInt(0)
		return true
	})
}

func appendNodes(nodes []ast.Node, v reflect.Value) []ast.Node {
	switch kind := v.Kind(); {
	case kind == reflect.Slice:
		for i := range v.Len() {
			nodes = appendNodes(nodes, v.Index(i))
		}
	case (kind == reflect.Pointer || kind == reflect.Interface) && !v.IsNil():
		nodes = append(nodes, v.Interface().(ast.Node))
	}
	return nodes
}

func TestRandomStatementsAndMutations(t *testing.T) {
	corpus := sqlcases.Corpus(t, "testdata")
	for seed := range effort.Pick[uint64](2000, 50000) {
		r := rand.New(rand.NewPCG(seed, 0))
		checkInvariants(t, sqlcases.Random(r))
		checkInvariants(t, sqlcases.Mutant(r, corpus))
	}
}

func FuzzParse(f *testing.F) {
	for _, sql := range sqlcases.Corpus(f, "testdata") {
		f.Add(sql)
	}
	f.Fuzz(func(t *testing.T, sql string) {
		countStatements(sql)
		checkInvariants(t, sql)
	})
}

func TestEveryLogicTestParses(t *testing.T) {
	statements := sqlcases.LogicTests(t)
	for _, sql := range statements {
		if _, err := sqlparse.Parse(sql); err != nil {
			t.Errorf("%s\n%v", sql, err)
		}
		if effort.Full {
			checkInvariants(t, sql)
		}
	}
	t.Logf("%d statements", len(statements))
}

func TestPositionsCountCharacters(t *testing.T) {
	statements, err := sqlparse.Parse("select 'é'; select é + f(-1)::int from t join u on x")
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	ast.Walk(statements[1], func(n ast.Node) bool {
		got = append(got, fmt.Sprint(reflect.TypeOf(n).Elem().Name(), n.Position()))
		return true
	})
	want := "Query13 Select13 Target20 Binary22 ColumnRef20 Cast29 Call24 Literal26 Type31 Join42 Table40 Table47 ColumnRef52"
	if strings.Join(got, " ") != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestExpressionsAndTypesParseAlone(t *testing.T) {
	if x, err := sqlparse.ParseExpr("(A)+1"); err != nil || ast.Format(x) != "a + 1" {
		t.Errorf("got %v, %v", x, err)
	}
	if x, err := sqlparse.ParseType("FLOAT ARRAY"); err != nil || ast.Format(x) != "double precision[]" {
		t.Errorf("got %v, %v", x, err)
	}
	if x, err := sqlparse.ParseExpr("a b"); x != nil || codeOf(err) != sqlstate.SyntaxError {
		t.Errorf("got %v, %v", x, err)
	}
}

// This is not in a script because the build of PostgreSQL's parser that tools has, unlike the server, refuses it.
func TestAStringContinuesAfterALineComment(t *testing.T) {
	if got := checkInvariants(t, "select 'a' -- b\n -- c\n 'd'"); got != "SELECT 'ad'" {
		t.Errorf("got %s", got)
	}
}

func TestTextMustBeUTF8(t *testing.T) {
	for _, sql := range []string{"select 'é\xff'", "select 'é\x00'"} {
		if got := checkInvariants(t, sql); !strings.HasPrefix(got, "22021 at 10:") {
			t.Errorf("%q gives %s", sql, got)
		}
	}
}

func TestCut(t *testing.T) {
	// A bar marks the cut. Text with none is incomplete.
	for _, marked := range []string{
		"select 1;| select 2;", ";|;", "select ';', \";\", $a$;$$;$a$, E'\\';' /* ; /* ; */ ; */ -- ;\n;|x", `select '\';|'`, "(a;b);|", "a);|",
		"select 1x, \"\", E'\\u';|", "copy t from stdin;|\n1\t'\n", "a$$;|$$", "e'a'\n'\\';';|",
		"", "select 1", "select ';", "select \";", "select $$;", "select (1;", "/* /* */ ;", "-- ;", "e'\\",
	} {
		wantStatement, wantRest, wantComplete := strings.Cut(marked, "|")
		statement, rest, complete := sqlparse.Cut(wantStatement + wantRest)
		if statement != wantStatement || rest != wantRest || complete != wantComplete {
			t.Errorf("%q: got %q, %q, %v", marked, statement, rest, complete)
		}
	}
	for text, want := range map[string]bool{"": true, " ; -- a\n/* b */;": true, "/* b": false, "; a": false, "''": false} {
		if sqlparse.IsBlank(text) != want {
			t.Errorf("IsBlank(%q) is %v", text, !want)
		}
	}
}

func BenchmarkParse(b *testing.B) {
	run := func(b *testing.B, statements ...string) {
		b.Helper()
		b.SetBytes(int64(len(strings.Join(statements, ""))))
		b.ReportAllocs()
		for b.Loop() {
			for _, sql := range statements {
				if _, err := sqlparse.Parse(sql); err != nil {
					b.Fatal(err)
				}
			}
		}
	}
	b.Run("lookup", func(b *testing.B) { run(b, "SELECT name, price FROM items WHERE id = $1") })
	b.Run("insert", func(b *testing.B) {
		run(b, "INSERT INTO t VALUES (0, '', 0)"+strings.Repeat(", (12345, 'some text', 6.5)", 100000))
	})
	b.Run("sqllogictest", func(b *testing.B) { run(b, sqlcases.LogicTests(b)...) })
}
