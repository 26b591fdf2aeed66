// Package scramble has the fixed pseudo-random functions from which the benchmarks make inputs and checksums.
// Anyone can reproduce each in a few lines.
package scramble

// Source is SplitMix64, the generator of Steele, Lea and Flood.
type Source struct{ state uint64 }

// New returns a source whose first state is seed.
func New(seed uint64) *Source { return &Source{seed} }

// Below draws a number from 0 to n-1.
func (s *Source) Below(n int) uint32 {
	s.state += 0x9e3779b97f4a7c15
	return uint32(Mix(s.state) % uint64(n))
}

// Shuffle moves a random choice of n items, in random order, to the front.
func Shuffle[T any](s *Source, items []T, n int) {
	for i := range n {
		j := i + int(s.Below(len(items)-i))
		items[i], items[j] = items[j], items[i]
	}
}

// Mix is SplitMix64's finaliser.
func Mix(z uint64) uint64 {
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

// Text is the FNV-1a hash.
func Text(text string) uint64 {
	hash := uint64(0xcbf29ce484222325)
	for i := range len(text) {
		hash = (hash ^ uint64(text[i])) * 0x100000001b3
	}
	return hash
}
