package record

import "strings"

// Limits on a plain object, which are far above what a line of a span file needs.
const (
	maxPlainSize  = 16 << 10
	maxPlainDepth = 4
)

// PeekPlain is a fast path for an object as a program writes it on one line: it
// has no white space, no escapes, and no literals but whole numbers and true. If
// the next value is such an object, PeekPlain appends its members to row and
// returns its length, for [Decoder.Discard]. Otherwise the length is 0, and the
// value is left to [Decoder.Object], which gives the same members.
func (d *Decoder) PeekPlain(row []Cell) (_ []Cell, length int) {
	text := d.Peek(maxPlainSize)
	if !IsObject(text) {
		return row, 0
	}
	for at := 1; ; at++ {
		valueAt := plainKey(text, at)
		end := plainValue(text, valueAt, 1)
		if end == len(text) {
			return row, 0
		}
		row = append(row, Cell{})
		row[len(row)-1].SetJSON(text[at+1:valueAt-len(`":`)], text[valueAt:end], d.line)
		switch at = end; text[at] {
		case '}':
			return row, at + 1
		case ',':
		default:
			return row, 0
		}
	}
}

// Each function below returns the offset just past what starts at text[at:], or
// len(text) if that is not plain. Nothing within an object can end there.

func plainKey(text string, at int) int {
	if at = plainString(text, at); at < len(text) && text[at] == ':' {
		return at + 1
	}
	return len(text)
}

func plainString(text string, at int) int {
	if at == len(text) || text[at] != '"' {
		return len(text)
	}
	for at++; at < len(text) && text[at] >= ' ' && text[at] != '\\'; at++ {
		if text[at] == '"' {
			return at + 1
		}
	}
	return len(text)
}

func plainValue(text string, at, depth int) int {
	if at == len(text) {
		return at
	}
	switch c := text[at]; {
	case c == '0':
		return at + 1
	case '1' <= c && c <= '9':
		for at < len(text) && '0' <= text[at] && text[at] <= '9' {
			at++
		}
		return at
	case c == '{' && depth < maxPlainDepth:
		return plainItems(text, at, '}', depth+1)
	case c == '[' && depth < maxPlainDepth:
		return plainItems(text, at, ']', depth+1)
	case strings.HasPrefix(text[at:], "true"):
		return at + len("true")
	}
	return plainString(text, at)
}

// plainItems passes over an object or an array that is not empty.
func plainItems(text string, at int, closing byte, depth int) int {
	for {
		if at++; closing == '}' {
			at = plainKey(text, at)
		}
		switch at = plainValue(text, at, depth); {
		case at < len(text) && text[at] == closing:
			return at + 1
		case at == len(text) || text[at] != ',':
			return len(text)
		}
	}
}
