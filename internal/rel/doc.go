// Package rel is differential dataflow without Go types: collections, their indexes, and the operators that read those.
//
// A [Collection] travels as chunks of [Records], and knows its [Type], which turns records into the columns of an index and back. Package
// differential gives it slices of Go values, and is compiled for each type only where it loops over records. Everything else is
// here, and is compiled once.
//
// Functions of this package that hold a closure are kept from being inlined into generic code, which would copy that too.
package rel
