package prefix

import (
	"slices"
	"strings"

	"github.com/loopbench/loopbench/internal/promptcache"
)

// A Change is how a request differs from the one before it.
type Change struct {
	// Resent is the size of the tools, system prompt and messages that the
	// request before also had, or of the whole body if that is the same.
	Resent int
	// Identical means that the prompt and its settings are the same from start to end.
	Identical bool
	// Break is the path of the first change that is not an append, if any.
	Break string

	cause promptcache.Cause // of what Break loses
	kind  promptcache.Change
	// atEnd says that Break lies in what the request before had after the model's last reply.
	atEnd bool
	// images says that the prompt gained its first image or lost its last, for a cache that minds.
	images bool

	cache cacheState
}

// A comparison is the work on one Change.
type comparison struct {
	Change
	old, cur *digest
	p        *Prompt // of cur

	// kept has the weight of the part of each block that was sent before, and again
	// says whether that is all of it.
	kept  []int
	again []bool
	// intact is the number of blocks before the break.
	intact int
}

// compare returns how p, whose digest is cur, differs from old.
func compare(old, cur *digest, p *Prompt) Change {
	n := len(p.Blocks)
	c := comparison{old: old, cur: cur, p: p, kept: make([]int, n), again: make([]bool, n), intact: n}
	if old.model != cur.model { // The settings of two models need not correspond.
		c.addBreak(0, "model", promptcache.SettingChanged, "")
	}
	for level := range promptcache.MessagesLevel + 1 {
		if old.model == cur.model {
			c.settings(level)
		}
		// With a stored history, the provider appends these messages to those that it holds.
		if level != promptcache.MessagesLevel || cur.continues == 0 {
			c.level(level)
		}
	}
	c.Identical = c.Break == "" && cur.continues == 0 &&
		old.key == cur.key && old.tools == cur.tools && slices.Equal(old.hashes, cur.hashes)
	if c.Resent = c.resent(); old.body == cur.body {
		c.Identical, c.Resent = true, p.bodySize
	}
	c.cache = c.cacheState()
	return c.Change
}

// addBreak notes a change before which the given number of blocks are intact. Only the first is kept.
func (c *comparison) addBreak(intact int, path string, cause promptcache.Cause, kind promptcache.Change) {
	if c.Break == "" {
		c.intact, c.Break, c.cause, c.kind = intact, path, cause, kind
	}
}

// settings compares those that invalidate the prompt from a level on.
func (c *comparison) settings(level promptcache.Level) {
	for i, s := range c.p.Rules.Settings {
		switch old, cur := c.old.settings[i], c.cur.settings[i]; {
		case s.From != level || old.hash == cur.hash:
		case s.Path == promptcache.Images:
			c.images = true // An append can do this, so it is no break.
		default:
			c.addBreak(c.cur.start(level), s.Path, promptcache.SettingChanged, old.traits.changeTo(cur.traits))
		}
	}
}

func (c *comparison) keep(j int) { c.kept[j], c.again[j] = weight(&c.p.Blocks[j]), true }

// level compares the blocks of one level. Throughout, i is an index in old, and j one in cur.
func (c *comparison) level(level promptcache.Level) {
	i, oldEnd := c.old.start(level), c.old.ends[level]
	j, curEnd := c.cur.start(level), c.cur.ends[level]
	for ; i < oldEnd && j < curEnd && c.old.hashes[i] == c.cur.hashes[j]; i, j = i+1, j+1 {
		c.keep(j)
	}
	// Messages follow the other levels, so even an append to those is a break.
	messages := level == promptcache.MessagesLevel
	switch {
	case i == oldEnd && j == curEnd:
		return
	case messages && (i == oldEnd || j == curEnd):
		return // One history is a prefix of the other.
	case messages && i == oldEnd-1 && j == curEnd-1 && c.old.last.extendedBy(c.p.Blocks[j].JSON):
		c.kept[j] = min(c.old.last.size, weight(&c.p.Blocks[j]))
		return
	}

	atEnd, carriedEnd := messages && i >= c.old.head, curEnd
	for k := i; k < oldEnd; k++ {
		atEnd = atEnd && !c.old.is(k, replied)
	}
	if atEnd {
		// What a loop takes off the end and adds again after the reply, such as a
		// reminder, is new each time: no order of the history could have cached it.
		for carriedEnd = j; carriedEnd < curEnd && !c.cur.is(carriedEnd, replied); {
			carriedEnd++
		}
	}
	gone := c.findMoved(i, oldEnd, j, curEnd)
	c.findEdited(gone, j, carriedEnd)
	clear(c.kept[carriedEnd:curEnd])
	if c.Break != "" {
		return
	}

	path, cause, kind := c.path(level, i, j), promptcache.PrefixChanged, promptcache.Change("")
	switch {
	case i == oldEnd || j == curEnd:
	case len(gone) == 0 && c.again[j]:
		kind = promptcache.ItemOrder
	case messages && c.trimmed(i, j):
		cause = promptcache.Trimmed
	case strings.HasSuffix(path, "id") && !c.again[j]:
		kind = promptcache.ID
	default:
		kind = c.old.outline(i).traits.changeTo(c.cur.outline(j).traits)
	}
	c.addBreak(j, path, cause, kind)
	c.atEnd = atEnd
}
