package bpe

// Count returns the number of tokens in consecutive pieces of text. The first
// begins at start, and ends holds where each ends.
func (v *Vocab) Count(text string, start int, ends []int) int {
	tokens := 0
	for _, end := range ends {
		tokens += v.countPiece(text, start, end)
		start = end
	}
	return tokens
}

func (v *Vocab) countPiece(text string, start, end int) int {
	switch n := end - start; {
	case n <= maxToken && v.rank(text, start, end) != noToken:
		return 1
	case n < Long:
		return v.mergeShort(text, start, end)
	}
	return v.Resume(new(Progress), text[start:end])
}
