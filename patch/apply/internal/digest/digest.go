// Package digest makes short stand-ins for values, which hold within one process. Its seeds are
// random, so that no input can be made to collide, and no Secret can be guessed from a digest.
package digest

import "hash/maphash"

// Digest stands for a value. The zero Digest stands for none.
type Digest uint64

var seed = maphash.MakeSeed()

// Of returns the digest of a comparable value.
func Of[T comparable](value T) Digest { return Digest(maphash.Comparable(seed, value)) }

// OfTexts returns the digest of a sequence of JSON texts or paths.
func OfTexts(texts ...[]byte) Digest {
	var h maphash.Hash
	h.SetSeed(seed)
	for _, text := range texts {
		_, _ = h.Write(text) // writing to a Hash cannot fail
		_ = h.WriteByte(0)   // no JSON holds this byte
	}
	return Digest(h.Sum64())
}
