// Package sqlcases has the statements that the SQL parser is tested on: scripts of cases, a public suite, random statements and mutations.
package sqlcases

import (
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Arrow starts the line of a script that has what the text above it gives.
const Arrow = "\n=> "

// Case is a paragraph of a script.
type Case struct{ SQL, Want string }

// Script reads a file of cases, which have blank lines between them.
func Script(tb testing.TB, path string) []Case {
	tb.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		tb.Fatal(err)
	}
	var cases []Case
	for paragraph := range strings.SplitSeq(strings.TrimSpace(string(text)), "\n\n") {
		sql, want, _ := strings.Cut(paragraph, Arrow)
		cases = append(cases, Case{sql, want})
	}
	return cases
}

// Corpus returns the text of every case in a folder of scripts.
func Corpus(tb testing.TB, folder string) []string {
	tb.Helper()
	var corpus []string
	for _, path := range glob(tb, folder, "*.txt") {
		for _, c := range Script(tb, path) {
			corpus = append(corpus, c.SQL)
		}
	}
	return corpus
}

func glob(tb testing.TB, folder, pattern string) []string {
	tb.Helper()
	paths, err := filepath.Glob(filepath.Join(folder, pattern))
	if len(paths) == 0 {
		tb.Fatalf("no %s in %s: %v", pattern, folder, err)
	}
	return paths
}

// LogicTests returns the statements and queries of the sqllogictest files below $GYRE_TESTDATA, or skips the test.
// It leaves out the records that are marked as not for PostgreSQL.
func LogicTests(tb testing.TB) []string {
	tb.Helper()
	folder := os.Getenv("GYRE_TESTDATA")
	if folder == "" {
		tb.Skip("GYRE_TESTDATA does not name a folder of public data sets")
	}
	var statements []string
	for _, path := range glob(tb, folder, "sqllogictest/*.test.gz") {
		for record := range strings.SplitSeq(unzip(tb, path), "\n\n") {
			if sql := recordSQL(record); sql != "" {
				statements = append(statements, sql)
			}
		}
	}
	return statements
}

func recordSQL(record string) string {
	for record != "" {
		var line string
		line, record, _ = strings.Cut(record, "\n")
		switch word, rest, _ := strings.Cut(line, " "); word {
		case "skipif", "onlyif":
			if strings.HasPrefix(rest, "postgresql") == (word == "skipif") {
				return ""
			}
		case "statement", "query":
			sql, _, _ := strings.Cut(record, "\n----")
			return sql
		}
	}
	return ""
}

func unzip(tb testing.TB, path string) string {
	tb.Helper()
	packed, err := os.ReadFile(path)
	if err != nil {
		tb.Fatal(err)
	}
	r, err := gzip.NewReader(strings.NewReader(string(packed)))
	if err != nil {
		tb.Fatal(err)
	}
	text, err := io.ReadAll(r)
	if err != nil {
		tb.Fatal(err)
	}
	return string(text)
}
