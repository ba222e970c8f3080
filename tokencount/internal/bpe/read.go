package bpe

import (
	"errors"
	"io"
	"runtime"
	"slices"
)

// chunksInFlight is how far decoding may run ahead of filling the tables.
const chunksInFlight = 4

// Read reads a rank file: on each line a token in base64, a blank and its rank,
// which counts up from 0. Each single byte is taken to be a token.
func Read(r io.Reader) (*Vocab, error) {
	free, decoded := make(chan *chunk, chunksInFlight), make(chan *chunk, chunksInFlight)
	for range chunksInFlight {
		free <- new(chunk)
	}
	var err error
	go func() {
		defer close(decoded)
		err = decodeFile(r, free, decoded)
	}()

	v := new(Vocab)
	// Fresh memory that is read before it is written is faulted in twice.
	clear(v.short[:])
	clear(v.long.slots[:])
	for i := range v.pairs {
		v.pairs[i] = noToken
	}
	fits := true
	for c := range decoded {
		fits = fits && v.addChunk(c)
		free <- c
	}
	switch {
	case err != nil:
		return nil, err
	case !fits:
		return nil, errors.New("more tokens than the tables hold")
	}
	return v, nil
}

// addChunk enters a chunk's tokens, if there is room. Tokens come in order of
// rank, so the common ones get the places that are quickest to reach.
func (v *Vocab) addChunk(c *chunk) bool {
	const batchSize = 64
	rest, rank := view(c.bytes[:]), c.firstRank
	for lengths := range slices.Chunk(c.lengths, batchSize) {
		v.warm(rest, lengths)
		for _, n := range lengths {
			token, head := rest[:n], load64(rest)
			v.cuts.add(token, head)
			if n == 2 {
				v.pairs[uint16(head)] = rank
			}
			if !v.short.add(head, len(token), rank) && !v.long.add(token, head, rank) {
				return false
			}
			rest, rank = rest[n:], rank+1
		}
	}
	return true
}

// warm reads the places of the next tokens. Waiting for memory is most of the
// work of adding them, and the waits overlap in a loop that depends on none.
func (v *Vocab) warm(rest string, lengths []uint8) {
	var sink uint64
	for _, n := range lengths {
		if head := load64(rest); n <= maxShort {
			b, _ := v.short.locate(head, int(n))
			sink += b[0]
		} else {
			sink += uint64(v.long.slots[longHash(rest[:n], head)>>(64-slotBits)])
		}
		rest = rest[n:]
	}
	runtime.KeepAlive(sink)
}
