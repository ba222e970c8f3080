// Package snapshot tells whether a Go value is still what it was, as far as
// its JSON can show.
//
// A [Snapshot] answers in two ways. The quick one knows nothing of types: it
// lists every block of memory that the value reached, with the bytes that were
// there. If the value's own bytes are the same then so are its pointers, so it
// reaches the same blocks, and if those are [Snapshot.Intact] nothing changed.
//
// The thorough one is for a value that moved or was built again. A [Recorder]
// walks it by a plan compiled for its type, and writes down its content with
// no addresses in it. Equal content means equal JSON.
//
// Both may call an unchanged value changed, which costs one encoding. Neither
// ever calls a changed value unchanged.
package snapshot

import (
	"encoding/binary"
	"math/bits"
)

// A Snapshot is what a value held when it was recorded. It keeps alive all that
// the value pointed to, so that no address in it can come to mean something else.
type Snapshot struct {
	blocks []block
	// data has three parts: the saved bytes of the blocks that hold pointers or
	// padding; from contentAt, those of the flat blocks; and then the shape.
	data      []byte
	tables    *table // a list, one for each map
	strings   []string
	contentAt int
	hash      uint64
}

// A block is a stretch of memory that a value reached. One of size zero only
// keeps its object alive.
type block struct {
	at   address
	size uint32
	// Bit i is set if word i was zero and was therefore not saved. SDK types are
	// mostly unset options, and whole copies would outweigh their JSON.
	zeros uint32
}

const (
	wordSize       = 8
	maxSparseBytes = 32 * wordSize // one word for each bit of block.zeros
	minZeroWords   = 8             // with fewer, comparing all bytes at once is worth the memory
)

// Hash is the same for snapshots of equal content, within one process.
func (s *Snapshot) Hash() uint64 { return s.hash }

// Intact reports whether all that the value pointed to is as it was. The
// value's own bytes are for the caller to compare, with [Identical].
func (s *Snapshot) Intact() bool {
	return len(s.blocks) == 0 && s.tables == nil || s.intact()
}

func (s *Snapshot) intact() bool {
	saved := s.data
	for _, b := range s.blocks {
		live := b.at.bytes(int(b.size))
		if b.zeros == 0 {
			if string(live) != string(saved[:len(live)]) {
				return false
			}
			saved = saved[len(live):]
			continue
		}
		var diff uint64
		for m := b.zeros; m != 0; m &= m - 1 {
			diff |= word(live, bits.TrailingZeros32(m))
		}
		for m := ^b.zeros & uint32(uint64(1)<<(b.size/wordSize)-1); m != 0; m &= m - 1 {
			diff |= word(live, bits.TrailingZeros32(m)) ^ word(saved, 0)
			saved = saved[wordSize:]
		}
		if diff != 0 {
			return false
		}
	}
	for t := s.tables; t != nil; t = t.next {
		if !t.intact() {
			return false
		}
	}
	return true
}

func word(b []byte, i int) uint64 {
	return binary.NativeEndian.Uint64(b[i*wordSize : (i+1)*wordSize])
}

// appendBlocks adds the size bytes at an address to blocks, and what must be
// saved of them to image.
func appendBlocks(blocks []block, image []byte, at address, size int) ([]block, []byte) {
	if size < minZeroWords*wordSize || size%wordSize != 0 {
		return append(blocks, block{at: at, size: uint32(size)}), append(image, at.bytes(size)...)
	}
	for offset := 0; offset < size; offset += maxSparseBytes {
		b := block{at: at.plus(offset), size: uint32(min(size-offset, maxSparseBytes))}
		live, start := b.at.bytes(int(b.size)), len(image)
		for i := range len(live) / wordSize {
			if w := word(live, i); w == 0 {
				b.zeros |= 1 << i
			} else {
				image = binary.NativeEndian.AppendUint64(image, w)
			}
		}
		if bits.OnesCount32(b.zeros) < minZeroWords {
			b.zeros, image = 0, append(image[:start], live...)
		}
		blocks = append(blocks, b)
	}
	return blocks, image
}
