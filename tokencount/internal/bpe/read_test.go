package bpe

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func rankFile(tokens ...string) string {
	var file strings.Builder
	for rank, token := range tokens {
		fmt.Fprintln(&file, base64.StdEncoding.EncodeToString([]byte(token)), rank)
	}
	return file.String()
}

func TestReadInSmallParts(t *testing.T) {
	var tokens []string
	for n := 1; n <= maxToken; n++ {
		tokens = append(tokens, strings.Repeat("\xfe\x00a", n)[:n])
	}
	v, err := Read(iotest.OneByteReader(strings.NewReader(rankFile(tokens...))))
	require.NoError(t, err)
	for rank, token := range tokens {
		assert.EqualValues(t, rank, v.rank(token, 0, len(token)))
	}
}

func TestReadRefusesOtherFiles(t *testing.T) {
	for _, line := range []string{"YQ== 2\n", "YQ== 1", "Y*== 1\n", "YQ 1\n", " 1\n", "YQ==\n", strings.Repeat("YWFh", 50) + " 1\n"} {
		_, err := Read(strings.NewReader("Yg== 0\n" + line))
		assert.ErrorContains(t, err, "line 2", "%q", line)
	}
	_, err := Read(iotest.ErrReader(assert.AnError))
	assert.ErrorIs(t, err, assert.AnError)
}

func FuzzRead(f *testing.F) {
	f.Add(rankFile("a", "ab", "中国", "a longer token"))
	f.Add("YQ== 0\n==== 1\n")
	f.Fuzz(func(t *testing.T, file string) {
		v, err := Read(strings.NewReader(file))
		if err != nil {
			return
		}
		for line := range strings.Lines(file) {
			encoded, _, _ := strings.Cut(line, " ")
			token, err := base64.StdEncoding.DecodeString(encoded)
			require.NoError(t, err)
			require.NotEqualValues(t, noToken, v.rank(string(token), 0, len(token)))
		}
	})
}
