package textfile

import (
	"bytes"
	"compress/gzip"
	"io"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf16"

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
		"bare UTF-16LE":     unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
		"bare UTF-16BE":     unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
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
	require.ErrorContains(t, err, "stdin: damaged gzip data")
}

func FuzzUTF16(f *testing.F) {
	for _, seed := range []string{"a\x00", "\x3d\xd8\x42\xde", "\x3d\xd8a\x00", "\x42\xde", "\x3d\xd8", "a\x00b", "\xff\xfe"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, units []byte) {
		var codes []uint16
		for i := 0; i+1 < len(units); i += 2 {
			codes = append(codes, uint16(units[i])|uint16(units[i+1])<<8)
		}
		want := string(utf16.Decode(codes)) + strings.Repeat("\ufffd", len(units)%2)
		r, err := Decode(iotest.OneByteReader(strings.NewReader("\xff\xfe" + string(units))))
		require.NoError(t, err)
		got, err := io.ReadAll(iotest.OneByteReader(r))
		require.NoError(t, err)
		assert.Equal(t, want, string(got))
	})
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
