package bpe

import (
	"errors"
	"fmt"
	"io"
	"runtime"
)

const (
	readSize = 64 << 10
	// maxLine is more than the longest line, with the bytes read past its end.
	maxLine = 256
)

// Read reads a rank file: on each line a token in base64, a blank and its rank,
// which counts up from 0. Each single byte is taken to be a token.
func Read(r io.Reader) (*Vocab, error) {
	v := new(Vocab)
	// Fresh memory that is read before it is written is faulted in twice.
	clear(v.short[:])
	clear(v.long.slots[:])
	for i := range v.pairs {
		v.pairs[i] = noToken
	}
	d := lineDecoder{suffix: ' ' | '0'<<8 | '\n'<<16, digits: 1}
	var batch tokenBatch
	buf := make([]byte, readSize+maxLine)
	for size, atEnd := 0, false; !atEnd; {
		n, err := io.ReadFull(r, buf[size:readSize])
		size += n
		atEnd = errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
		if err != nil && !atEnd {
			return nil, err
		}
		stop := size - maxLine
		if atEnd {
			stop = size
			clear(buf[size:])
		}
		at := 0
		for at < stop {
			batch.tokens, batch.size = batch.tokens[:0], 0
			first := d.rank
			for at < stop && len(batch.tokens) < batchSize {
				n, length := d.next((*[maxLine]byte)(buf[at:]), (*[maxLine]byte)(batch.bytes[batch.size:]))
				if length == 0 {
					return nil, fmt.Errorf("line %d: want a token in base64 and the rank %d", d.rank+1, d.rank)
				}
				batch.keep(n)
				at += length
			}
			if !v.addAll(batch.tokens, first) {
				return nil, fmt.Errorf("line %d: more tokens than the tables hold", d.rank)
			}
		}
		size = copy(buf, buf[at:size])
	}
	return v, nil
}

const batchSize = 64

// A tokenBatch is consecutive tokens, decoded and not yet entered.
type tokenBatch struct {
	tokens []batchToken
	bytes  [batchSize*maxToken + maxLine]byte
	size   int
}

type batchToken struct {
	text string // in the batch's bytes
	head uint64
}

// keep adds the token of n bytes that was decoded after the others.
func (b *tokenBatch) keep(n int) {
	rest := view(b.bytes[b.size:])
	b.tokens, b.size = append(b.tokens, batchToken{rest[:n], load64(rest)}), b.size+n
}

// addAll enters tokens of consecutive ranks, if there is room.
func (v *Vocab) addAll(tokens []batchToken, rank uint32) bool {
	// Waiting for memory is most of the work. Reading each token's places
	// first, in a loop that depends on none of them, overlaps the waits.
	var sink uint64
	for _, t := range tokens {
		b, _ := v.short.locate(t.head, len(t.text))
		sink += b[0]
	}
	for _, t := range tokens {
		if len(t.text) > maxShort {
			sink += uint64(v.long.slots[longHash(t.text, t.head)>>(64-slotBits)])
		}
	}
	runtime.KeepAlive(sink)
	for i, t := range tokens {
		if !v.add(t.text, t.head, rank+uint32(i)) {
			return false
		}
	}
	return true
}

// add enters a token whose first eight bytes are in head, if there is room.
// Tokens come in order of rank, so the common ones are the quickest to find.
func (v *Vocab) add(token string, head uint64, rank uint32) bool {
	v.cuts.add(token, head)
	if len(token) == 2 {
		v.pairs[uint16(head)] = rank
	}
	return rank < noToken && (v.short.add(head, len(token), rank) || v.long.add(token, head, rank))
}
