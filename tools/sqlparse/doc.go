// Package sqlparse has only tests, with the build tag full. They compare Gyre's SQL parser with PostgreSQL's own, which runs as WebAssembly.
package sqlparse
