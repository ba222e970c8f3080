package main

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/pprof/profile"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	phoneWidth   = 360
	desktopWidth = 1200
	// markupName would throw an exception in a page that took it for HTML.
	markupName = "<img/src=x/onerror=throw(1)>"
)

// savePages runs each command that writes a page, with results in out.
func savePages(t *testing.T, out string) {
	file := func(name, text string) string {
		path := filepath.Join(t.TempDir(), name)
		require.NoError(t, os.WriteFile(path, []byte(text), 0o666))
		return path
	}
	var before, after, timers strings.Builder
	for sample := range 10 {
		for _, n := range []int{16, 64, 256} {
			const line = "Benchmark%s/msgs=%d 100 %d ns/op 512 B/op\n"
			fmt.Fprintf(&before, line+line, "Render"+markupName, n, 100*n+sample, strings.Repeat("LongName", 12), n, 90*n+sample)
			fmt.Fprintf(&after, line+line, "Render"+markupName, n, 7*n*n+sample, strings.Repeat("LongName", 12), n, 91*n-sample)
		}
	}
	for round := 1; round <= 24; round++ {
		fmt.Fprintf(&timers, `{"run":%q,"round":%d,"build_ms":%d,"encode_ms":%d,"model_ms":400,"tool_ms":90,"prompt_chars":%d}`+"\n",
			markupName, round, round*round, 9*round, 5000*round)
	}
	for want, commands := range map[int][][]string{
		exitOK: {
			{"run", "--bench", "Encode/edit=append/impl=(full|incremental)", "--sizes", "16,64", "--count", "2", "--benchtime", "2x"},
			{"report", file("timers.jsonl", timers.String())},
		},
		exitFailed: {{"compare", file("old.txt", before.String()), file("new.txt", after.String())}},
	} {
		for _, args := range commands {
			code, _, stderr := runCLI(t, "", append(args, "--out", out)...)
			require.Equal(t, want, code, stderr)
		}
	}
}

func TestPagesInABrowser(t *testing.T) {
	b := startBrowser(t)
	out := t.TempDir()
	savePages(t, out)

	var flames []string
	for name, wants := range map[string][]string{
		"run":    {"incremental: about N^", "Flame graphs", "Commit"},
		"gate":   {"was about N^1.0, now about N^2.0", "Base against head", markupName},
		"report": {"Crossover", "What to fix first", markupName},
	} {
		for _, width := range []int{phoneWidth, desktopWidth} {
			b.open(filepath.Join(out, name+".html"), width)
			b.screenshot(fmt.Sprint(name, "-", width))
			assert.LessOrEqual(t, evaluate[int](b, "document.documentElement.scrollWidth"), width, "%s scrolls sideways", name)
			assert.Empty(t, b.problems, name)
		}
		text := evaluate[string](b, "document.body.innerText")
		for _, want := range wants {
			assert.Contains(t, text, want, name)
		}
		for _, link := range evaluate[[]string](b, "[...document.links].map(a => a.href)") {
			target, err := url.Parse(link)
			require.NoError(t, err)
			assert.FileExists(t, target.Path)
			if strings.HasSuffix(link, ".html") {
				flames = append(flames, target.Path)
			}
		}
	}
	require.NotEmpty(t, flames)
	b.open(flames[0], desktopWidth)
	b.screenshot("flame")
	assert.NotZero(t, evaluate[int](b, "document.querySelectorAll('.boxbg').length"))
	assert.Empty(t, b.problems)

	checkFlameZooms(t, b)
}

// checkFlameZooms clicks a frame that fills a quarter of a graph, and expects it to fill all.
func checkFlameZooms(t *testing.T, b *browser) {
	p := &profile.Profile{SampleType: []*profile.ValueType{{Type: "cpu", Unit: "nanoseconds"}}}
	for i, name := range []string{"main.small", "main.large"} {
		function := &profile.Function{ID: uint64(i + 1), Name: name}
		location := &profile.Location{ID: function.ID, Line: []profile.Line{{Function: function}}}
		p.Function, p.Location = append(p.Function, function), append(p.Location, location)
		p.Sample = append(p.Sample, &profile.Sample{Location: []*profile.Location{location}, Value: []int64{int64(1+2*i) * 1e9}})
	}
	var saved strings.Builder
	require.NoError(t, p.Write(&saved))
	page := filepath.Join(t.TempDir(), "flame.html")
	code, _, stderr := runCLI(t, saved.String(), "flame", "-", "-o", page)
	require.Equal(t, exitOK, code, stderr)

	type box struct{ X, Y, Width float64 }
	const small = `[...document.querySelectorAll('.boxbg')].find(e => e.innerText.includes('small')).getBoundingClientRect().toJSON()`
	b.open(page, desktopWidth)
	before := evaluate[box](b, small)
	assert.InDelta(t, 0.25, before.Width/desktopWidth, 0.03)
	b.click(before.X+5, before.Y+5)
	assert.InDelta(t, 1, evaluate[box](b, small).Width/desktopWidth, 0.03)
	assert.Empty(t, b.problems)
}
