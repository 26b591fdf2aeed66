package graphio

import (
	"fmt"
	"io"
	"slices"
	"strings"
)

// Options says how to read a graph. The zero value recognises what it can, and ignores
// weights.
type Options struct {
	Format Format
	// Columns and Header apply to edge lists. Columns overrides the titles of a header.
	Columns Columns
	Header  Header
	// Weights has weights read and checked. Without it, every edge weighs 1.
	Weights bool
	// Titles chooses columns by their titles, and so says that there is a header.
	Titles Titles
	// Separator, unless it is 0, stands between the cells of a row. It is an ASCII character other than a letter, a digit, a quote
	// or a line end. A space stands for any run of spaces and tabs.
	Separator byte
	// Times says how a time column is read. With IgnoreTimes it is neither read nor checked, and every time is 0.
	Times       Times
	IgnoreTimes bool
	// BadRow, unless it is nil, is lent each row that cannot be read, without its line end, in the order of the file and never
	// concurrently. The row is then skipped. An error from BadRow ends the reading, and is returned as it is.
	BadRow func(err *Error, text []byte) error
	// Parquet turns a Parquet file into CSV with a header. Set it to Text of package graphio/parquet, which is apart so that only
	// those who use it link its library. If it is nil, such files are refused.
	Parquet func(file io.Reader) (io.Reader, error)
}

// Titles are those of the columns that hold each part of an edge. One that is empty is left to the file.
type Titles struct{ Src, Dst, Weight, Time string }

// Format is the layout of a graph's file.
type Format int

// The formats.
const (
	AutoFormat   Format = iota // recognised from the file's content and name
	EdgeList                   // an edge a row, with any separator
	CSV                        // an edge list in which spaces do not separate
	MatrixMarket               // a sparse matrix in coordinate form
	DIMACS                     // a p line, then an a or e line for each edge
	METIS                      // a header, then the neighbours of vertex i on line i
	Adjacency                  // a vertex a row, followed by its out-neighbours
	Matrix                     // a row of numbers for each vertex, with or without labels
	GraphML                    // the XML format
	GML                        // the Graph Modelling Language
	Pajek                      // *Vertices, and then *Arcs, *Edges, their lists or a *Matrix
	JSON                       // an object of nodes and links, or an array of links
	JSONLines                  // an object for each edge, each on a line
	Parquet                    // a table of edges; see [Options.Parquet]
)

var formatNames = []string{"auto", "edges", "csv", "mtx", "dimacs", "metis", "adjacency", "matrix", "graphml", "gml", "pajek", "json", "jsonl", "parquet"}

// FormatNames returns the names that [ParseFormat] accepts, other than "auto".
func FormatNames() []string { return slices.Clone(formatNames[EdgeList:]) }

// ParseFormat returns the format of a name. The empty name is [AutoFormat].
func ParseFormat(name string) (Format, error) {
	i := slices.Index(formatNames, strings.ToLower(name))
	if i < 0 && name != "" {
		return 0, fmt.Errorf("the format %q is not one of %s", name, strings.Join(FormatNames(), ", "))
	}
	return Format(max(i, 0)), nil
}

// String returns the name that [ParseFormat] reads.
func (f Format) String() string { return formatNames[f] }

// Header says whether an edge list has a row that names its columns.
type Header int

// The answers to whether there is a header.
const (
	AutoHeader Header = iota // if that is plain; a file of which it is not is refused
	WithHeader               // yes, whatever its titles
	NoHeader                 // no: every row is an edge
)
