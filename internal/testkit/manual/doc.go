// Package manual has only tests. They hold the documentation to the code: its programs compile, its links and names exist and, with the
// build tag release, its commands run.
package manual
