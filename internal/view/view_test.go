package view

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestDurationKeepsThreeDigits(t *testing.T) {
	for seconds, want := range map[float64]string{
		0: "0 s", 4e-10: "0.400 ns", 3.731e-10: "0.373 ns", 1.234e-11: "0.0123 ns", 1.5e-6: "1.50 µs",
		0.00099996: "1.00 ms", 0.01234: "12.3 ms", 0.25: "250 ms", 9.996: "10.0 s", 99.96: "100 s", 12345: "12,345 s",
	} {
		assert.Equal(t, want, Duration(seconds))
	}
}

func TestBytes(t *testing.T) {
	assert.Equal(t, []string{"999 B", "1 kB", "1.54 MB"}, []string{Bytes(999), Bytes(999.6), Bytes(1_540_000)})
}

func TestClipKeepsBothEndsAndWholeCharacters(t *testing.T) {
	assert.Equal(t, "short", Clip("short", 5))
	assert.Equal(t, "ab…yz", Clip("abcdefxyz", 4))
	assert.Equal(t, "日…語", Clip("日本本本語", 8))
}

func TestTableAlignsByTerminalWidth(t *testing.T) {
	rows := [][]string{{"phase", "n", "note"}, {"a heading that spans the table"}, {"検索", "100", ""}, {"e\u0301", "2", "x"}}
	assert.Equal(t, "phase    n  note\na heading that spans the table\n検索   100\ne\u0301        2  x\n", Table(rows, 1))
}
