package twin

import (
	"math/rand/v2"
	"strings"
)

// atoms are the parts that test input is made of, by kind. The first
// asciiKinds are ASCII.
var atoms = [][]string{
	{"a", "e", "s", "t", "l", "d", "the", "ing", "token", "z"},
	{"A", "S", "T", "L", "Z", "HTTP", "The"},
	{"'", "'s", "'S", "'t", "'re", "'rE", "'VE", "'m", "'ll", "'Ll", "'d", "'l", "'r"},
	{"0", "1", "9", "23", "456"},
	{" ", " ", " ", "  ", "\t", "\v", "\f"},
	{"\n", "\n", "\r", "\r\n", " \n"},
	{"/", "/", ".", "=", "-", "_", "(", `"`, "@", "[", "`", "{", ":",
		"\x00", "\x08", "\x0e", "\x1c", "\x7f", "<|endoftext|>"},
	{"é", "ſ", "'ſ", "É", "ǅ", "ʰ", "ß", "\u212a", "я", "Я", "при", "𐐀"},
	{"\u0301", "\u093e", "\u20dd", "\ufe0f", "क", "ก", "\u0e31"},
	{"中", "国", "的", "我们", "の", "です", "カ", "ー", "한", "국", "니다", "뷁", "𠀀", "龘"},
	{"\u00a0", "\u0085", "\u2028", "\u3000", "²", "٣", "Ⅷ", "。", "—", "’", "😀", "\u200d", "\ufffd", "─"},
	{"\xff", "\x80", "\xc3", "\xe4\xb8", "\xf0\x9f\x98", "\xed\xa0\x80", "\xc0\xaf"},
}

const asciiKinds = 7

// Text returns about size bytes that are hard to cut and to merge. Each text
// draws on a few kinds of character, so that rare neighbours meet often.
func Text(rng *rand.Rand, size int) string {
	kinds := len(atoms)
	if rng.IntN(2) == 0 {
		kinds = asciiKinds
	}
	var alphabet []string
	for range 1 + rng.IntN(8) {
		alphabet = append(alphabet, atoms[rng.IntN(kinds)]...)
	}
	var text strings.Builder
	for text.Len() < size {
		times := 1
		if rng.IntN(24) == 0 {
			times += rng.IntN(1 + size/3)
		}
		text.WriteString(strings.Repeat(alphabet[rng.IntN(len(alphabet))], times))
	}
	return text.String()
}

// Seeds are texts for a fuzzer to start from.
func Seeds() []string {
	rng := rand.New(rand.NewPCG(1, 1))
	seeds := []string{"", "it's 12345 o'Clock.\n/\n  \n  x", "中AAAA a中A \u0301A'ſ", "a\xffb\xe4\xb8"}
	for range 12 {
		seeds = append(seeds, Text(rng, 100))
	}
	return seeds
}
