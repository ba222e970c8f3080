package bpe

import (
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/pkoukk/tiktoken-go-loader/assets"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loopbench/loopbench/tokencount/internal/twin"
)

var vocabs sync.Map // by name

func eachVocab(t *testing.T, test func(*testing.T, *Vocab, *twin.Encoding)) {
	for _, plain := range twin.Encodings {
		if _, ok := vocabs.Load(plain.Name); !ok {
			file, err := assets.Assets.Open(plain.Name + ".tiktoken")
			require.NoError(t, err)
			v, err := Read(file)
			require.NoError(t, err)
			vocabs.Store(plain.Name, v)
		}
		v, _ := vocabs.Load(plain.Name)
		t.Run(plain.Name, func(t *testing.T) { test(t, v.(*Vocab), plain) })
	}
}

func count(v *Vocab, text string, ends ...int) int {
	var t Tally
	t.Begin(v, text)
	t.Add(0, ends)
	return t.Total()
}

func TestEveryTokenIsFoundAndReachedByMerging(t *testing.T) {
	eachVocab(t, func(t *testing.T, v *Vocab, plain *twin.Encoding) {
		m := merger{make([]uint64, 2*maxToken), make([]uint8, maxToken), make([]uint8, maxToken)}
		for token, rank := range plain.Ranks() {
			if got := v.rank(token, 0, len(token)); got != uint32(rank) {
				t.Fatalf("%q has rank %d, want %d", token, got, rank)
			}
			if m.merge(v, token); int(m.starting[0]) != len(token) {
				t.Fatalf("merging %q does not give that token", token)
			}
		}
	})
}

func TestCountMatchesTwin(t *testing.T) {
	eachVocab(t, func(t *testing.T, v *Vocab, plain *twin.Encoding) {
		rng := rand.New(rand.NewPCG(1, 2))
		for range 300 {
			// Any cuts will do here, so long as they are between characters.
			text := string([]rune(twin.Text(rng, rng.IntN(200))))
			var ends []int
			want, start, spacing := 0, 0, 1+rng.IntN(40)
			for at := range text + "." {
				if at > start && (at == len(text) || rng.IntN(spacing) == 0) {
					want += len(plain.Merge(text[start:at]))
					ends, start = append(ends, at), at
				}
			}
			require.Equal(t, want, count(v, text, ends...), "%q cut at %v", text, ends)
		}
	})
}

func TestNoTokenIsCut(t *testing.T) {
	eachVocab(t, func(t *testing.T, v *Vocab, plain *twin.Encoding) {
		for token := range plain.Ranks() {
			// These bytes stand in for what the token leaves out of a character.
			text := "\xe4\xb8" + token + "\xb8\xad"
			for at := 1; at < len(token); at++ {
				if startsWide(token[at]) && continues(token[at-1]) && v.cuts.mayJoin(loadUpTo64(text[at-1:])) == 0 {
					t.Fatalf("%q would be cut at %d", token, at)
				}
			}
		}
	})
}

// These pieces share their first eight bytes, and so a place among the repeats.
func TestRepeatsAreToldApart(t *testing.T) {
	eachVocab(t, func(t *testing.T, v *Vocab, plain *twin.Encoding) {
		rng := rand.New(rand.NewPCG(5, 6))
		text, want := "", 0
		var ends []int
		for range 500 {
			piece := "qzxjkvwq" + []string{"", "tion", "qxzj", "zz", "ing"}[rng.IntN(5)]
			text, want = text+piece, want+len(plain.Merge(piece))
			ends = append(ends, len(text))
		}
		assert.Equal(t, want, count(v, text, ends...))
	})
}

// mergeWhole counts a piece in one window, which TestCountMatchesTwin covers.
func mergeWhole(v *Vocab, piece string) (tokens int) {
	m := merger{make([]uint64, 2*len(piece)), make([]uint8, len(piece)), make([]uint8, len(piece))}
	m.merge(v, piece)
	for at := 0; at < len(piece); at += int(m.starting[at]) {
		tokens++
	}
	return tokens
}

func TestWindowsMatchOneMerge(t *testing.T) {
	eachVocab(t, func(t *testing.T, v *Vocab, _ *twin.Encoding) {
		rng := rand.New(rand.NewPCG(3, 4))
		for range 40 {
			piece := string([]rune(twin.Text(rng, 1+rng.IntN(5*window))))
			require.Equal(t, mergeWhole(v, piece), count(v, piece, len(piece)), "%q", piece)

			var p Progress
			for end := 1; end <= len(piece); end = max(1, end+rng.IntN(1500)-300) {
				require.Equal(t, mergeWhole(v, piece[:end]), v.Resume(&p, piece[:end]), "%q", piece[:end])
			}
		}
	})
}

func TestResumeReadsABoundedTail(t *testing.T) {
	eachVocab(t, func(t *testing.T, v *Vocab, _ *twin.Encoding) {
		for _, unit := range []string{"a", " ", "=", "\n", "中", "ab", " \n"} {
			piece := strings.Repeat(unit, 20*window)
			var p Progress
			for end := 1; end < len(piece); end += 211 {
				v.Resume(&p, piece[:end])
				assert.Less(t, end-p.at, window, "%q", unit)
			}
		}
	})
}

// In this vocabulary each pair of neighbours outranks the pair before it, so
// the last byte of a piece decides how the first is merged.
func TestChangeReachesBackThroughTheMargin(t *testing.T) {
	var tokens []string
	chain := make([]byte, 200)
	for i := range chain {
		chain[i] = byte(i + 1)
	}
	for i := len(chain) - 2; i >= 0; i-- {
		tokens = append(tokens, string(chain[i:i+2]))
	}
	v, err := Read(strings.NewReader(rankFile(tokens...)))
	require.NoError(t, err)
	piece := strings.Repeat("\x00", window-101) + string(chain) + strings.Repeat("\x00", 2*window)
	var p Progress
	assert.Equal(t, mergeWhole(v, piece), v.Resume(&p, piece))
	assert.Positive(t, p.widened)
}
