package table

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPlainNumberAgreesWithStrconv(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		text := strconv.FormatFloat(r.Float64()*math.Pow10(r.IntN(16)), 'f', r.IntN(16), 64)
		want, err := strconv.ParseFloat(text, 64)
		require.NoError(t, err)
		if got, ok := plainNumber(text); !ok || got != want {
			t.Fatalf("plainNumber(%q) = %v, %v; want %v", text, got, ok, want)
		}
	}
	for _, text := range []string{"", ".", "1.2.3", "0x10", "1_0", "1e"} {
		_, ok := plainNumber(text)
		assert.False(t, ok, text)
	}
}

func TestTypedNumbers(t *testing.T) {
	for text, want := range map[string]float64{
		"1,5": 1.5, "0,123": 0.123, "1.234,5": 1234.5, "1,234.5": 1234.5, "1,234,567": 1234567, "1.234.567": 1234567,
		"1 234,5": 1234.5, "1'234.5": 1234.5, "12,34,567": 1234567, "1,5E-3": 0.0015, "−2": -2, "(2)": -2, `="7"`: 7,
	} {
		got, _, err := typedNumber(text, 0)
		require.NoError(t, err, text)
		assert.Equal(t, want, got, text)
	}
	for _, text := range []string{"1,234", "1,2,3", "1.2.3", "12%", "2026-01-02"} {
		_, _, err := typedNumber(text, 0)
		assert.Error(t, err, text)
	}
	for text, want := range map[string]float64{"10,250": 10250, "10.250": 10250, "10250.0": 10250, "120.000": 120} {
		got, ok := typedCount(text, '.')
		assert.True(t, ok, text)
		assert.Equal(t, want, got, text)
	}
}
