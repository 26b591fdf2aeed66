package timely

import (
	"encoding/binary"
	"fmt"
	"reflect"

	"github.com/gyre-dataflow/gyre/internal/record"
	"github.com/gyre-dataflow/gyre/internal/wire"
	"github.com/gyre-dataflow/gyre/progress"
)

// This file has the codecs of what passes between processes.

// plainCodec is for the engine's own small payloads.
func plainCodec[P any]() codec[P] {
	copier, err := record.NewCopier(reflect.TypeFor[P]())
	if err != nil {
		panic(err)
	}
	return codec[P]{
		append: func(dst []byte, payload P) []byte { return copier.Append(dst, record.RowsOf([]P{payload})) },
		read: func(r *wire.Reader) (payload P) {
			one := record.Read[P](copier, r)
			r.Require(len(one) == 1)
			if len(one) == 1 {
				payload = one[0]
			}
			return payload
		},
	}
}

func appendTime(dst []byte, t Time) []byte {
	dst = wire.AppendInt(dst, t.Coordinates())
	for _, coordinate := range t[:t.Coordinates()] {
		dst = binary.AppendUvarint(dst, coordinate)
	}
	return dst
}

func readTime(r *wire.Reader) (t Time) {
	for c := range r.Below(len(t) + 1) {
		t[c] = r.Uint()
	}
	return t
}

func (d *Dataflow) appendReport(dst []byte, rep *report) []byte {
	defer rep.release()
	dst = wire.AppendInt(dst, rep.sender)
	for _, c := range rep.changes {
		dst = binary.AppendVarint(appendTime(wire.AppendInt(dst, int(c.Location)), c.Time), c.Diff)
	}
	return dst
}

func (d *Dataflow) readReport(r *wire.Reader) *report {
	rep := &d.reports.decoded
	rep.sender = r.Below(d.worker.Peers())
	for rep.changes = rep.changes[:0]; r.Len() > 0; {
		rep.changes = append(rep.changes, change{Location: progress.Location(r.Below(len(d.points))), Time: readTime(r), Diff: r.Int()})
	}
	return rep
}

// messageCodec fails the build if the inlet's records cannot leave the process.
func (in *inlet) messageCodec() codec[*message] {
	records, err := record.NewCopier(in.record)
	if err != nil {
		in.point.operator.Fail(fmt.Errorf("records cannot pass between processes: %w", err))
	}
	return codec[*message]{
		append: func(dst []byte, m *message) []byte {
			defer in.recycle(m)
			dst = wire.AppendInt(dst, len(m.stamp))
			for _, t := range m.stamp {
				dst = appendTime(dst, t)
			}
			return records.Append(dst, m.data.Rows())
		},
		read: func(r *wire.Reader) *message {
			m := in.blankMessage()
			for range r.Count(1) {
				m.stamp = append(m.stamp, readTime(r))
			}
			m.data.Resize(in.allocator, records.ReadCount(r))
			records.Read(m.data.Rows(), r)
			return m
		},
	}
}
