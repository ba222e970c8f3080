package tokencount

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loopbench/loopbench/tokencount/internal/twin"
)

// checkRunning writes text in parts of the given sizes, and checks each count.
func checkRunning(t *testing.T, enc *Encoding, text string, size func() int) {
	t.Helper()
	r := enc.NewRunning()
	for at := 0; at < len(text); {
		end := min(at+size(), len(text))
		n, err := r.WriteString(text[at:end])
		require.NoError(t, err)
		require.Equal(t, end-at, n)
		// Repaired here, so that the reference does not itself use a Running.
		if want, got := enc.Count(string([]rune(text[:end]))), r.Count(); want != got {
			t.Fatalf("%s: %q then %q: counted %d, want %d", enc.Name(), text[:at], text[at:end], got, want)
		}
		at = end
	}
}

func TestRunningIsExactWhereverCut(t *testing.T) {
	for _, name := range []string{o200kBase, cl100kBase} {
		enc := mustLoad(t, name)
		rng := rand.New(rand.NewPCG(1, 2))
		for range 300 {
			checkRunning(t, enc, twin.Text(rng, 50), func() int { return 1 })
		}
		for range 60 {
			checkRunning(t, enc, twin.Text(rng, 1500), func() int { return 1 + rng.IntN(200) })
		}
		checkRunning(t, enc, twin.Text(rng, 3*writeChunk), func() int { return 2*writeChunk + 1 })
	}
}

// In each of these, what comes after a long run moves a cut made before it.
func TestRunningWhenALongRunIsCutAnew(t *testing.T) {
	long := func(unit string) string { return strings.Repeat(unit, 700) }
	for _, name := range []string{o200kBase, cl100kBase} {
		for _, text := range []string{
			"\n" + long(" ") + "\n" + long(" ") + "x",
			long("中") + long("A") + "b",
			long("\n") + long("\u3000") + "word",
			long("=") + long("\n") + long("/") + "a",
			long("─") + "中" + long("a") + "'ll",
		} {
			checkRunning(t, mustLoad(t, name), text, func() int { return 67 })
		}
	}
}

func TestRunningKeepsOnlyTheTail(t *testing.T) {
	r := mustLoad(t, o200kBase).NewRunning()
	fmt.Fprint(r, strings.Repeat("one more line\n", 1e4))
	assert.Equal(t, 40000, r.Count())
	assert.Less(t, len(r.tail), 20)
	assert.Less(t, cap(r.tail), 3*writeChunk)
	assert.Zero(t, testing.AllocsPerRun(10, func() {
		_, _ = r.WriteString("and the next \xe4")
		r.Count()
	}))

	r.Reset()
	assert.Zero(t, r.Count())
	fmt.Fprint(r, "Hello, world!")
	assert.Equal(t, 4, r.Count())
}

// Digits planted in a long run would change its count, if it were read again.
func TestRunningDoesNotReadALongRunAgain(t *testing.T) {
	enc := mustLoad(t, o200kBase)
	for _, unit := range []string{"a", " ", "=", "中", "─", "\u3000"} {
		r := enc.NewRunning()
		// The text always ends one byte into a unit.
		_, _ = r.WriteString(strings.Repeat(unit, 5000) + unit[:1])
		r.Count()
		copy(r.tail[300:], strings.Repeat("7", 300))
		for range 30 {
			_, _ = r.WriteString(unit[1:] + unit[:1])
			r.Count()
		}
		assert.Equal(t, enc.Count(strings.Repeat(unit, 5030)+unit[:1]), r.Count(), "%q", unit)
	}
}
