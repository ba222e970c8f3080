package render

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loopbench/loopbench/internal/phases"
	"github.com/loopbench/loopbench/internal/rounds"
	"github.com/loopbench/loopbench/internal/view"
)

func FuzzInputStaysText(f *testing.F) {
	for _, seed := range []string{"=cmd|' /C calc'!A0", "\x1b[31m\n# title", "<img src=x> @all [a](b) ``` | *b* www.example.com :smile: #1"} {
		f.Add(seed)
	}
	code := regexp.MustCompile("(?ms)^(```+)text$.*?^```+$")
	f.Fuzz(func(t *testing.T, text string) {
		quoted, err := json.Marshal(text)
		require.NoError(t, err)
		line := fmt.Sprintf(`{"version":1,"run":%[1]s,"corpus":%[1]s,"wall_ns":9000000000,"phases_ns":{"model":1,%[1]s:8000000000},"prefix_breaks":[%[1]s]}`, quoted)
		s, err := phases.Analyze(t.Context(), []string{"-"}, rounds.Options{Stdin: strings.NewReader(line)})
		require.NoError(t, err)
		require.NoError(t, s.Compare(s))

		var terminal, markdown, table bytes.Buffer
		Text(&terminal, s)
		Markdown(&markdown, s)
		require.NoError(t, CSV(&table, s))
		assert.NotContains(t, terminal.String()+markdown.String()+table.String(), "\x1b")
		for line := range strings.Lines(code.ReplaceAllString(markdown.String(), "")) {
			// From the first backtick to the last is taken as code.
			if first, last := strings.Index(line, "`"), strings.LastIndex(line, "`"); first >= 0 {
				line = line[:first] + line[last+1:]
			}
			assert.NotRegexp(t, `[@\[*]|<\pL|www\.\pL|:\pL+:|#\d`, line)
		}
		rows, err := csv.NewReader(&table).ReadAll()
		require.NoError(t, err)
		for _, row := range rows {
			assert.NotRegexp(t, `^ *[=+@-]`, row[0])
		}
	})
}

func TestProse(t *testing.T) {
	assert.Equal(t, "7,200 of (total − model) / total is 34.3:1, at `a[0].b` and `@all`.", prose("7,200 of (total − model) / total is 34.3:1, at a[0].b and @all."))
}

func TestApportionKeepsTheTotal(t *testing.T) {
	assert.Equal(t, []int{334, 333, 333}, apportion([]float64{1, 1, 1}, 1000))
	assert.Equal(t, []int{0, 9, 1}, apportion([]float64{0, 0.86, 0.14}, 10))
}

func TestChartIsStable(t *testing.T) {
	short := bar{"a", 4, map[string]float64{"build": 1, "model": 3}}
	firstRow := func(longest float64) string {
		row, _, _ := strings.Cut(textChart([]bar{short, {"b", longest, map[string]float64{"tool": longest}}}), "\n")
		return row
	}
	assert.Equal(t, "a  4.00 s  |BBBBB===============", firstRow(8.1))
	assert.Equal(t, firstRow(8.1), firstRow(9.7))
}

func TestTerminalWidthOfOtherScripts(t *testing.T) {
	for text, want := range map[string]int{"abc": 3, "构建": 4, "ค้นหา": 4, "e\u0301": 1} {
		rows := [][]string{{text, "|"}, {"12345", "|"}}
		assert.Equal(t, text+strings.Repeat(" ", 7-want)+"|\n12345  |\n", view.Table(rows), text)
	}
}
