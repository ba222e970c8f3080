package textfile

import (
	"bytes"
	"compress/gzip"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

func gzipped(t *testing.T, data []byte) []byte {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, err := w.Write(data)
	require.NoError(t, err)
	require.NoError(t, w.Close())
	return b.Bytes()
}

func TestEveryEncodingReadsAlike(t *testing.T) {
	const text = "round,name\r\n1,日本 🙂\r\n"
	for name, enc := range map[string]encoding.Encoding{
		"UTF-8":             unicode.UTF8,
		"UTF-8 with a mark": unicode.UTF8BOM,
		"UTF-16LE":          unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		"UTF-16BE":          unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		saved, err := enc.NewEncoder().Bytes([]byte(text))
		require.NoError(t, err)
		for _, data := range [][]byte{saved, gzipped(t, saved)} {
			got, err := Read("-", bytes.NewReader(data), 1<<20)
			require.NoError(t, err, name)
			assert.Equal(t, text, string(got), name)
		}
	}
}

func TestShortInput(t *testing.T) {
	for _, text := range []string{"", "1", "{}"} {
		got, err := Read("-", strings.NewReader(text), 1<<20)
		require.NoError(t, err)
		assert.Equal(t, text, string(got))
	}
}

func TestErrorsNameTheFile(t *testing.T) {
	absent := filepath.Join(t.TempDir(), "absent.json")
	_, err := Read(absent, nil, 1<<20)
	require.ErrorContains(t, err, absent+": ")

	large := gzipped(t, make([]byte, 1<<20+1))
	_, err = Read("-", bytes.NewReader(large), 1<<20)
	require.EqualError(t, err, "stdin: larger than the limit of 1 MB")

	_, err = Read("-", bytes.NewReader(large[:6]), 1<<20)
	require.EqualError(t, err, "stdin: the gzip data is cut short")
	_, err = Read("-", bytes.NewReader(large[:len(large)/2]), 1<<20)
	require.EqualError(t, err, "stdin: the gzip data is cut short")

	large[len(large)-5]++ // in the checksum
	_, err = Read("-", bytes.NewReader(large), 2<<20)
	require.ErrorContains(t, err, "stdin: damaged gzip data")
}

func TestUTF16WithoutAMarkIsRefused(t *testing.T) {
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		saved, err := unicode.UTF16(order, unicode.IgnoreBOM).NewEncoder().Bytes([]byte("round,name\n"))
		require.NoError(t, err)
		for _, data := range [][]byte{saved, gzipped(t, saved)} {
			_, err := Read("-", bytes.NewReader(data), 1<<20)
			assert.ErrorContains(t, err, "stdin: the text looks like UTF-16 without a byte order mark")
		}
	}
}

func TestOtherBytesPassUnchanged(t *testing.T) {
	for _, text := range []string{"caf\xe9 \xff\xfe", "\x00\x00\x00\x00a", "a\ufeff", "\xef\xbb"} {
		for _, mark := range []string{"", "\ufeff"} {
			got, err := Read("-", strings.NewReader(mark+text), 1<<20)
			require.NoError(t, err)
			assert.Equal(t, text, string(got))
		}
	}
}

func TestPairsAcrossBuffers(t *testing.T) {
	for _, start := range []string{"a", "ab"} {
		text := start + strings.Repeat("🙂", 40_000)
		saved, err := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(text)
		require.NoError(t, err)
		got, err := Read("-", strings.NewReader(saved), 1<<20)
		require.NoError(t, err)
		assert.True(t, text == string(got))
	}
}
