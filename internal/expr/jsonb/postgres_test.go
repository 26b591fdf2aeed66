//go:build full

package jsonb

import (
	"testing"

	"github.com/gyre-dataflow/gyre/internal/testkit/exprtest"
)

func TestPostgresAgrees(t *testing.T) { exprtest.Compare(t, functions()) }
