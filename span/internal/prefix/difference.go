package prefix

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/loopbench/loopbench/internal/provider"
	"github.com/loopbench/loopbench/internal/rawjson"
)

// maxDepth is deeper than any provider nests its own keys. Each level scans its
// value again, so the limit also keeps the work linear.
const maxDepth = 8

// A place says how to compare the two values found there.
type place struct {
	field provider.Field
	depth int
	// open means that the old prompt ends here, so that more text or more
	// blocks are an append.
	open bool
}

// difference reports whether a provider would see two JSON values as different,
// and gives the path within them of the first difference, such as
// ".content[1].text". The path stops before any key that a user chose.
func difference(old, cur []byte, at place) (path string, differs bool) {
	if bytes.Equal(old, cur) {
		return "", false
	}
	if old[0] == '"' && cur[0] == '"' {
		return "", !sameString(old, cur, at.open)
	}
	if at.depth < maxDepth && (at.field == provider.NestedField || at.field == provider.ContentField) {
		switch {
		case old[0] == '{' && cur[0] == '{':
			return objectDifference(old, cur, at)
		case old[0] == '[' && cur[0] == '[':
			return arrayDifference(old, cur, at)
		case at.field == provider.ContentField:
			return "", !sameShorthand(old, cur, at.open)
		}
	}
	return "", !sameTokens(old, cur)
}

type member struct{ key, value []byte }

// members returns an object's members without its cache marker.
func members(object []byte) (list []member, ok bool) {
	_, err := rawjson.Members(object, 0, func(key []byte, at rawjson.Extent) {
		if provider.FieldOf(key) != provider.MarkerField {
			list = append(list, member{key, at.In(object)})
		}
	})
	return list, err == nil
}

func elements(array []byte) (list [][]byte, ok bool) {
	_, err := rawjson.Elements(array, 0, func(at rawjson.Extent) { list = append(list, at.In(array)) })
	return list, err == nil
}

func objectDifference(old, cur []byte, at place) (string, bool) {
	a, okA := members(old)
	b, okB := members(cur)
	if !okA || !okB {
		return "", true
	}
	i := 0
	for ; i < len(a) && i < len(b) && bytes.Equal(a[i].key, b[i].key); i++ {
		key := string(a[i].key)
		field := provider.FieldOf(a[i].key)
		open := at.open && (field == provider.ContentField || key == "text")
		if path, differs := difference(a[i].value, b[i].value, place{field, at.depth + 1, open}); differs {
			return step(a[i].key) + path, true
		}
	}
	a, b = a[i:], b[i:]
	switch {
	case len(a) > 0 && !hasKey(b, a[0].key):
		return step(a[0].key), true
	case len(b) > 0 && !hasKey(a, b[0].key):
		return step(b[0].key), true
	}
	return "", len(a)+len(b) > 0 // If any are left, the keys were reordered.
}

func hasKey(list []member, key []byte) bool {
	return slices.ContainsFunc(list, func(m member) bool { return bytes.Equal(m.key, key) })
}

// step returns the part of a path that leads to key, if key is safe to show.
func step(key []byte) string {
	if provider.FieldOf(key) == provider.UnknownField {
		return ""
	}
	return "." + string(key)
}

func index(i int) string { return "[" + strconv.Itoa(i) + "]" }

func arrayDifference(old, cur []byte, at place) (string, bool) {
	a, okA := elements(old)
	b, okB := elements(cur)
	if !okA || !okB {
		return "", true
	}
	n := min(len(a), len(b))
	for i := range n {
		open := at.open && i == len(a)-1 && i == len(b)-1
		if path, differs := difference(a[i], b[i], place{provider.NestedField, at.depth + 1, open}); differs {
			return index(i) + path, true
		}
	}
	if len(a) == len(b) || at.open && len(a) < len(b) {
		return "", false
	}
	return index(n), true
}

// sameShorthand compares a string with a list of blocks. Loops turn one into
// the other to have somewhere to put a cache marker.
func sameShorthand(old, cur []byte, open bool) bool {
	a, moreA, okA := firstText(old)
	b, moreB, okB := firstText(cur)
	return okA && okB && !moreA && (open || !moreB) && sameString(a, b, open && !moreB)
}

// firstText returns the string that content starts with, and whether other
// blocks follow it.
func firstText(content []byte) (text []byte, more, ok bool) {
	if content[0] == '"' {
		return content, false, true
	}
	blocks, ok := elements(content)
	if !ok || len(blocks) == 0 {
		return nil, false, false
	}
	text, ok = provider.PlainTextOf(blocks[0])
	return text, len(blocks) > 1, ok
}

// sameString compares two JSON strings by their text. If open, cur may go on
// after old has ended.
func sameString(old, cur []byte, open bool) bool {
	if bytes.Equal(old, cur) || open && bytes.HasPrefix(cur, old[:len(old)-1]) {
		return true
	}
	// Two spellings of one text first differ inside an escape.
	const longestEscape = len(`\u0000`)
	n := commonPrefix(old, cur)
	near := old[max(n-longestEscape, 0):min(n+1, len(old))]
	if !bytes.Contains(near, []byte{'\\'}) && (n == len(cur) || cur[n] != '\\') {
		return false
	}
	var a, b string
	if json.Unmarshal(old, &a) != nil || json.Unmarshal(cur, &b) != nil {
		return false
	}
	return a == b || open && strings.HasPrefix(b, a)
}

// sameTokens compares two JSON values ignoring white space and the spelling of
// strings. The order of keys counts, as it does for a model that is shown them.
func sameTokens(a, b []byte) bool {
	for {
		a, b = a[rawjson.SkipSpace(a, 0):], b[rawjson.SkipSpace(b, 0):]
		switch {
		case len(a) == 0 || len(b) == 0:
			return len(a) == len(b)
		case a[0] != b[0]:
			return false
		case a[0] != '"':
			a, b = a[1:], b[1:]
			continue
		}
		x, errA := rawjson.Skip(a, 0)
		y, errB := rawjson.Skip(b, 0)
		if errA != nil || errB != nil || !sameString(x.In(a), y.In(b), false) {
			return false
		}
		a, b = a[x.End:], b[y.End:]
	}
}

func commonPrefix(a, b []byte) (n int) {
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}
