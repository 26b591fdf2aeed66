//go:build full

// Package pgtest connects tests to a real PostgreSQL, the oracle for the meaning of SQL.
//
// The script with-server in this folder runs a command beside a new server. Tests that use it have the
// build tag full and names that start with TestPostgres, by which `make postgres` finds them.
package pgtest

import (
	"context"
	"os"
	"testing"

	"github.com/jackc/pgx/v5"
)

// Connect returns a connection to the server whose URL is in $GYRE_POSTGRES, or skips the test if that is unset.
// The connection closes when the test ends. Tests share the database, so any tables they make should be temporary.
func Connect(tb testing.TB) *pgx.Conn {
	tb.Helper()
	url := os.Getenv("GYRE_POSTGRES")
	if url == "" {
		tb.Skip("run it with `make postgres`: it needs a server")
	}
	config, err := pgx.ParseConfig(url)
	if err != nil {
		tb.Fatalf("GYRE_POSTGRES: %v", err)
	}
	config.RuntimeParams = map[string]string{"timezone": "UTC"} // This drops what PGTZ and PGOPTIONS say.
	conn, err := pgx.ConnectConfig(tb.Context(), config)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}
