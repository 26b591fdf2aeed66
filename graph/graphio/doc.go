// Package graphio reads graphs, and changes to them, from text.
//
//	r, err := graphio.NewReader(file, "ferries.csv", graphio.Options{})
//	row, err := r.Read() // until io.EOF
//
// A [Reader] reads a graph as an edge list, a Matrix Market matrix, DIMACS, METIS or an
// adjacency list, and recognises which from the file's content and name. An [UpdateReader]
// reads timed changes, and a [VertexReader] a list of vertices. All three take UTF-8 or
// UTF-16 with any line ends, plain or compressed with gzip, zstd or bzip2. A Reader also
// finds the graph in a tar archive. The rules and limits are in docs/files.md.
//
// Input that cannot be read is an [*Error] that names the line and the cause. Where a file
// can be read in two ways, its reader's Doubt method says which was taken. Messages name the
// flags of the gyre command, which correspond to the fields of [Options].
//
// Past the first rows of a graph or a list of vertices, which are searched for a header, a
// reader asks for more input only when it has no whole row left, so it can follow a live
// pipe. A row whose names are integers costs no allocation. Readers start no goroutines and
// need no closing.
package graphio
