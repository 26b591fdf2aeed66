package textsink

import (
	"io"
	"iter"
)

// Print writes a line for each row, in order. Up to some goroutines format the rows meanwhile, so appendLine must be safe for concurrent use.
func Print[R any](out io.Writer, rows iter.Seq[R], goroutines int, appendLine func([]byte, *R) []byte) (err error) {
	const batchRows = 2048
	type batch struct {
		rows []R
		text []byte
		done chan struct{}
	}
	format := func(b *batch) {
		b.text = b.text[:0]
		for i := range b.rows {
			b.text = appendLine(b.text, &b.rows[i])
		}
		b.rows = b.rows[:0]
	}
	write := func(b *batch) {
		if b.done != nil {
			<-b.done
		}
		if err == nil && len(b.text) > 0 {
			_, err = out.Write(b.text)
		}
	}
	// The batches are used in turn. Each is written just before it is filled again.
	ring, next := make([]batch, goroutines), 0
	for row := range rows {
		b := &ring[next]
		b.rows = append(b.rows, row)
		if len(b.rows) < batchRows {
			continue
		}
		done := make(chan struct{})
		b.done, next = done, (next+1)%len(ring)
		go func() {
			defer close(done)
			format(b)
		}()
		write(&ring[next])
		ring[next].text, ring[next].done = ring[next].text[:0], nil
		if err != nil {
			break
		}
	}
	format(&ring[next])
	for i := range ring {
		write(&ring[(next+1+i)%len(ring)])
	}
	return err
}
