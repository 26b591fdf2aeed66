package dashboard

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/goccy/go-graphviz"

	_ "github.com/gyre-dataflow/gyre/internal/privatetemp/restore" // Graphviz's code must not come from a shared directory.
	"github.com/gyre-dataflow/gyre/timely/eventlog"
)

// graphvizMu guards the one instance of Graphviz that a process has.
var graphvizMu sync.Mutex

// layOut returns SVG.
func layOut(dot string) (_ []byte, err error) {
	graphvizMu.Lock()
	defer graphvizMu.Unlock()
	ctx := context.Background() // It could not be used again after an interruption.
	engine, err := graphviz.New(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, engine.Close()) }()
	graph, err := graphviz.ParseBytes([]byte(dot))
	if err != nil {
		return nil, err
	}
	var svg bytes.Buffer
	err = errors.Join(engine.Render(ctx, graph, graphviz.SVG, &svg), graph.Close())
	return svg.Bytes(), err
}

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
	text := []byte(s.dot(false, false))
	if strings.EqualFold(filepath.Ext(g.path), ".svg") {
		if text, err = layOut(s.dot(len(s.Operators) > mostDetailed, false)); err != nil {
			return err
		}
	}
	return os.WriteFile(g.path, text, 0o666)
}
