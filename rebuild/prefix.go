package rebuild

import "unsafe"

// block is how many strings are compared at once.
const block = 64

// sharedPrefix returns how many strings at the start of old and parts are
// equal. It replaces those in old by their equals, so that next time they
// compare by address.
func sharedPrefix(old, parts []string) int {
	n := min(len(old), len(parts))
	for from := 0; from < n; from += block {
		a, b := old[from:min(from+block, n)], parts[from:min(from+block, n)]
		if headers(a) == headers(b) {
			continue
		}
		for i := range a {
			if a[i] != b[i] {
				return from + i
			}
			a[i] = b[i]
		}
	}
	return n
}

// headers returns the addresses and lengths of the strings in s, as bytes.
//
// Equal headers mean equal strings: a string never changes, and its memory is
// not reused while a slice holds it. The result aliases s, so it must be used
// only in a comparison, before s is next written.
func headers(s []string) string {
	return unsafe.String((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*int(unsafe.Sizeof("")))
}
