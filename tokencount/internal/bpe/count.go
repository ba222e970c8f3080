package bpe

// batchSize is the most pieces that are sifted at once. Their indexes fit a byte.
const batchSize = 256

// Count returns the number of tokens in consecutive pieces of text, which is
// valid UTF-8. The first begins at start, and ends holds where each ends.
func (v *Vocab) Count(text string, start int, ends []int) int {
	tokens := 0
	for len(ends) > 0 {
		batch := ends[:min(len(ends), batchSize)]
		var others [batchSize]uint8
		n := v.sift(text, start, batch, &others)
		tokens += len(batch) - n
		for _, i := range others[:n] {
			from := start
			if i > 0 {
				from = batch[i-1]
			}
			tokens += v.countPiece(text, from, batch[i])
		}
		start, ends = batch[len(batch)-1], ends[len(batch):]
	}
	return tokens
}

// sift lists the pieces that it cannot show to be one short token, and returns
// their number. Most pieces are one, but which is hard to predict, so it does
// not branch on that.
func (v *Vocab) sift(text string, start int, ends []int, others *[batchSize]uint8) (n int) {
	for i, end := range ends {
		others[uint8(n)] = uint8(i)
		if start+8 > len(text) {
			n++
			start = end
			continue
		}
		size := end - start
		rank, _ := v.packedRank(packedHash(load64(text[start:start+8]), size))
		n += int((uint64(rank)+1)>>rankBits | uint64(maxPacked-size)>>63)
		start = end
	}
	return n
}

func (v *Vocab) countPiece(text string, start, end int) int {
	if end-start <= maxToken && v.rank(text, start, end) != noToken {
		return 1
	}
	if text[end-1] >= 0x80 {
		return v.countByCuts(text, start, end)
	}
	return v.merge(text, start, end)
}

func (v *Vocab) merge(text string, start, end int) int {
	if end-start < Long {
		return v.mergeShort(text, start, end)
	}
	return v.Resume(new(Progress), text[start:end])
}
