package graphio

import (
	"errors"
	"fmt"
	"io"
	"strconv"
)

const (
	maxVertices = 1 << 32
	maxEdges    = 1 << 40
	// maxUntouched limits the declared vertices beyond two for each edge. They take no room
	// in the file, so without it a line of header could fill any memory.
	maxUntouched = 20_000_000
)

// declared holds a file to the size that its header gives, for formats whose vertices are
// numbered from 1. It allocates nothing on the header's word.
type declared struct {
	vertices, edges int64
	read            int64 // edges so far
	listed          int64 // vertices so far
}

func parseDeclared(vertices, edges []byte) (d declared, err error) {
	if d.vertices, err = parseCount(vertices, "vertices", maxVertices); err == nil {
		d.edges, err = parseCount(edges, "edges", maxEdges)
	}
	return d, err
}

func parseCount(word []byte, what string, limit int64) (int64, error) {
	n, err := strconv.ParseInt(string(word), 10, 64)
	switch {
	case errors.Is(err, strconv.ErrSyntax) || n < 0:
		return 0, fmt.Errorf("the number of %s, %s, is not a whole number", what, excerpt(word))
	case n > limit:
		return 0, fmt.Errorf("the number of %s, %s, is above the limit of %d", what, excerpt(word), limit)
	}
	return n, nil
}

func (d *declared) checkUntouched() error {
	if d.vertices-2*d.edges > maxUntouched {
		return fmt.Errorf("the header declares %d vertices for %d edges; the limit is two for each edge and %d more", d.vertices, d.edges, maxUntouched)
	}
	return nil
}

// parseIndex reads a vertex's number, but leaves its range unchecked.
func parseIndex(word []byte) (int64, error) {
	if n, ok := parseCanonical(word); ok {
		return n, nil
	}
	n, err := strconv.ParseInt(string(word), 10, 64)
	if err != nil {
		return 0, fmt.Errorf("%s is not the number of a vertex", excerpt(word))
	}
	return n, nil
}

func (d *declared) has(vertex int64) bool { return 1 <= vertex && vertex <= d.vertices }

func (d *declared) outOfRange(vertex int64) error {
	return fmt.Errorf("the vertex %d is not between 1 and %d, as the header requires", vertex, d.vertices)
}

// countEdge also counts one that is then set aside.
func (d *declared) countEdge() error {
	if d.read == d.edges {
		return fmt.Errorf("there are more edges than the %d that the header declares", d.edges)
	}
	d.read++
	return nil
}

func (d *declared) checkComplete() error {
	if d.read < d.edges {
		return fmt.Errorf("the file ends after %d of the %d edges that the header declares", d.read, d.edges)
	}
	return nil
}

// listVertex reads the next declared vertex. It is for after the edges have been checked.
func (d *declared) listVertex(row *Row) error {
	if d.listed == d.vertices {
		return io.EOF
	}
	d.listed++
	*row = vertexRow(Vertex{Number: d.listed})
	return nil
}

// expectRow is like nextRow, for a row that the format requires.
func expectRow(lines *lineReader, what string) ([]byte, error) {
	row, err := lines.nextRow()
	if errors.Is(err, io.EOF) {
		err = lines.blame(errors.New("the file ends before " + what))
	}
	return row, err
}
