// Package checkpoint makes a run durable. It saves the states that operators declare in package state, logs their journals, and
// finds out at the start of a run what the folder has that still holds for the program.
//
// # Starting
//
// The first worker takes the folder's lock, and tells the others where the run starts. Once the dataflow is built, it compares the
// program with the one that wrote the folder. Tables and sinks are matched by name, and outlive any program. State that derives from
// tables is loaded only if the program states the same version, and is otherwise rebuilt. State that comes from events is loaded if the
// program is the same, and otherwise the run is refused unless it says what to do. If anything has changed, the first worker writes
// a new revision of the folder. Only then does any worker load its state, so none ever sees that of another program.
//
// # Taking a checkpoint
//
// The first worker gives four orders, and waits for every answer:
//
//  1. Halt. Each worker holds its sources before the first epoch that none of them has begun, and answers with that epoch.
//  2. Drain. The greatest answer is the checkpoint's epoch. Sources may go up to it, until the dataflow is quiescent there.
//  3. Take. No message is in flight, even in loops. Each worker takes references to its state, answers, and starts to write.
//  4. Resume. The sources go on.
//
// When every worker has written its part, the first publishes the manifest. The log and the sinks hold capabilities until their
// writes are done, so a quiescent dataflow has logged and committed every epoch before the checkpoint's.
package checkpoint
