package graphio

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"sync"
)

// An edgeList reads the rows of a table on as many goroutines as call it.
//
// A caller takes the next block of text, with a ticket, and parses it as if it had no bad row and no earlier block changed the
// history. Blocks are then committed in the order of their tickets, and one for which either assumption was wrong is parsed again in
// its turn. So the rows, the calls of BadRow and the error are those of one parser that reads the file from its start.
type edgeList struct {
	layout
	options  *Options
	preamble preamble

	// taking guards the file's lines, and the count of tickets.
	taking sync.Mutex
	lines  *lineReader
	issued int

	// turn guards the rest.
	turn      sync.Mutex
	advanced  sync.Cond
	committed int // tickets
	number    int // of the last line committed
	history   history
	err       error // that ended the reading
	spare     []*block
	edges     int
	loops     int // counted only if a comment states the size
}

// A block is some whole rows, and what parses them.
type block struct {
	edgeParser
	lines  *lineReader
	ticket int
	err    error // that came instead of rows
}

func newEdgeList(s *survey) *edgeList {
	s.lines.skipThrough(s.top)
	l := &edgeList{layout: s.layout, options: s.options, preamble: s.preamble, lines: s.lines, number: s.lines.Lines()}
	l.advanced.L = &l.turn
	return l
}

func (l *edgeList) appendRows(rows []Row, inBulk bool) ([]Row, error) {
	for start := len(rows); len(rows) == start; {
		b, err := l.take()
		if err != nil {
			return rows, err
		}
		b.names.reset(0)
		if inBulk {
			b.names.reset(len(b.lines.Buffered()))
		}
		assumed := b.history
		if b.err == nil {
			rows, err = b.appendRows(rows, b.lines)
		}
		rows = l.commit(b, rows, start, assumed, err != nil)
	}
	return rows, nil
}

// take fails once the reading has ended.
func (l *edgeList) take() (*block, error) {
	b, err := l.spareBlock()
	if err != nil {
		return nil, err
	}
	l.taking.Lock()
	defer l.taking.Unlock()
	b.ticket, l.issued = l.issued, l.issued+1
	b.err = l.lines.Block(b.lines.Scanner, l.sep.dialect(), func(text []byte) bool { return l.keys == nil && l.isRow(text) })
	return b, nil
}

func (l *edgeList) spareBlock() (b *block, _ error) {
	l.turn.Lock()
	defer l.turn.Unlock()
	switch last := len(l.spare) - 1; {
	case l.err != nil:
		return nil, l.err
	case last < 0:
		b = &block{edgeParser: newEdgeParser(&l.layout, l.options), lines: newLineReader(l.lines.file)}
	default:
		b, l.spare = l.spare[last], l.spare[:last]
	}
	b.history, b.lines.badRow = l.history, nil
	return b, nil
}

// commit waits for a block's turn, and returns the rows with those from start on replaced by the block's true ones.
func (l *edgeList) commit(b *block, rows []Row, start int, assumed history, failed bool) []Row {
	l.turn.Lock()
	defer l.turn.Unlock()
	for l.committed != b.ticket {
		l.advanced.Wait()
	}
	l.committed++
	l.advanced.Broadcast()
	l.spare = append(l.spare, b)
	switch {
	case l.err != nil:
		return rows[:start]
	case b.err != nil:
		l.end(b.err)
		return rows
	case failed || assumed != l.history:
		b.lines.Restart(l.number)
		b.history = l.history
		if l.options.BadRow != nil {
			b.lines.badRow = l.setAside
		}
		rows, l.err = b.appendRows(rows[:start], b.lines)
		l.number = b.lines.Lines()
	default:
		l.number += b.lines.Lines()
	}
	l.history = b.history
	l.count(rows[start:])
	return rows
}

// end takes the error that follows the last row.
func (l *edgeList) end(err error) {
	switch {
	case !errors.Is(err, io.EOF):
		l.err = l.lines.blameLine(l.number+1, err)
	case l.unproven != nil && l.history.firstNamed < 2:
		l.err = l.unproven
	case l.sized != nil && l.edges == l.size+1:
		l.err = l.sized
	default:
		l.err = cmp.Or(l.checkSize(), io.EOF)
	}
}

func (l *edgeList) setAside(err *Error, text []byte) error {
	l.edges++
	return l.options.BadRow(err, text)
}

func (l *edgeList) count(rows []Row) {
	l.edges += len(rows)
	if l.preamble.statedLine == 0 {
		return
	}
	for i := range rows {
		if e := &rows[i].Edge; e.Src.Number == e.Dst.Number && e.Src == e.Dst {
			l.loops++
		}
	}
}

// checkSize compares the file with the size that a comment states, unless its format was given. Bad rows count as edges. It allows
// for an edge that is counted once and listed both ways, and in a symmetric file for the reverse. A self loop may then stand for one edge or two.
func (l *edgeList) checkSize() error {
	stated := l.preamble.statedEdges
	isTwice := func(both, once int) bool { return both == 2*once || both == 2*once-l.loops }
	fits := l.edges == stated || isTwice(l.edges, stated) || l.symmetric && isTwice(stated, l.edges)
	if fits || l.preamble.statedLine == 0 || l.options.Format != AutoFormat {
		return nil
	}
	return l.lines.blameLine(l.preamble.statedLine, fmt.Errorf(
		"the comment counts %d edges, but the file has %d; fetch it again if it was cut short, or pass --format edges to read it as it is", stated, l.edges))
}
