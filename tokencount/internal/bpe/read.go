package bpe

import (
	"errors"
	"fmt"
	"io"
)

const (
	readSize = 64 << 10
	// maxLine is more than the longest line, with the bytes read past its end.
	maxLine = 256
	// maxTokens leaves the table of slots some room, whatever the tokens.
	maxTokens = 220_000
	// blobSize is enough for o200k_base.
	blobSize = 1 << 20
)

// Read reads a rank file: on each line a token in base64, a blank and its rank,
// which counts up from 0.
func Read(r io.Reader) (*Vocab, error) {
	v := &Vocab{blob: make([]byte, 0, blobSize)}
	for i := range v.pairs {
		v.pairs[i] = noToken
	}
	d := lineDecoder{suffix: ' ' | '0'<<8 | '\n'<<16, digits: 1}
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
			rank := d.rank
			padded, n, length := d.next((*[maxLine]byte)(buf[at:]))
			if length == 0 || rank == maxTokens || len(v.blob)+maxToken > maxBlob {
				return nil, fmt.Errorf("line %d: want a token in base64 and the rank %d", rank+1, rank)
			}
			v.add(padded, n, rank)
			at += length
		}
		size = copy(buf, buf[at:size])
	}
	return v, nil
}
