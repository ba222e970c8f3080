package split

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loopbench/loopbench/tokencount/internal/twin"
)

var twins = map[Pattern]*twin.Encoding{O200k: twin.O200k, Cl100k: twin.Cl100k}

func pieces(p Pattern, text string, runs *Runs) (out []string) {
	var batch Batch
	s := p.Scan(text, runs)
	for start := 0; start < len(text); {
		for _, end := range s.Next(&batch) {
			out, start = append(out, text[start:end]), end
		}
	}
	return out
}

// generalPieces cuts text without the block path.
func generalPieces(p Pattern, text string) (out []string) {
	s := p.Scan(text, nil)
	for start := 0; start < len(text); {
		end := s.pieceEnd(start)
		out, start = append(out, text[start:end]), end
	}
	return out
}

func checkAgainstTwin(t *testing.T, text string) {
	t.Helper()
	for p, plain := range twins {
		want := plain.Split(text)
		require.Equal(t, want, generalPieces(p, text), "%s, general path: %q", plain.Name, text)
		require.Equal(t, want, pieces(p, text, nil), "%s: %q", plain.Name, text)
	}
}

func TestPiecesMatchTwin(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		checkAgainstTwin(t, twin.Text(rng, rng.IntN(150)))
	}
}

func TestBlocksMatchGeneralPath(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for range 5000 {
		text := twin.Text(rng, rng.IntN(600))
		for p := range twins {
			require.Equal(t, generalPieces(p, text), pieces(p, text, nil), "pattern %d: %q", p, text)
		}
	}
}

func FuzzSplit(f *testing.F) {
	for _, seed := range twin.Seeds() {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if twin.Knows(text) {
			checkAgainstTwin(t, text)
		}
	})
}

func TestAppendingChangesOnlyUnsettledPieces(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	for range 1000 {
		text := twin.Text(rng, 40)
		for p := range twins {
			whole := pieces(p, text, nil)
			for cut := range text {
				before := pieces(p, text[:cut], nil)
				if n := len(before) - Unsettled; n > 0 {
					require.Equal(t, whole[:n], before[:n], "pattern %d: %q cut at %d", p, text, cut)
				}
			}
		}
	}
}

// A digit planted in the middle of a run would end it, if it were read again.
func TestRunsAreNotReadAgain(t *testing.T) {
	for _, unit := range []string{"a", "A", "中", "=", " ", "\n", " \n", "\u0e01\u0e31"} {
		half := strings.Repeat(unit, 200)
		var runs Runs
		require.Len(t, pieces(O200k, half+unit+half, &runs), 1)
		planted := half + strings.Repeat("7", len(unit)) + half + unit
		assert.Equal(t, []string{planted}, pieces(O200k, planted, &runs), "%q", unit)
	}
}

func TestClassifyMatchesClasses(t *testing.T) {
	fillCommon()
	bit := func(in bool, at int) uint64 {
		if in {
			return 1 << at
		}
		return 0
	}
	for first := range 256 {
		var want, got, portable masks
		block := make([]byte, blockSize)
		for i := range block {
			b := byte(first + 37*i)
			block[i] = b
			if b >= 0x80 {
				want.high |= 1 << i
				continue
			}
			want.upper |= bit(common[b]&upper != 0, i)
			want.lower |= bit(common[b]&lower != 0, i)
			want.digit |= bit(common[b]&number != 0, i)
			want.space |= bit(common[b]&space != 0, i)
			want.newline |= bit(common[b]&newline != 0, i)
			want.blank |= bit(b == ' ', i)
			want.apostrophe |= bit(b == '\'', i)
			want.slash |= bit(b == '/', i)
		}
		got.classify(string(block))
		portable.classifyPortable(string(block))
		require.Equal(t, want, got)
		require.Equal(t, want, portable)
	}
}

func TestDecodeWideAgreesWithGo(t *testing.T) {
	edges := []byte{0, 0x7F, 0x80, 0x9F, 0xA0, 0xBF, 0xC0, 0xFF}
	for first := range 256 {
		for _, second := range edges {
			for _, third := range edges {
				text := string([]byte{byte(first), second, third})
				want, width := utf8.DecodeRuneInString(text)
				if got, ok := decodeWide(text, 0); ok != (width == 3) || ok && rune(got) != want {
					t.Fatalf("%q: got %U, %v", text, got, ok)
				}
			}
		}
	}
}

// Go's tables may be older or newer than ours, so only the characters on which the
// versions agree are compared. TestClassesFollowUnicode16 samples the others.
func TestClassesAgreeWithGo(t *testing.T) {
	fillCommon()
	for set, table := range map[class]*unicode.RangeTable{
		letter | upper: unicode.Lu, letter | lower: unicode.Ll, letter | upper | lower: unicode.Lo,
		symbol | upper | lower: unicode.M, number: unicode.N, space: unicode.Z, symbol: unicode.S,
	} {
		for r := range rune(unicode.MaxRune + 1) {
			if classOf(r) != set && unicode.Is(table, r) && twin.Stable(r) {
				t.Fatalf("%U has class %08b, want %08b", r, classOf(r), set)
			}
		}
	}
}

func TestClassesFollowUnicode16(t *testing.T) {
	fillCommon()
	assert.Equal(t, letter|upper, classOf(0x10D50), "GARAY CAPITAL LETTER A")
	assert.Equal(t, number, classOf(0x10D40), "GARAY DIGIT ZERO")
	assert.Equal(t, letter|upper|lower, classOf(0x2EBF0), "CJK extension I")
	assert.Equal(t, letter|lower, classOf(0x295), "PHARYNGEAL VOICED FRICATIVE, which became caseless later")
	assert.Equal(t, symbol, classOf(0xA7CE), "CAPITAL LETTER PHARYNGEAL VOICED FRICATIVE, which came later")
	assert.Equal(t, symbol, classOf(0x323B0), "CJK extension J, which came later")
	assert.Equal(t, symbol, classOf(unicode.MaxRune))
}
