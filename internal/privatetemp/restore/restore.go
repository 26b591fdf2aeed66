// Package restore ends what package privatetemp began, as soon as go-graphviz has loaded its code. Import it beside go-graphviz.
package restore

import (
	_ "github.com/goccy/go-graphviz/cdt" // The first of its public packages to be ready.

	"github.com/gyre-dataflow/gyre/internal/privatetemp"
)

func init() { privatetemp.Restore() }
