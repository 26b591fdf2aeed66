package graphfeed

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gyre-dataflow/gyre/internal/named"
	"github.com/gyre-dataflow/gyre/internal/record"
)

// A spool holds GRAPH's timed rows until they are due, at about 55 bytes each beside their names.
type spool struct {
	codec *record.Codec[named.Link]
	rows  []spooled
	// The links are in their ordered encodings. Each of the pages is full, and the next is being written.
	pages []string
	next  []byte
}

type spooled struct {
	time              int64
	page, start, size uint32
}

func (s *spool) len() int { return len(s.rows) }

func (s *spool) add(time int64, link *named.Link) {
	const pageSize = 1 << 20
	if s.codec == nil {
		s.codec, _ = record.For[named.Link](record.Value) // The dataflow stores links.
	}
	start := len(s.next)
	s.next = s.codec.AppendOrdered(s.next, link)
	s.rows = append(s.rows, spooled{time, uint32(len(s.pages)), uint32(start), uint32(len(s.next) - start)})
	if len(s.next) >= pageSize {
		s.pages, s.next = append(s.pages, string(s.next)), s.next[:0]
	}
}

// sort follows the last call of add. The order is total, since a position counts the rows that have been released.
func (s *spool) sort() {
	s.pages, s.next = append(s.pages, string(s.next)), nil
	slices.SortFunc(s.rows, func(a, b spooled) int {
		if a.time != b.time {
			return cmp.Compare(a.time, b.time)
		}
		return strings.Compare(s.codeOf(a), s.codeOf(b))
	})
}

func (s *spool) codeOf(row spooled) string { return s.pages[row.page][row.start:][:row.size] }

// timeOf and linkOf describe a row, by its place in the order.
func (s *spool) timeOf(i int64) int64 { return s.rows[i].time }

func (s *spool) linkOf(i int64) named.Link { return s.codec.DecodeOrdered(s.codeOf(s.rows[i])) }
