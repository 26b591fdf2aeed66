package main

import (
	"testing"

	"github.com/gyre-dataflow/gyre/examples/internal/exampletest"
)

const want = `[{Coll 1} {Mull 2} {Tiree 1}]
[{Coll 1} {Mull 2} {Tiree 3}]
[{Coll 1} {Mull 1} {Tiree 2}]
`

func TestMain(m *testing.M) { exampletest.Main(m, main) }

func TestOutput(t *testing.T) { exampletest.Check(t, want) }
