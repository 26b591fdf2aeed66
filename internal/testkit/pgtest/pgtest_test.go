//go:build full

package pgtest_test

import (
	"testing"

	"github.com/gyre-dataflow/gyre/internal/testkit/pgtest"
)

func TestPostgresIsTheOneWhoseMeaningWeFollow(t *testing.T) {
	const query = `SELECT concat_ws(' ', current_setting('server_version_num')::int / 10000, datcollate, datctype, pg_encoding_to_char(encoding),
		current_setting('TimeZone'), current_setting('DateStyle'), current_setting('IntervalStyle'), current_setting('listen_addresses'))
		FROM pg_database WHERE datname = current_database()`
	var got string
	if err := pgtest.Connect(t).QueryRow(t.Context(), query).Scan(&got); err != nil {
		t.Fatal(err)
	}
	if want := "18 C C UTF8 UTC ISO, MDY postgres 127.0.0.1"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
