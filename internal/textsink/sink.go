// Package textsink writes lines of text to where a user says: a file, a stream or a Kafka topic. In a durable run a file and a topic get
// each line once, and a stream gets those since the last checkpoint again.
package textsink

import (
	"bufio"
	"context"
	"errors"
	"io"
	"iter"
	"slices"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/durable"
	"github.com/gyre-dataflow/gyre/internal/userfile"
	"github.com/gyre-dataflow/gyre/internal/wire"
)

// Sink is a [durable.Sink] that prints changes to some targets. It takes provisional changes, but can take them back only from a file.
type Sink[T any] struct {
	Streams userfile.Streams
	Targets []Target
	// Print writes whole lines for the changes, given a writer for each target. They must be the same whenever a change is given again.
	Print func(out []io.Writer, changes iter.Seq[differential.Update[T]]) error
	// Committed, unless nil, is called when the targets have all that has been printed.
	Committed func()
	// Continued, unless nil, returns the receipts of a job that this one continues, or nil if there is none.
	Continued func() ([]Receipt, error)

	logs     []log
	buffers  []*bufio.Writer
	receipts []Receipt
}

// Target is a path or a topic's address, or is empty if this run writes nothing there.
type Target struct {
	Path string
	// Heading comes before the first line, unless the target is a topic.
	Heading []byte
}

// Receipt is how far a target has been written.
type Receipt struct {
	// Headed says that it has its heading.
	Headed bool
	// Mark is that of a disk.Appender for a file. For a topic it is the number of lines as a varint, and then the receipt of the Kafka sink.
	Mark []byte
}

// A log is an open target.
type log interface {
	io.Writer
	// commit makes what has been written visible, and in a durable run makes it last. It returns the mark that follows one.
	commit(ctx context.Context, mark []byte) ([]byte, error)
	// finish follows the last commit of a run that succeeds, and close ends any run.
	finish() error
	close()
}

// Open implements [durable.Sink].
func (s *Sink[T]) Open(ctx context.Context, from durable.Resume) (durable.Holding, error) {
	if err := s.recall(&from); err != nil {
		return durable.Holding{}, err
	}
	s.logs, s.buffers = nil, nil
	for i, t := range s.Targets {
		l, err := s.open(ctx, t.Path, from, s.receipts[i].Mark)
		if err != nil {
			return durable.Holding{}, errors.Join(err, s.Close())
		}
		s.logs, s.buffers = append(s.logs, l), append(s.buffers, bufio.NewWriterSize(l, userfile.WriteSize))
	}
	return durable.Holding{Next: from.Epoch, Final: true, Provisional: true}, nil
}

// recall sets the receipts. A job that continues another is never fresh.
func (s *Sink[T]) recall(from *durable.Resume) error {
	s.receipts = make([]Receipt, len(s.Targets))
	if len(from.Receipt) > 0 {
		r := wire.NewReader(from.Receipt)
		for i := range s.receipts {
			s.receipts[i] = Receipt{Headed: true, Mark: r.Bytes()}
		}
		return r.Finish()
	}
	if s.Continued == nil {
		return nil
	}
	earlier, err := s.Continued()
	from.Fresh = from.Fresh && earlier == nil
	copy(s.receipts, earlier)
	return err
}

func (s *Sink[T]) open(ctx context.Context, path string, from durable.Resume, mark []byte) (log, error) {
	switch {
	case path == "":
		return absentLog{io.Discard}, nil
	case userfile.IsTopic(path):
		return openTopicLog(ctx, path, from, mark)
	case from.Durable && s.Streams.IsPlainFile(path):
		return openFileLog(path, mark, from.Fresh)
	}
	out, err := s.Streams.Truncate(ctx, path)
	return streamLog{out}, err
}

// Commit implements [durable.Sink].
func (s *Sink[T]) Commit(ctx context.Context, changes []differential.Update[T], next uint64) ([]byte, error) {
	return s.CommitEach(ctx, slices.Values(changes), next)
}

// CommitEach implements [durable.Streaming].
func (s *Sink[T]) CommitEach(ctx context.Context, changes iter.Seq[differential.Update[T]], _ uint64) (receipt []byte, err error) {
	var out []io.Writer
	for i, t := range s.Targets {
		if !s.receipts[i].Headed && !userfile.IsTopic(t.Path) {
			_, _ = s.buffers[i].Write(t.Heading) // The buffer keeps its error for the flush.
		}
		s.receipts[i].Headed, out = true, append(out, s.buffers[i])
	}
	final := true
	err = s.Print(out, func(yield func(differential.Update[T]) bool) {
		for u := range changes {
			final = false
			if !yield(u) {
				return
			}
		}
	})
	for i := 0; i < len(s.logs) && err == nil; i++ {
		err = s.commit(ctx, i, final)
		receipt = wire.AppendBytes(receipt, s.receipts[i].Mark)
	}
	if err == nil && s.Committed != nil {
		s.Committed()
	}
	return receipt, err
}

func (s *Sink[T]) commit(ctx context.Context, i int, final bool) (err error) {
	if err := s.buffers[i].Flush(); err != nil {
		return err
	}
	s.receipts[i].Mark, err = s.logs[i].commit(ctx, s.receipts[i].Mark)
	if err != nil || !final {
		return err
	}
	return s.logs[i].finish()
}

// Close implements [durable.Sink].
func (s *Sink[T]) Close() error {
	for _, l := range s.logs {
		l.close()
	}
	return nil
}
