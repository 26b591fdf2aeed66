// Package durable lets a job survive a crash. It is killed at any moment and started again, perhaps on more
// workers, and a reader of its output cannot tell. One setting turns that on:
//
//	config.Store = durable.In("state")
//	err := differential.Run(ctx, config, build, program)
//
// Checkpoints have the tables and the state of operators, and a log has the epochs since the last. A run loads the one and
// replays the other. Its functions must give the same results for the same records.
//
// # New versions
//
// Tables are stored by name, and what derives from them is rebuilt unless the program states the same [Options.Version]. State that
// comes from events is kept only for the same program, or as an [Upgrade] says. See docs/deploying.md.
//
// # Input
//
//   - A table's transactions are logged. One whose Commit has returned survives, so a program skips
//     as many as the epoch of its first [differential.Snapshot].
//   - An [eventtime.Reader] logs how far it read [Files] or a Kafka topic in each epoch, and the records of a channel.
//   - Any other source, such as an input that a worker's program feeds, must give the same records in the same
//     epochs in every run. What the checkpoint covers is dropped; [timely.Worker.Recovery] says what can be skipped.
//
// # Output
//
// A view shows what it did before the crash. [Write] gives each change to a [Sink] exactly once, such as a [FileSink] or
// a Kafka topic. Any other effect, as of Inspect, is repeated for the epochs that are replayed, and for all that is rebuilt.
//
// # Your own operators
//
// State that outlives an epoch goes in a [timely.Keyed], in [timely.NewTimers], in a trace of package arrange, or in a variable given to [timely.Keep].
//
// See docs/recovery.md for the guarantees and limits.
package durable
