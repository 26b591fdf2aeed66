// Package graphio reads graphs, and changes to them, from files.
//
//	r, err := graphio.NewReader(file, "ferries.csv", graphio.Options{})
//	row, err := r.Read() // until io.EOF
//
// A [Reader] reads a graph in any [Format], and recognises which from the file's content and name. An [UpdateReader] reads timed
// changes, and a [VertexReader] a list of vertices. All three take UTF-8 or UTF-16 with any line ends, plain or compressed with
// gzip, zstd or bzip2. A Reader also finds the graph in a tar archive. The rules and limits are in docs/files.md.
//
// A file is read if its meaning is plain. Otherwise it is refused with an [*Error] that shows its first rows as they were split, and
// names the flags of the gyre command that settle it. Those correspond to the fields of [Options].
//
// Past the first rows of a graph or a list of vertices, which show its layout, a reader of lines asks for more input only when it
// has no whole row left, so it can follow a live pipe. A row whose names are integers costs no allocation. Readers start no
// goroutines and need no closing.
package graphio
