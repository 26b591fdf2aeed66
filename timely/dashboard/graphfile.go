package dashboard

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/gyre-dataflow/gyre/internal/disk"
	"github.com/gyre-dataflow/gyre/timely/eventlog"
)

// Graph returns a listener that draws the run's largest dataflow in a file, as soon as that is built: in SVG if the path ends in .svg, and otherwise in DOT.
// SVG of a large dataflow leaves out most fused operators, as the page does. DOT has all.
//
// A file is replaced whole. A pipe or a device cannot be, so it is given only one drawing, when the run ends.
func Graph(path string) eventlog.Listener { return &graphFile{ctx: context.Background(), path: path} }

type graphFile struct {
	ctx     context.Context
	path    string
	stream  *disk.Stream // nil for a file
	largest *eventlog.Built
}

func (*graphFile) Detailed() bool { return false }

func (g *graphFile) SetContext(ctx context.Context) { g.ctx = ctx }

func (g *graphFile) Open(eventlog.Run) (err error) {
	g.stream, g.largest = nil, nil
	if disk.IsStream(g.path) {
		g.stream, err = disk.CreateStream(g.ctx, g.path)
	}
	return whileDrawing(err)
}

func (g *graphFile) Hear(records []eventlog.Record) error {
	was := g.largest
	for _, r := range records {
		if built, ok := r.Event.(*eventlog.Built); ok && (g.largest == nil || len(built.Operators) > len(g.largest.Operators)) {
			g.largest = built
		}
	}
	if g.largest == was || g.stream != nil {
		return nil
	}
	picture, err := g.draw()
	if err == nil {
		err = disk.WriteWhole(g.path, picture, disk.DraftOptions{})
	}
	return whileDrawing(err)
}

func (g *graphFile) Close() error {
	if g.stream == nil {
		return nil
	}
	picture, err := g.draw()
	if err == nil {
		_, err = g.stream.Write(picture)
	}
	return whileDrawing(cmp.Or(err, g.stream.Close()))
}

// draw returns nothing if no dataflow has been built.
func (g *graphFile) draw() ([]byte, error) {
	if g.largest == nil {
		return nil, nil
	}
	s, err := newShape(g.largest)
	if err != nil {
		return nil, err
	}
	if strings.EqualFold(filepath.Ext(g.path), ".svg") {
		return drawing{shape: s, compact: len(s.Operators) > mostDetailed}.svg(), nil
	}
	return drawing{shape: s}.dot(), nil
}

func whileDrawing(err error) error {
	if err != nil {
		return fmt.Errorf("drawing the dataflow: %w", err)
	}
	return nil
}
