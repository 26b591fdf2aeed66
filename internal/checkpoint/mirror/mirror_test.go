package mirror_test

import (
	"encoding/binary"
	"iter"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gyre-dataflow/gyre/arrange"
	"github.com/gyre-dataflow/gyre/internal/checkpoint/mirror"
	"github.com/gyre-dataflow/gyre/internal/checkpoint/state"
	"github.com/gyre-dataflow/gyre/internal/column"
	"github.com/gyre-dataflow/gyre/internal/partition"
)

var keyShape = column.Shape{Words: 1}

func keyOf(n uint64) string { return string(binary.BigEndian.AppendUint64(nil, n)) }

// operator is one worker's share of a state whose keys are codes.
type operator struct {
	node   state.Node
	rows   map[string][]mirror.Row
	mirror *mirror.Mirror
}

func (o *operator) Node() *state.Node                         { return &o.node }
func (*operator) Fail(err error)                              { panic(err) }
func (o *operator) Len() int                                  { return len(o.rows) }
func (o *operator) Keys() iter.Seq[string]                    { return maps.Keys(o.rows) }
func (*operator) EncodeKey(dst *column.Records, key string)   { dst.AddCode(column.Code(key)) }
func (*operator) DecodeKey(src *column.Records, i int) string { return string(src.AppendCode(nil, i)) }

func (o *operator) Save(key string, w *mirror.Writer) {
	for _, row := range o.rows[key] {
		w.Add(row)
	}
}

func (o *operator) Load(key string, rows []mirror.Row) error {
	o.rows[key] = slices.Clone(rows)
	return nil
}

func (o *operator) set(key string, rows []mirror.Row) {
	o.mirror.Touch(key)
	o.rows[key] = rows
	if len(rows) == 0 {
		delete(o.rows, key)
	}
}

func load(t *testing.T, worker, peers int, stored []state.Stored) *operator {
	t.Helper()
	o := &operator{rows: map[string][]mirror.Row{}}
	o.node.Registry = &state.Registry{Worker: worker, Peers: peers, Bins: partition.Among(peers).BinsOf(worker)}
	o.mirror = mirror.New(o, "", nil, keyShape, o)
	if err := o.node.Own[0].Load(stored); err != nil {
		t.Fatal(err)
	}
	return o
}

// checkpoint returns the blobs of an operator, and how many updates are in those that its last checkpoint lacked.
func (o *operator) checkpoint(t *testing.T, last []state.Stored) (stored []state.Stored, written int) {
	t.Helper()
	for _, blob := range o.node.Own[0].Save() {
		if i := slices.IndexFunc(last, func(s state.Stored) bool { return s.ID == blob.ID }); i >= 0 {
			stored = append(stored, last[i])
			continue
		}
		var blocks [][]byte
		for block := range blob.Blocks {
			blocks = append(blocks, slices.Clone(block))
		}
		read := func(use func([]byte) error) (err error) {
			for i := 0; i < len(blocks) && err == nil; i++ {
				err = use(blocks[i])
			}
			return err
		}
		if err := arrange.ReadPages(read, func(page *arrange.Page) { written += page.Len() }); err != nil {
			t.Fatal(err)
		}
		stored = append(stored, state.Stored{ID: blob.ID, Bins: &o.node.Bins, Read: read})
	}
	return stored, written
}

// randomRows returns them in order.
func randomRows(rng *rand.Rand) (rows []mirror.Row) {
	for i := range 12 {
		if rng.IntN(6) == 0 {
			rows = append(rows, mirror.Row{Tag: mirror.Tag(i / 6), At: int64(i%6/2 - 1), Data: "ab"[:i%2], Count: []int64{-1, 1, 2}[rng.IntN(3)]})
		}
	}
	return rows
}

func TestEveryCheckpointLoadsOnAnyNumberOfWorkers(t *testing.T) {
	const keys = 6000
	rng, o := rand.New(rand.NewPCG(1, 0)), load(t, 0, 1, nil)
	var stored []state.Stored
	for round, changes := range []int{0, 3 * keys, 10, 0, 2500, 100, 100, 100, 100, keys, 1, 1000, 1000, 1000} {
		for range changes {
			o.set(keyOf(rng.Uint64N(keys)), randomRows(rng))
		}
		stored, _ = o.checkpoint(t, stored)
		got, peers := map[string][]mirror.Row{}, 1+round%3
		for worker := range peers {
			for key, rows := range load(t, worker, peers, stored).rows {
				if partition.Among(peers).Owner(column.Code(key).Hash(keyShape)) != worker {
					t.Fatalf("round %d: %q is on worker %d of %d", round, key, worker, peers)
				}
				got[key] = rows
			}
		}
		if !maps.EqualFunc(got, o.rows, slices.Equal) {
			t.Fatalf("round %d: %d workers loaded other rows than were saved", round, peers)
		}
	}
}

func TestOnlyTheRowsThatChangedAreWritten(t *testing.T) {
	o := load(t, 0, 1, nil)
	var rows []mirror.Row
	for at := range int64(1000) {
		rows = append(rows, mirror.Row{At: at, Count: 1})
	}
	for key := range uint64(10) {
		o.set(keyOf(key), rows[:999])
	}
	stored, _ := o.checkpoint(t, nil)
	o.set(keyOf(3), rows[1:])
	if _, written := o.checkpoint(t, stored); written != 2 {
		t.Errorf("%d updates were written, want a retraction and an insertion", written)
	}
}
