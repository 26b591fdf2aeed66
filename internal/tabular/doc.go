// Package tabular reads and writes rows of cells as text, for the command, for graph/graphio and for the connectors of durable.
//
// Reading has three steps. [Unpack] finds the UTF-8 text under a file's compression, archive and encoding. A [Scanner] cuts
// text into lines, rows and blocks of rows. A [Dialect] splits a row into cells. What the cells mean is left to the caller.
//
// A [Format] writes cells by appending to the caller's buffer, and has no state.
package tabular
