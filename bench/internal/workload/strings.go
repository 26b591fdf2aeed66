package workload

import (
	"fmt"

	"github.com/gyre-dataflow/gyre/bench/internal/scramble"
	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/timely"
)

func init() {
	register(Workload{
		Name: "strings", Peer: "strings",
		About: "join and count 5M records with keys of 8 to 40 bytes; then 10 rounds of 100,000 changes",
		Size: func(scale float64) Size {
			return load(scaled(2_500_000, scale), scaled(5_000_000, scale)).then(10, scaled(50_000, scale))
		},
		input: uniformEdges, gyre: stringsGyre, plain: stringsPlain,
	})
}

// Edge i of the input is a record of relation i/2%2: its source numbers a key, and its destination is a value.
func relationOf(i int) int { return i / 2 % 2 }

// keyTable returns distinct keys that look random.
func keyTable(n int) []string {
	keys := make([]string, n)
	var key []byte
	for id := range uint64(n) {
		key = fmt.Appendf(key[:0], "%08x", uint32(id)*0x9e3779b1)
		for length := 8 + scramble.Mix(id)%33; uint64(len(key)) < length; {
			key = append(key, 'a'+byte(scramble.Mix(id<<8|uint64(len(key)))%26))
		}
		keys[id] = string(key)
	}
	return keys
}

// packCount adds a key's count to its FNV-1a hash.
func packCount(p pair[string, int64]) uint64 { return scramble.Text(p.Key) + uint64(p.Val) }

func stringsGyre(t *trial) (Checksums, error) {
	type row = pair[string, uint32]
	keys := keyTable(t.Vertices)
	return onWorkers(func(m *member) (*timely.Dataflow, error) {
		var relations [2]*differential.Input[row]
		d := driver{member: m}
		dataflow := m.Dataflow(func(s *timely.Scope) {
			left, right := differential.NewInput[row](s), differential.NewInput[row](s)
			matches := differential.Join(left.Collection(), right.Collection(), func(key string, _, _ uint32) string { return key })
			relations, d.probe = [...]*differential.Input[row]{left, right}, summed(differential.Count(matches), &m.sums, packCount)
		})
		d.update = func(first, end int, diff int64) {
			for i, workers := first, m.Peers(); i < end; i += workers {
				relations[relationOf(i)].Update(row{Key: keys[m.input[i].Src], Val: m.input[i].Dst}, diff)
			}
		}
		d.advance = func(t timely.Time) {
			relations[0].AdvanceTo(t)
			relations[1].AdvanceTo(t)
		}
		return dataflow, d.run()
	})(t)
}

func stringsPlain(t *trial) (Checksums, error) {
	keys := keyTable(t.Vertices)
	return recompute(func(_ int, rows []edge, sums *Checksums) {
		counts := map[string][2]int64{}
		for i, row := range rows {
			count := counts[keys[row.Src]]
			count[relationOf(t.Swaps()+i)]++
			counts[keys[row.Src]] = count
		}
		for key, count := range counts {
			if matches := count[0] * count[1]; matches > 0 {
				sums.add(packCount(differential.PairOf(key, matches)), 0, +1)
			}
		}
	})(t)
}
