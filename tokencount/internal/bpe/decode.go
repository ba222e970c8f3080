package bpe

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

const (
	readSize = 64 << 10
	// maxLine is more than the longest line, with the bytes read past its end.
	maxLine = 256
)

// A chunk is tokens of consecutive ranks, end to end.
type chunk struct {
	firstRank uint32
	lengths   []uint8
	bytes     [readSize + maxLine]byte
}

// decodeFile decodes a rank file into chunks that it takes from free.
func decodeFile(r io.Reader, free <-chan *chunk, decoded chan<- *chunk) error {
	d := lineDecoder{suffix: ' ' | '0'<<8 | '\n'<<16, digits: 1}
	buf := make([]byte, readSize+maxLine)
	for size, atEnd := 0, false; !atEnd; {
		n, err := io.ReadFull(r, buf[size:readSize])
		size += n
		atEnd = errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
		if err != nil && !atEnd {
			return err
		}
		// A line that may be incomplete waits for the next read.
		stop := size - maxLine
		if atEnd {
			stop = size
			clear(buf[size:])
		}
		c := <-free
		used, err := d.fill(c, buf, stop)
		if err != nil {
			return err
		}
		decoded <- c
		size = copy(buf, buf[used:size])
	}
	return nil
}

// A lineDecoder decodes the lines of a rank file. Tokens are a few bytes long,
// so encoding/base64 would spend most of its time starting and stopping.
type lineDecoder struct {
	rank   uint32 // of the next line
	suffix uint64 // how that line must end: a blank, the rank in decimal, a newline
	digits uint
}

// sextets holds the value of each base64 digit. Anything else is all ones.
var sextets = func() (table [256]uint32) {
	for b := range table {
		table[b] = ^uint32(0)
	}
	for value, b := range "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/" {
		table[b] = uint32(value)
	}
	return table
}()

// fill decodes the lines of buf that start before stop, and returns their length.
func (d *lineDecoder) fill(c *chunk, buf []byte, stop int) (used int, err error) {
	c.firstRank, c.lengths = d.rank, c.lengths[:0]
	for size := 0; used < stop; {
		n, length := d.next((*[maxLine]byte)(buf[used:]), (*[maxLine]byte)(c.bytes[size:]))
		if length == 0 {
			return 0, fmt.Errorf("line %d: want a token in base64 and the rank %d", d.rank+1, d.rank)
		}
		c.lengths, size, used = append(c.lengths, uint8(n)), size+n, used+length
	}
	return used, nil
}

// next decodes the line at the head of text into the first n bytes of token,
// and returns the line's length, or 0 if it is malformed.
func (d *lineDecoder) next(text, token *[maxLine]byte) (n, length int) {
	at := 0
	for ; n <= maxToken; at, n = at+4, n+3 {
		group := sextets[text[at]]<<18 | sextets[text[at+1]]<<12 | sextets[text[at+2]]<<6 | sextets[text[at+3]]
		if group>>24 != 0 {
			break
		}
		binary.BigEndian.PutUint32(token[n:], group<<8)
	}
	// What follows is a blank, or a last group of one or two bytes.
	a, b, c := sextets[text[at]], sextets[text[at+1]], sextets[text[at+2]]
	binary.BigEndian.PutUint32(token[n:], a<<26|b<<20|c&63<<14)
	if text[at+3] == '=' && (a|b)>>6 == 0 && (c>>6 == 0 || text[at+2] == '=') {
		at, n = at+4, n+2-int(c>>31)
	}
	suffixLength := d.digits + 2
	if n == 0 || n > maxToken || d.rank == noToken || (binary.LittleEndian.Uint64(text[at:])^d.suffix)<<(64-8*suffixLength) != 0 {
		return 0, 0
	}
	d.countUp()
	return n, at + int(suffixLength)
}

// countUp adds one to the rank, and to its digits in suffix.
func (d *lineDecoder) countUp() {
	d.rank++
	for shift := 8 * d.digits; shift > 0; shift -= 8 {
		if byte(d.suffix>>shift) != '9' {
			d.suffix += 1 << shift
			return
		}
		d.suffix -= 9 << shift
	}
	d.suffix = d.suffix>>8<<16 | '1'<<8 | ' '
	d.digits++
}
