package prefix

// findMoved keeps the blocks that old had in another place, and returns those of old that are gone.
func (c *comparison) findMoved(oldStart, oldEnd, curStart, curEnd int) (gone []int) {
	left := make(map[uint32]int, oldEnd-oldStart)
	for _, hash := range c.old.hashes[oldStart:oldEnd] {
		left[hash]++
	}
	for j := curStart; j < curEnd; j++ {
		if hash := c.cur.hashes[j]; left[hash] > 0 {
			left[hash]--
			c.keep(j)
		}
	}
	for i := oldStart; i < oldEnd; i++ {
		if hash := c.old.hashes[i]; left[hash] > 0 {
			left[hash]--
			gone = append(gone, i)
		}
	}
	return gone
}

// findEdited keeps what new blocks have from those that are gone: all of a block
// that differs only in its times, ids or order, and otherwise the chunks in common.
func (c *comparison) findEdited(gone []int, curStart, curEnd int) {
	// Each key has the count of the blocks or chunks that have it and are not yet matched.
	type key struct {
		trait int // or numTraits, for a chunk
		hash  uint16
	}
	left := map[key]int{}
	take := func(k key) bool {
		left[k]--
		return left[k] >= 0
	}
	for _, i := range gone {
		o := c.old.outline(i)
		left[key{plainWords, o.traits[plainWords]}]++
		left[key{allWords, o.traits[allWords]}]++
		for _, chunk := range o.chunks {
			left[key{numTraits, chunk}]++
		}
	}
	// No more blocks can have been edited than are gone, and the appended ones come last.
	for j, n := curStart, 0; j < curEnd && n < len(gone); j++ {
		if c.again[j] {
			continue
		}
		n++
		o, b := c.p.outline(j), &c.p.Blocks[j]
		if take(key{plainWords, o.traits[plainWords]}) || take(key{allWords, o.traits[allWords]}) {
			c.kept[j] = weight(b)
			continue
		}
		start, size := 0, 0
		for k, end := range o.cuts {
			if take(key{numTraits, o.chunks[k]}) {
				size += end - start
			}
			start = end
		}
		c.kept[j] = min(size, weight(b))
	}
}

// trimmed reports whether the first difference, between blocks i and j, is that old messages were dropped.
func (c *comparison) trimmed(i, j int) bool {
	if i < c.old.head || c.old.is(i, follows) {
		return false
	}
	old, cur := c.old.hashes[i:], c.cur.hashes[j:]
	const repeated = -1
	places := make(map[uint32]int, len(old))
	for k, hash := range old {
		if _, seen := places[hash]; seen {
			k = repeated
		}
		places[hash] = k
	}
	// The first block that is found again, and only once, has moved up by as many as were dropped.
	dropped := len(old) - len(cur)
	for k, hash := range cur {
		if place, ok := places[hash]; ok && place != repeated {
			dropped = place - k
			break
		}
	}
	// One message that goes from late in the history is a note that the loop took back.
	return dropped > 1 || dropped == 1 && i-c.old.head <= len(old)
}

// resent returns the size, as they were sent, of the tools, system prompt and messages that old also had.
func (c *comparison) resent() (size int) {
	for j := 0; j < len(c.p.Blocks); {
		b := &c.p.Blocks[j]
		sent, kept, whole := len(c.p.Section(b.Level).Items[b.Item]), 0, true
		for more := true; more; more = j < len(c.p.Blocks) && c.p.Blocks[j].Index > 0 {
			kept, whole = kept+c.kept[j], whole && c.again[j]
			j++
		}
		if whole {
			size += sent
		} else if c.Break == "" { // The last message grew.
			size += min(kept, sent)
		}
	}
	return size
}
