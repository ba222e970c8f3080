// Package bpe counts the tokens that byte-pair encoding makes of a piece of
// text: starting from single bytes, the adjacent pair that forms the token of
// lowest rank is joined, leftmost first, until no pair forms a token.
//
// The fast paths rest on two facts. Merging the bytes of any token gives that
// token, which a test checks for each vocabulary. And a row of tokens is the
// encoding of its bytes exactly when each two neighbours are the encoding of
// theirs, since the first merge across a boundary would also happen in that
// pair alone.
package bpe

import (
	"math/bits"
	"unsafe"
)

const (
	rankBits = 18
	// noToken is the rank of bytes that are not a token. It is above every real rank.
	noToken = 1<<rankBits - 1
	// maxToken is the length in bytes of the longest token.
	maxToken = 128
	// maxPacked is the length of the longest token that is its own key.
	maxPacked = 7

	bucketBits = 16
	slotBits   = 18
	filterBits = 20
)

// A Vocab is a set of ranked tokens. It is never written after [Read].
type Vocab struct {
	pairs   [1 << 16]uint32 // the rank of each two bytes
	buckets [1 << bucketBits]bucket
	// slots is an open-addressed table of the tokens that are in no bucket,
	// and filter is a one-bit Bloom filter in front of it.
	slots  [1 << slotBits]slot
	filter [1 << filterBits / 64]uint64
	cuts   cutFilter
	blob   []byte // the bytes of the tokens in slots
}

// A bucket holds up to four short tokens, each as tag|rank. The hash of a short
// token loses nothing, and the bucket's index and the tag hold all of it
// between them, so equal tags mean equal bytes.
type bucket [4]uint64

const (
	occupied = 1 << rankBits // in every tag, so that none matches an empty place
	spilled  = occupied << 1 // in a bucket's last place: more tokens are in slots
)

// A slot holds, from the top: a fingerprint, the token's offset in the blob,
// its length and its rank.
type slot uint64

const (
	lengthShift      = rankBits
	offsetShift      = lengthShift + 8
	fingerprintShift = offsetShift + 22
	maxBlob          = 1 << (fingerprintShift - offsetShift)
)

// Odd constants with well-mixed bits.
const (
	mixA = 0x9E3779B97F4A7C15
	mixB = 0xC2B2AE3D27D4EB4F
)

// load64 returns the first eight bytes of s, the first lowest.
func load64(s string) uint64 {
	_ = s[7]
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
		uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
}

// loadUpTo64 is load64 for a string of any length.
func loadUpTo64(s string) (word uint64) {
	if len(s) >= 8 {
		return load64(s)
	}
	for i := len(s) - 1; i >= 0; i-- {
		word = word<<8 | uint64(s[i])
	}
	return word
}

// packedHash hashes the low n ≤ maxPacked bytes of word. With a one bit above
// them they fill at most 57 bits, which an odd factor permutes.
func packedHash(word uint64, n int) uint64 {
	const factor = mixA << 7 % (1 << 64)
	return (word&lowBytes[n&7] + lowBytes[n&7] + 1) * factor
}

var lowBytes = [8]uint64{0, 1<<8 - 1, 1<<16 - 1, 1<<24 - 1, 1<<32 - 1, 1<<40 - 1, 1<<48 - 1, 1<<56 - 1}

// find returns the rank that goes with hash, or noToken, without a branch.
func (b *bucket) find(hash uint64) uint64 {
	tag := hash<<bucketBits | occupied
	return min(min(b[0]^tag, b[1]^tag), min(b[2]^tag, b[3]&^spilled^tag), noToken)
}

// unsure is not zero if slots must be asked about n bytes for which find gave rank.
func (b *bucket) unsure(rank uint64, n int) uint64 {
	return (rank+1)&(b[3]>>1)&occupied | uint64(n)&^maxPacked
}

func (v *Vocab) bucket(hash uint64) *bucket { return &v.buckets[hash>>(64-bucketBits)] }

// view returns b as a string without copying it. No caller keeps the string, or
// changes b while it is in use.
func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// slotHash hashes a token's length and its first and last eight bytes.
func slotHash(token string) uint64 {
	head, tail := loadUpTo64(token), uint64(0)
	if len(token) > 8 {
		tail = load64(token[len(token)-8:])
	}
	hi, lo := bits.Mul64(head^mixA, tail^mixB+uint64(len(token)))
	return (hi ^ lo) * mixA
}

func (v *Vocab) slotRank(token string) uint32 {
	hash := slotHash(token)
	if bit := hash >> (64 - filterBits); v.filter[bit/64]>>(bit%64)&1 == 0 {
		return noToken
	}
	for i := hash >> (64 - slotBits); ; i++ {
		s := v.slots[i%(1<<slotBits)]
		if s == 0 {
			return noToken
		}
		if uint16(s>>fingerprintShift) == uint16(hash>>24) {
			at := int(s >> offsetShift % maxBlob)
			if string(v.blob[at:at+int(uint8(s>>lengthShift))]) == token {
				return uint32(s & noToken)
			}
		}
	}
}

// rank returns the rank of text[start:end], or noToken.
func (v *Vocab) rank(text string, start, end int) uint32 {
	if end-start <= maxPacked {
		hash := packedHash(loadUpTo64(text[start:]), end-start)
		b := v.bucket(hash)
		if rank := b.find(hash); b.unsure(rank, 0) == 0 {
			return uint32(rank)
		}
	}
	return v.slotRank(text[start:end])
}

// pairRank returns the rank of text[at:at+2], or noToken.
func (v *Vocab) pairRank(text string, at int) uint32 {
	return v.pairs[uint16(text[at])|uint16(text[at+1])<<8]
}

// add enters the token padded[:n]. Tokens come in order of rank, so the common ones get the
// places that are quickest to reach.
func (v *Vocab) add(padded string, n int, rank uint32) {
	token := padded[:n]
	v.cuts.add(token)
	if len(token) == 2 {
		v.pairs[uint16(token[0])|uint16(token[1])<<8] = rank
	}
	if len(token) <= maxPacked {
		hash := packedHash(load64(padded), n)
		b := v.bucket(hash)
		for i := range b {
			if b[i] == 0 {
				b[i] = hash<<bucketBits | occupied | uint64(rank)
				return
			}
		}
		b[3] |= spilled
	}
	hash := slotHash(token)
	bit := hash >> (64 - filterBits)
	v.filter[bit/64] |= 1 << (bit % 64)
	i := hash >> (64 - slotBits)
	for v.slots[i] != 0 {
		i = (i + 1) % (1 << slotBits)
	}
	v.slots[i] = slot(hash>>24)<<fingerprintShift | slot(len(v.blob))<<offsetShift |
		slot(len(token))<<lengthShift | slot(rank)
	v.blob = append(v.blob, token...)
}
