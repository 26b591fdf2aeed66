package dashboard

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gyre-dataflow/gyre/timely/eventlog"
)

// Graph returns a listener that draws the run's largest dataflow in a file, as soon as that is built: in SVG if the path ends in .svg, and otherwise in DOT.
// SVG of a large dataflow leaves out most fused operators, as the page does. DOT has all.
func Graph(path string) eventlog.Listener { return &graphFile{path: path} }

type graphFile struct {
	path      string
	operators int // in the largest so far
}

func (*graphFile) Detailed() bool { return false }
func (*graphFile) Close() error   { return nil }

func (g *graphFile) Open(eventlog.Run) error {
	g.operators = -1
	return nil
}

func (g *graphFile) Hear(records []eventlog.Record) error {
	for _, r := range records {
		if built, ok := r.Event.(*eventlog.Built); ok && len(built.Operators) > g.operators {
			g.operators = len(built.Operators)
			if err := g.draw(built); err != nil {
				return fmt.Errorf("drawing the dataflow: %w", err)
			}
		}
	}
	return nil
}

func (g *graphFile) draw(built *eventlog.Built) error {
	s, err := newShape(built)
	if err != nil {
		return err
	}
	if strings.EqualFold(filepath.Ext(g.path), ".svg") {
		return os.WriteFile(g.path, drawing{shape: s, compact: len(s.Operators) > mostDetailed}.svg(), 0o666)
	}
	return os.WriteFile(g.path, drawing{shape: s}.dot(), 0o666)
}
