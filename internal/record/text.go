package record

import "github.com/zeebo/xxh3"

// KeyWord returns the word that stands for a string that is a key by itself, without encoding it.
func KeyWord(s string) uint64 {
	if s == "" {
		return 0
	}
	return xxh3.HashString(s)
}
