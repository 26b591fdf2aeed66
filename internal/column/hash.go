package column

import "github.com/zeebo/xxh3"

// Mix folds a word into a hash, whose high bits are the best. It is the same in
// every process and release, because it decides which worker owns a key.
func Mix(hash, word uint64) uint64 {
	hash = (hash ^ word) * 0x9e37_79b9_7f4a_7c15
	return (hash ^ hash>>32) * 0xd6e8_feb8_6659_fd93
}

// AppendHashes appends the hash of each record. That is the hash of its words, unless those have only a prefix of its tail.
func (r *Records) AppendHashes(hashes []uint64) []uint64 {
	start := len(hashes)
	hashes = append(hashes, make([]uint64, r.Len())...)
	for w := range r.Words {
		MixEach(hashes[start:], &r.Words[w])
	}
	if r.prefixed {
		for i, hash := range hashes[start:] {
			hashes[start+i] = Mix(hash, xxh3.Hash(r.Tail(i)))
		}
	}
	return hashes
}

// MixEach folds each word into its hash.
func MixEach(hashes []uint64, words *Vector) {
	for i, hash := range hashes {
		hashes[i] = Mix(hash, words.At(i))
	}
}
