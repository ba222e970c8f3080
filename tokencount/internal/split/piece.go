package split

import "strings"

// pieceEnd returns the end of the piece that starts at offset start. It is the
// general path: one piece at a time, in any script.
func (s *Scanner) pieceEnd(start int) int {
	first, second := s.peek(start)
	if first&number != 0 {
		return s.numberEnd(second)
	}
	var end int
	if s.pattern == O200k {
		end = s.casedWordEnd(start, first, second)
	} else {
		end = s.wordEnd(start, first, second)
	}
	if end > start {
		return end
	}
	if first&symbol != 0 {
		return s.symbolsEnd(second)
	}
	if s.text[start] == ' ' {
		if c, third := s.peek(second); c&symbol != 0 {
			return s.symbolsEnd(third)
		}
	}
	return s.spaceEnd(start, second)
}

// numberEnd matches the rest of \p{N}{1,3}.
func (s *Scanner) numberEnd(i int) int {
	for range 2 {
		c, next := s.peek(i)
		if c&number == 0 {
			break
		}
		i = next
	}
	return i
}

// casedWordEnd matches o200k's two forms of a word, or returns start:
//
//	[^\r\n\p{L}\p{N}]? upper* lower+ contraction?
//	[^\r\n\p{L}\p{N}]? upper+ lower* contraction?
func (s *Scanner) casedWordEnd(start int, first class, second int) int {
	if first&newline != 0 {
		return start
	}
	body := start
	if first&(upper|lower) == 0 {
		body = second
	}
	end, afterCaseless := s.run(body, upper, lower)
	switch c, next := s.peek(end); {
	case c&lower != 0:
		end, _ = s.run(next, lower, 0)
	case afterCaseless > body:
		// The first form backs up to a character that is in both sets.
		end = afterCaseless
	case end == body:
		return start
	}
	return contractionEnd(s.text, end)
}

// wordEnd matches cl100k's contraction or [^\r\n\p{L}\p{N}]?\p{L}+, or returns start.
func (s *Scanner) wordEnd(start int, first class, second int) int {
	if end := contractionEnd(s.text, start); end > start || first&newline != 0 {
		return end
	}
	end, _ := s.run(second, letter, 0)
	if end == second && first&letter == 0 {
		return start
	}
	return end
}

// contractionEnd matches (?i:'s|'t|'re|'ve|'m|'ll|'d)? at offset i.
func contractionEnd(text string, i int) int {
	if i+1 >= len(text) || text[i] != '\'' {
		return i
	}
	const (
		toLower = 'a' - 'A'
		longS   = "ſ" // the one character outside ASCII that folds to these letters
	)
	var second byte
	if i+2 < len(text) {
		second = text[i+2] | toLower
	}
	switch first := text[i+1] | toLower; {
	case first == 's', first == 't', first == 'm', first == 'd':
		return i + 2
	case (first == 'r' || first == 'v') && second == 'e',
		first == 'l' && second == 'l',
		strings.HasPrefix(text[i+1:], longS):
		return i + 3
	}
	return i
}

// symbolsEnd matches the rest of [^\s\p{L}\p{N}]+[\r\n]*, which in o200k may
// have slashes among the line ends.
func (s *Scanner) symbolsEnd(i int) int {
	tail := newline
	if s.pattern == O200k {
		tail = trailer
	}
	i, _ = s.run(i, symbol, 0)
	i, _ = s.run(i, tail, 0)
	return i
}

// spaceEnd matches \s*[\r\n]|\s+(?!\S)|\s, before which cl100k tries \s+$.
func (s *Scanner) spaceEnd(start, second int) int {
	end, afterNewline := s.run(start, space, newline)
	atEnd := end == len(s.text)
	switch {
	case atEnd && s.pattern == Cl100k:
		return end
	case afterNewline > start:
		return afterNewline
	case atEnd || end == second:
		return end
	}
	// The last space is left for what follows.
	end--
	for s.text[end]&0xC0 == 0x80 {
		end--
	}
	return end
}
