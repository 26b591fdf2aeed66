// Package temporal has the operators on events that keep state: windows, sessions, joins, patterns, the last events and a reordering
// buffer. Each is a logic for [rel.Keyed], and knows keys and values only as codes. Package eventtime gives them Go types, and its
// documentation says what each computes.
package temporal
