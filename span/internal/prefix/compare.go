package prefix

import (
	"bytes"
	"cmp"

	"github.com/loopbench/loopbench/internal/provider"
)

// A Change is how a request differs from the one before it.
type Change struct {
	// Resent is the size of the tools, system prompt and messages that the
	// request before also had, or of the whole body if that is the same.
	Resent int
	// Identical means that the prompt is the same from start to end.
	Identical bool
	// Break is the path of the first change that is not an append, if any.
	Break string
}

// compare returns how cur differs from old.
func compare(old, cur *Prompt) Change {
	if bytes.Equal(old.body, cur.body) {
		return Change{Resent: len(cur.body), Identical: true}
	}
	c := Change{Identical: true}
	c.section(old.Tools, cur.Tools, provider.NestedField)
	c.section(old.System, cur.System, provider.ContentField)
	if cur.Continues != "" {
		c.Identical = false // the provider appends these messages to those it holds
	} else {
		c.messages(old, cur)
	}
	return c
}

// section compares a part of the prompt that messages follow, so that even an
// append to it is a break.
func (c *Change) section(old, cur provider.Section, field provider.Field) {
	n := min(len(old.Items), len(cur.Items))
	var had map[string]bool // made at the first change, to find what has only moved
	for i, item := range cur.Items {
		path, differs := "", true
		if i < n {
			path, differs = difference(old.Items[i], item, place{field: field})
		}
		if differs && had == nil {
			c.addBreak(cur, i, path)
			had = make(map[string]bool, len(old.Items))
			for _, item := range old.Items {
				had[string(item)] = true
			}
		}
		if !differs || had[string(item)] {
			c.Resent += len(item)
		}
	}
	if len(old.Items) > n {
		c.addBreak(old, n, "")
	}
}

func (c *Change) messages(old, cur *Prompt) {
	a, b := old.Messages.Items, cur.Messages.Items
	nested := place{field: provider.NestedField}
	same := 0
	for ; same < min(len(a), len(b)); same++ {
		if _, differs := difference(a[same], b[same], nested); differs {
			break
		}
		c.Resent += len(b[same])
	}
	c.Identical = c.Identical && same == len(a) && same == len(b)
	if same == len(a) || same == len(b) {
		return // One history is a prefix of the other, which is no break.
	}

	open := same == len(a)-1 && same == len(b)-1
	path, differs := difference(a[same], b[same], place{field: provider.NestedField, open: open})
	if !differs {
		c.Resent += commonPrefix(a[same], b[same])
		return
	}
	c.addBreak(cur.Messages, same, path)

	// Past a break, messages may have moved, as when the oldest are dropped.
	places := make(map[uint64]int, len(a)-same)
	for i := same; i < len(a); i++ {
		places[old.fingerprints[i]] = i
	}
	for j := same; j < len(b); j++ {
		i, ok := places[cur.fingerprints[j]]
		if ok {
			_, differs = difference(a[i], b[j], nested)
		}
		if ok && !differs {
			c.Resent += len(b[j])
		}
	}
}

// addBreak notes a change at path within item i of s. Only the first is kept.
func (c *Change) addBreak(s provider.Section, i int, path string) {
	if s.List {
		path = index(i) + path
	}
	c.Identical, c.Break = false, cmp.Or(c.Break, s.Key+path)
}
