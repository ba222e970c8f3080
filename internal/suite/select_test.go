package suite

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loopbench/loopbench/internal/corpus"
)

func sizesOf(cases []Case) (sizes []int) {
	for _, c := range cases {
		sizes = append(sizes, c.Size)
	}
	return sizes
}

func TestCapsAndSelection(t *testing.T) {
	for pattern, want := range map[string][]int{
		"Rebuild/append/quadratic":    {16, 64, 256},
		"Trim/quadratic":              {16, 64, 256},
		"Encode/append/layers":        {16, 64, 256, 1024},
		"Encode/append/full":          {16, 64, 256, 1024},
		"TokenCount/append/recount":   {16, 64, 256, 1024},
		"TokenCount/append/sha256":    {16, 64, 256, 1024},
		"Loop/tuned":                  {16, 64, 256, 1024},
		"Rebuild/append/incremental":  {16, 64, 256, 1024, 4096},
		"Rebuild/rerender/(join|qua)": {256, 256, 1024},
		"Trim//=16$|Loop/wire/=64":    {16, 16, 64},
		"Trim/[/l]inear/=16$":         {16},
		"IMPL=RUNNING":                {16, 64, 256, 1024, 4096},

		"Rebuild/append//msgs=1024":                          {1024, 1024, 1024},
		"Trim/impl=quadratic/msgs=1024":                      {1024},
		"^BenchmarkTrim$/^impl=quadratic$/^msgs=100$":        {100},
		"BenchmarkEncode/edit=drop/impl=incremental/msgs=64": {64},
	} {
		assert.Equal(t, want, sizesOf(selected(t, corpus.Generated(), pattern)), pattern)
	}
	assert.Equal(t, []int{5, 4096}, sizesOf(selected(t, corpus.Generated(), "Trim/quadratic", 5, 4096)))
	assert.Equal(t, "BenchmarkRebuild/edit=append/impl=quadratic/msgs=16", Cases(corpus.Generated(), nil, "")[0].Name())
}

func TestAHugeHistoryIsRefusedBeforeItIsMade(t *testing.T) {
	source, err := corpus.Parse("big.json", []byte(`{"role":"user","content":"`+strings.Repeat("x", 1<<20)+`"}`))
	require.NoError(t, err)
	_, err = Check(selected(t, source, "."))
	assert.ErrorContains(t, err, "big.json: 4096 messages come to 4096 MB, and the limit is 256 MB")
	warning, err := Check(selected(t, source, ".", 64))
	require.NoError(t, err)
	assert.Contains(t, warning, "64 MB, which can take many minutes")
	warning, err = Check(selected(t, corpus.Generated(), "."))
	require.NoError(t, err)
	assert.Empty(t, warning)
}

func TestParseSizes(t *testing.T) {
	sizes, err := ParseSizes("64, 16,64,")
	require.NoError(t, err)
	assert.Equal(t, []int{16, 64}, sizes)
	for _, bad := range []string{"0", "-1", "1k", "16;64", "65537"} {
		_, err := ParseSizes(bad)
		assert.ErrorContains(t, err, `"`+bad+`" is not a size`)
	}
}

func FuzzSearch(f *testing.F) {
	for _, seed := range []string{"", "Rebuild/(a|b)/[/]", `\`, "[", "a|", "impl=join/msgs=99999999999999999999"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, pattern string) {
		found, err := Search(Cases(corpus.Generated(), nil, pattern), pattern)
		require.Equal(t, err != nil, len(found) == 0)
	})
}
