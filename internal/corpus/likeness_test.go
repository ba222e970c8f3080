package corpus

import (
	"testing"

	"github.com/loopbench/loopbench/internal/chat"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loopbench/loopbench/internal/realdata"
	"github.com/loopbench/loopbench/tokencount"
)

// The reference transcript is a real coding agent's 899 messages. A generated
// text that is easier to count or to encode would flatter the benchmarks.
const (
	referenceFile          = "transcripts/coding-899.chat.json"
	referenceBytesPerToken = 3.6
	referenceEscapedShare  = 0.09
	tolerance              = 0.25
)

func o200k(tb testing.TB) *tokencount.Encoding {
	enc, err := tokencount.Load("o200k_base")
	require.NoError(tb, err)
	return enc
}

func reference(tb testing.TB) []chat.Message {
	c, err := Load(realdata.Path(tb, referenceFile), nil)
	require.NoError(tb, err)
	return c.Messages
}

func texture(t *testing.T, history []chat.Message) (bytesPerToken, escapedShare float64) {
	enc := o200k(t)
	var size, tokens, escaped int
	for _, m := range history {
		text := m.Text()
		size += len(text)
		tokens += enc.Count(text)
		for _, c := range []byte(text) {
			if c < ' ' || c == '"' || c == '\\' {
				escaped++
			}
		}
	}
	bytesPerToken, escapedShare = float64(size)/float64(tokens), float64(escaped)/float64(size)
	t.Logf("%d messages: %.2f bytes a token, %.1f%% of bytes escaped", len(history), bytesPerToken, 100*escapedShare)
	return bytesPerToken, escapedShare
}

func TestGeneratedTextIsLikeRealText(t *testing.T) {
	for _, n := range []int{64, 256, 1024} {
		bytesPerToken, escapedShare := texture(t, generated()[:n])
		assert.InEpsilon(t, referenceBytesPerToken, bytesPerToken, tolerance)
		assert.InEpsilon(t, referenceEscapedShare, escapedShare, tolerance)
	}
}

func TestTheReferenceHasTheFiguresThatWeAimAt(t *testing.T) {
	history := reference(t)
	assert.Len(t, history, 899)
	assert.Len(t, Turns(history), 438)
	assert.True(t, chat.AllPlain(history))
	bytesPerToken, escapedShare := texture(t, history)
	assert.InEpsilon(t, referenceBytesPerToken, bytesPerToken, 0.05)
	assert.InEpsilon(t, referenceEscapedShare, escapedShare, 0.05)
}

// BenchmarkFirstPassCount counts each text once. The two rates should be within
// the tolerance of each other.
func BenchmarkFirstPassCount(b *testing.B) {
	count := func(b *testing.B, history []chat.Message) {
		enc := o200k(b)
		var texts []string
		size := 0
		for _, m := range history {
			texts = append(texts, m.Text())
			size += len(m.Text())
		}
		b.SetBytes(int64(size))
		for b.Loop() {
			for _, text := range texts {
				enc.Count(text)
			}
		}
	}
	b.Run("corpus=generated", func(b *testing.B) { count(b, Generated().History(899)) })
	b.Run("corpus=reference", func(b *testing.B) { count(b, reference(b)) })
}
