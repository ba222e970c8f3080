package prefix

import (
	"bytes"
	"math/bits"

	"github.com/loopbench/loopbench/internal/promptcache"
	"github.com/loopbench/loopbench/internal/rawjson"
)

// fold adds h to a hash of a sequence.
func fold(sum, h uint64) uint64 { return (bits.RotateLeft64(sum, 23) ^ h + 1) * 0x9e3779b97f4a7c15 }

// short returns the best bits of a hash.
func short(h uint64) uint16 { return uint16(h >> 48) }

// traits are hashes of a text's words, each of which ignores some edits. Comparing
// those of two texts tells what kind of edit lies between them.
type traits [numTraits]uint16

const (
	timeWords  = iota // dates and times, in order
	idWords           // random names, in order
	plainWords        // all others, in order
	keyWords          // the keys of JSON objects, also within strings, in order
	allWords          // in any order
	numTraits
)

// changeTo returns the kind of edit that leads from t to u, or "" if it is not plain.
func (t traits) changeTo(u traits) promptcache.Change {
	switch {
	case t == u:
	case t[allWords] == u[allWords] && t[keyWords] != u[keyWords]:
		return promptcache.KeyOrder
	case t[allWords] == u[allWords]:
		return promptcache.ItemOrder
	case t[plainWords] != u[plainWords]:
	case t[timeWords] != u[timeWords]:
		return promptcache.Timestamp
	case t[idWords] != u[idWords]:
		return promptcache.ID
	}
	return ""
}

// The classes of a byte. Any that has one is part of a word.
const (
	digit = 1 << iota
	hexLetter
	otherLetter
)

var classes = func() (table [256]uint8) {
	for c := range table {
		switch lower := c | 0x20; {
		case '0' <= c && c <= '9':
			table[c] = digit
		case 'a' <= lower && lower <= 'f':
			table[c] = hexLetter
		case 'g' <= lower && lower <= 'z', c == '_', c >= 0x80:
			table[c] = otherLetter
		}
	}
	return table
}()

// maxWord cuts a run of letters with no spaces, such as encoded data, into words.
const maxWord = 256

// nextWord finds the first word in JSON from text[at:] on. It returns its place,
// its hash and the classes of its bytes, which are 0 if there is no word.
func nextWord(text []byte, at int) (start, end int, hash uint64, class uint8) {
	for ; at < len(text) && classes[text[at]] == 0; at++ {
		if text[at] == '\\' {
			at++ // The letter of an escape starts no word.
		}
	}
	start = min(at, len(text))
	end = start
	for _, c := range text[start:min(start+maxWord, len(text))] {
		if classes[c] == 0 {
			break
		}
		hash, class = hash*33+uint64(c), class|classes[c]
		end++
	}
	hash *= 0x9e3779b97f4a7c15
	return start, end, hash ^ hash>>29, class
}

// A long text is cut into chunks where its words say, and not at fixed offsets, so
// that an edit changes only the chunks that it touches.
const (
	minChunk, maxChunk = 64, 1024 // bytes
	wordsPerChunk      = 32       // on average
)

// readWords returns the traits of some JSON, and the offsets at which its chunks end.
func readWords(text []byte) (t traits, cuts []int) {
	var sums [numTraits]uint64
	var previous uint64 // the hash of word
	var word []byte     // the one before
	kind, cut := plainWords, 0
	for at := 0; ; {
		start, end, hash, class := nextWord(text, at)
		if class == 0 {
			break
		}
		n := 0
		if text[start] <= 'Z' || kind == timeWords { // This is quicker than asking, and most words fail it.
			n = timeSize(text[start:], end-start, kind == timeWords || string(word) == "at")
		}
		switch {
		case kind == idWords && start == at+1 && text[at] == '-':
		case n > 0:
			kind, end = timeWords, start+n
			for _, c := range text[start:end] {
				hash = fold(hash, uint64(c))
			}
		case isID(end-start, class):
			kind = idWords
		default:
			kind = plainWords
		}
		sums[kind] = fold(sums[kind], hash)
		sums[allWords] += fold(0, hash)
		if isKey(text[end:]) {
			sums[keyWords] = fold(sums[keyWords], hash)
		}
		if size := end - cut; size >= maxChunk || size >= minChunk && short(fold(previous, hash))%wordsPerChunk == 0 {
			cuts, cut = append(cuts, end), end
		}
		at, word, previous = end, text[start:end], hash
	}
	for i, sum := range sums {
		t[i] = short(sum)
	}
	if cut < len(text) {
		cuts = append(cuts, len(text))
	}
	return t, cuts
}

// isKey reports whether a word is the key of an object, given what follows it.
func isKey(after []byte) bool {
	return len(after) > 2 && (string(after[:2]) == `":` || string(after[:3]) == `\":`)
}

// isID reports whether a word of the given size and classes looks random.
func isID(size int, class uint8) bool {
	return class&digit != 0 && size >= 8 || class == digit|hexLetter && size >= 6
}

// A vocabulary is a sample of the words of a text, without their digits: each slot
// has the greatest hash that fell to it. Texts agree in about the share of slots
// that they share words.
type vocabulary [32]uint16

// maxSampled is how many bytes of a text go into its vocabulary.
const maxSampled = 8 << 10

// vocabularyOf returns the vocabulary of a block's content.
func vocabularyOf(block []byte) (v vocabulary) {
	if bytes.HasPrefix(block, []byte("{")) {
		if content := rawjson.Member(block, "content"); content != nil {
			block = content
		}
	}
	var hash uint64
	for _, c := range block[:min(len(block), maxSampled)] {
		if classes[c] > digit {
			hash = fold(hash, uint64(c))
		} else if classes[c] == 0 && hash != 0 {
			slot := &v[short(fold(hash, 0))%uint16(len(v))]
			*slot, hash = max(*slot, short(hash)), 0
		}
	}
	return v
}

// like reports whether two texts could come from one template.
func (v *vocabulary) like(w *vocabulary) bool {
	same, inV, inW := 0, 0, 0
	for i := range v {
		inV, inW = inV+int(min(v[i], 1)), inW+int(min(w[i], 1))
		if v[i] != 0 && v[i] == w[i] {
			same++
		}
	}
	return 5*same >= 3*min(inV, inW)
}
