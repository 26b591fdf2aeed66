// Package rel is differential dataflow without Go types: collections, their indexes, and the operators that read those.
//
// A [Collection] travels as chunks of [Records], and knows its [Type], which turns records into the columns of an index and back. Package
// differential gives it slices of Go values, and is compiled for each type only where it loops over records. Everything else is
// here, and is compiled once.
//
// A planner, whose records have no Go type, gives it [Columns] of a [Columnar] type: a word for each number, a null mask for each
// nullable field, and bytes for each string. They stay columns from an [Input] to a view, and are stored exactly as Go values
// of the same schema are, so [Collection.Recast] lets both kinds share an index. This counts the matches of two collections:
//
//	orders.KeyBy(1).Join(customers.KeyBy(0), 3).CountBy(0)
//
// Functions of this package that hold a closure are kept from being inlined into generic code, which would copy that too.
package rel
