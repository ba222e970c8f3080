package bpe

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"fmt"
	"io"
)

// Read reads a rank file.
func Read(r io.Reader) (*Vocab, error) {
	v := new(Vocab)
	for i := range v.pairs {
		v.pairs[i] = noToken
	}
	lines := bufio.NewScanner(r)
	var token []byte
	for rank := uint32(0); lines.Scan(); rank++ {
		encoded, _, _ := bytes.Cut(lines.Bytes(), []byte(" "))
		var err error
		if token, err = base64.StdEncoding.AppendDecode(token[:0], encoded); err != nil {
			return nil, fmt.Errorf("line %d: %w", rank+1, err)
		}
		v.add(string(token), rank)
	}
	return v, lines.Err()
}
