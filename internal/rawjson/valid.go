package rawjson

import (
	"bytes"
	"encoding/json"
	"strings"
)

// Valid is json.Valid, but quick on a document that is nearly all strings.
// It checks those itself, and leaves json.Valid the rest with its strings emptied.
func Valid(doc []byte) bool {
	rest := make([]byte, 0, 512)
	for {
		open := bytes.IndexByte(doc, '"') + 1
		if open == 0 {
			return json.Valid(append(rest, doc...))
		}
		size, ok := stringSize(doc[open:])
		if !ok {
			return false
		}
		rest, doc = append(append(rest, doc[:open]...), '"'), doc[open+size+len(`"`):]
	}
}

// stringSize returns how many bytes of s come before the quote that ends a
// string, and whether JSON allows them.
func stringSize(s []byte) (size int, ok bool) {
	for i := 0; i < len(s); i++ {
		switch c := s[i]; {
		case needsNoEscape[c]:
		case c == '"':
			return i, true
		case c != '\\' || i+1 == len(s):
			return 0, false
		case followsBackslash[s[i+1]]:
			i++
		case s[i+1] == 'u' && i+5 < len(s) && isHex[s[i+2]] && isHex[s[i+3]] && isHex[s[i+4]] && isHex[s[i+5]]:
			i += 5
		default:
			return 0, false
		}
	}
	return 0, false
}

var (
	needsNoEscape    = byteSet(func(c byte) bool { return c >= ' ' && c != '"' && c != '\\' })
	followsBackslash = byteSet(func(c byte) bool { return strings.IndexByte(`"\/bfnrt`, c) >= 0 })
	isHex            = byteSet(func(c byte) bool { return strings.IndexByte("0123456789abcdefABCDEF", c) >= 0 })
)

func byteSet(has func(byte) bool) (set [256]bool) {
	for c := range set {
		set[c] = has(byte(c))
	}
	return set
}
