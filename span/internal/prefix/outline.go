package prefix

import (
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/loopbench/loopbench/internal/provider"
	"github.com/loopbench/loopbench/internal/rawjson"
)

// An outline describes a block in hashes, well enough to say later where and how
// another block differs from it. They have 16 bits, since a collision can only make
// that answer less exact: whether two blocks differ is decided by longer hashes.
type outline struct {
	// shape has a line with the path of each leaf, which is a value that has none of the
	// provider's keys within it. A key that the user chose is written as unknownKey.
	shape  string
	traits traits
	leaves []uint16
	chunks []uint16 // none if the block is short
	cuts   []int    // where each chunk ends; a digest does not keep them
}

const (
	unknownKey = ".?"
	// maxDepth is deeper than any provider nests its own keys. Each level scans its
	// value again, so the limit also keeps the work linear.
	maxDepth = 8
	// minChunked is the size in bytes of the shortest block that is cut into chunks.
	minChunked = 512
)

func newOutline(block []byte) *outline {
	o := &outline{}
	var shape strings.Builder
	shape.Grow(64)
	var walk func(value, path []byte, field provider.Field, depth int, seed uint64)
	walk = func(value, path []byte, field provider.Field, depth int, seed uint64) {
		before, n := len(o.leaves), 0
		switch {
		case depth == maxDepth || field != provider.NestedField && field != provider.ContentField || len(value) == 0:
		case value[0] == '{':
			_, _ = rawjson.Members(value, 0, func(key []byte, at rawjson.Extent) {
				if field := provider.FieldOf(key); field == provider.UnknownField {
					walk(at.In(value), append(path, unknownKey...), field, depth+1, xxh3.Hash(key))
				} else {
					walk(at.In(value), append(append(path, '.'), key...), field, depth+1, 0)
				}
			})
		case value[0] == '[':
			_, _ = rawjson.Elements(value, 0, func(at rawjson.Extent) {
				walk(at.In(value), append(path, index(n)...), provider.NestedField, depth+1, 0)
				n++
			})
		}
		if len(o.leaves) == before { // It is opaque, empty or not JSON.
			o.leaves = append(o.leaves, short(fold(seed, xxh3.Hash(value))))
			shape.Write(path)
			shape.WriteByte('\n')
		}
	}
	walk(block, make([]byte, 0, 64), provider.NestedField, 0, 0)
	o.shape = shape.String()

	if o.traits, o.cuts = readWords(block); len(block) < minChunked {
		o.cuts = nil
	}
	start := 0
	for _, end := range o.cuts {
		o.chunks, start = append(o.chunks, short(xxh3.Hash(block[start:end]))), end
	}
	return o
}

func index(i int) string { return "[" + strconv.Itoa(i) + "]" }
