package benchfile

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/loopbench/loopbench/internal/realdata"
)

const clean = `goos: linux
pkg: a.com/m
cpu: Some CPU @ 2.00GHz
corpus: 1f2e
BenchmarkJoin/msgs=64-8   	    1000	      1250 ns/op	      64 B/op
BenchmarkJoin/msgs=64-8   	    1000	      1300.5 ns/op	      64 B/op
Benchmark_trim-8          	      20	         0 ns/op	       3.5 hits/op
PASS
ok  	a.com/m	1.2s
`

func eachLine(text, format string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		fmt.Fprintf(&out, format+"\n", strings.TrimSuffix(line, "\n"))
	}
	return out.String()
}

// events returns text as -json events of a few bytes each.
func events(pkg, text string) []string {
	var out []string
	for ; text != ""; text = text[min(7, len(text)):] {
		event, _ := json.Marshal(map[string]string{"Action": "output", "Package": pkg, "Output": text[:min(7, len(text))]})
		out = append(out, string(event)+"\n")
	}
	return out
}

func TestClean(t *testing.T) {
	f := Parse("f", []byte(clean))
	require.Len(t, f.Benchmarks, 2)
	join := f.Find(ID{"a.com/m", "BenchmarkJoin/msgs=64-8"})
	require.NotNil(t, join)
	assert.Equal(t, map[string][]float64{"ns/op": {1250, 1300.5}, "B/op": {64, 64}}, join.Samples)
	assert.Equal(t, []int{1000, 1000}, join.Iters)
	assert.Equal(t, []string{"ns/op", "hits/op"}, f.Benchmarks[1].Units)
	assert.Equal(t, []string{"Some CPU @ 2.00GHz"}, f.Config("cpu"))
	assert.Equal(t, []string{"1f2e"}, f.Config("corpus"))
}

func TestAsPeopleSaveIt(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, "\n", "\r\n"))
	require.NoError(t, err)
	prints := func(text string) string { return strings.ReplaceAll(clean, "-8   \t", "-8   \t"+text) }
	for name, text := range map[string]string{
		"UTF-16":                utf16,
		"CR":                    strings.ReplaceAll(clean, "\n", "\r"),
		"no last line feed":     clean[:strings.Index(clean, "\nPASS")],
		"spaces for tabs":       strings.ReplaceAll(clean, "\t", "    "),
		"no-break spaces":       strings.ReplaceAll(clean, " ", "\u00a0"),
		"indented":              eachLine(clean, "    %s  "),
		"colour":                eachLine(clean, "\x1b[32;1m%s\x1b[0m"),
		"GitHub log":            eachLine(clean, "2026-01-02T03:04:05.1234567Z %s"),
		"gh run view":           eachLine(clean, "Benchmarks\tRun go test\t2026-01-02T03:04:05.1234567Z %s"),
		"Jenkins":               eachLine(clean, "[2026-01-02T03:04:05.123Z] %s"),
		"clock":                 eachLine(clean, "03:04:05  %s"),
		"docker build":          eachLine(clean, "#12 3.456 %s"),
		"compose":               eachLine(clean, "bench-1  | %s"),
		"json":                  strings.Join(events("a.com/m", clean), ""),
		"json in a log":         eachLine(strings.Join(events("a.com/m", clean), ""), "2026-01-02T03:04:05Z %s"),
		"json array":            "[" + strings.Join(events("a.com/m", clean), ",") + "]\n",
		"json indented":         strings.ReplaceAll(strings.Join(events("a.com/m", clean), ""), "{", "{\n  "),
		"prints json first":     "[{}]\n" + clean,
		"verbose":               strings.ReplaceAll(clean, "BenchmarkJoin/", "BenchmarkJoin\nBenchmarkJoin/msgs=64\nBenchmarkJoin/"),
		"prints lines":          prints("hello\ncpu: 93%\n42\nlevel: 3\n"),
		"prints a number":       prints("42\n"),
		"prints a blank":        prints("\n"),
		"prints a log line":     prints("2026/01/02 03:04:05 started\n2026/01/02 03:04:05 started\n"),
		"prints no line feed":   prints("hello"),
		"prints the word panic": prints("panic: recovered\n"),
		"prints before":         "..." + strings.ReplaceAll(clean, "BenchmarkJoin", "...BenchmarkJoin"),
		"logs a result":         clean + "--- BENCH: BenchmarkJoin-8\n    a_test.go:9: BenchmarkX\t1\t2 ns/op\n",
		"prose":                 "Benchmarking took a while\n" + clean,
		"a long line":           strings.Repeat("x", 70_000) + "\n" + clean,
	} {
		t.Run(name, func(t *testing.T) {
			f, err := Read("-", strings.NewReader(text))
			require.NoError(t, err)
			assert.Equal(t, string(Parse("f", []byte(clean)).Text()), string(f.Text()))
			assert.Empty(t, f.Warnings)
			assert.Empty(t, f.Failures)
		})
	}
}

func TestInterleavedPackages(t *testing.T) {
	var text string
	other := events("a.com/n", strings.NewReplacer("a.com/m", "a.com/n", "1250", "7777").Replace(clean))
	for i, event := range events("a.com/m", clean) {
		text += event + other[i]
	}
	f := Parse("f", []byte(text))
	assert.Equal(t, []float64{1250, 1300.5}, f.Find(ID{"a.com/m", "BenchmarkJoin/msgs=64-8"}).Samples["ns/op"])
	assert.Equal(t, []float64{7777, 1300.5}, f.Find(ID{"a.com/n", "BenchmarkJoin/msgs=64-8"}).Samples["ns/op"])
}

func TestFailures(t *testing.T) {
	const end = "exit status 2\nFAIL\tp\t0.1s\n"
	const stack = "\n\ngoroutine 7 [running]:\np.deep(...)\n\t/p/a.go:3\np.BenchmarkA.func1(0xc0)\n\t/p/a_test.go:9 +0x1d\n"
	for name, c := range map[string]struct{ text, benchmark, message string }{
		"before its header": {"pkg: o\nok  \to\t1s\n--- FAIL: BenchmarkA\n    a_test.go:6: no\nFAIL\n" + end, "BenchmarkA", "a_test.go:6: no"},
		"verbose":           {"pkg: p\nBenchmarkA\n    a_test.go:6: no\n--- FAIL: BenchmarkA\n", "BenchmarkA", "a_test.go:6: no"},
		"while timed":       {"pkg: p\nearlier words\nBenchmarkA-8   \t--- FAIL: BenchmarkA-8\n    a_test.go:6: no\n" + end, "BenchmarkA-8", "a_test.go:6: no"},
		"with its parent":   {"--- FAIL: BenchmarkA/b\n    a_test.go:6: no\n--- FAIL: BenchmarkA\n" + end, "BenchmarkA/b", "a_test.go:6: no"},
		"panic while timed": {"BenchmarkA/b-8   \tpanic: no" + stack + end, "BenchmarkA/b-8", "panic: no"},
		"panic at first":    {"BenchmarkZ-8\t1\t2 ns/op\npanic: no" + stack + end, "BenchmarkA", "panic: no"},
		"killed":            {"BenchmarkA-8   \tsignal: killed\n" + end, "BenchmarkA-8", "signal: killed"},
		"exits":             {"BenchmarkA-8   \t" + end, "BenchmarkA-8", "BenchmarkA-8   \texit status 2"},
		"a test":            {"--- FAIL: TestA (0.00s)\nFAIL\n" + end, "", "TestA failed"},
		"build":             {"./a.go:3:1: undefined: x\nFAIL\tp [build failed]\n", "", "./a.go:3:1: undefined: x\nbuild failed"},
	} {
		for _, text := range []string{c.text, strings.Join(events("", c.text), "")} {
			f := Parse("f", []byte(text))
			require.Len(t, f.Failures, 1, name)
			assert.Equal(t, ID{"p", c.benchmark}, f.Failures[0].ID, name)
			assert.Equal(t, c.message, f.Failures[0].Message, name)
			assert.Empty(t, f.Warnings, name)
		}
	}
}

func TestDamagedLinesAreNamedAndNotGuessedAt(t *testing.T) {
	for _, line := range []string{
		"BenchmarkA-8\t1000\t12,5 ns/op",
		"BenchmarkA-8\t1,000\t125 ns/op",
		"BenchmarkA-8\t1000\t1 250 ns/op",
		"BenchmarkA-8\t1 000 000\t125 ns/op",
		"BenchmarkA-8\t1000\tNaN ns/op",
		"BenchmarkA-8\t1000\t-5 ns/op",
		"BenchmarkA-8\t0\t5 ns/op",
		"BenchmarkA-8\t1000\t12",
		"    1000\t125 ns/op",
		`{"Action":"output","Output":"Bench`,
	} {
		f := Parse("old.txt", []byte("pkg: p\n"+line+"\n"))
		assert.Empty(t, f.Benchmarks, line)
		require.Len(t, f.Warnings, 1, line)
		assert.Contains(t, f.Warnings[0], "old.txt:2: ")
	}
	f := Parse("f", []byte(strings.Repeat("BenchmarkA 1 x ns/op\n", 100)))
	assert.Equal(t, "f: 80 more lines like these", f.Warnings[maxWarnings])
}

func TestBetter(t *testing.T) {
	f := Parse("f", []byte("Unit score better=higher\nUnit retries/s better=lower\nBenchmarkA 1 2 score\n"))
	for _, f := range []*File{f, Parse("again", f.Text())} {
		for unit, want := range map[string]int{
			"ns/op": -1, "cpu-ns/op": -1, "ns/turn": -1, "p99-ms": -1, "B/op": -1, "MB/s": 1, "ops/sec": 1, "score": 1, "retries/s": -1, "hits/op": 0,
		} {
			assert.Equal(t, want, f.Better(unit), unit)
		}
	}
}

func TestTrimProcs(t *testing.T) {
	for _, c := range [][3]string{
		{"A-8 B/len-10-8", "A-4 B/len-10-4", "A B/len-10 A B/len-10"},
		{"A-8 B/len-10-8", "A B/len-10", "A B/len-10 A B/len-10"},
		{"A A-4", "A-4", "A A-4 A-4"},
		{"A-2 A-4", "A-2 A-4", "A-2 A-4 A-2 A-4"},
		{"B/len-10", "B/len-10 B/len-20", "B/len-10 B/len-10 B/len-20"},
		{"B/len-10", "A B/len-10", "B/len-10 A B/len-10"},
		{"B/len-10-8 B/len-20-8", "B/len-10 B/len-20", "B/len-10 B/len-20 B/len-10 B/len-20"},
	} {
		parse := func(names string) *File {
			return Parse("f", []byte(eachLine(strings.ReplaceAll(names, " ", "\n"), "Benchmark%s 1 2 ns/op")))
		}
		old, now := parse(c[0]), parse(c[1])
		TrimProcs(old, now)
		var got []string
		for _, b := range append(old.Benchmarks, now.Benchmarks...) {
			got = append(got, strings.TrimPrefix(b.Name, "Benchmark"))
		}
		assert.Same(t, old.Benchmarks[0], old.Find(old.Benchmarks[0].ID))
		assert.Equal(t, c[2], strings.Join(got, " "))
	}
}

func TestRealFiles(t *testing.T) {
	dir := realdata.Path(t, "benchfiles")
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	require.NotEmpty(t, entries)
	for _, entry := range entries {
		f, err := Read(filepath.Join(dir, entry.Name()), nil)
		require.NoError(t, err)
		assert.Empty(t, f.Warnings)
		assert.Positive(t, len(f.Benchmarks)+len(f.Failures), entry.Name())
		t.Log(entry.Name(), len(f.Benchmarks), f.Failures, f.Skipped, f.Config("cpu"))
	}
}

func FuzzParse(f *testing.F) {
	f.Add(clean)
	f.Add(strings.Join(events("p", "BenchmarkA-8 \thi\n 1\t2 ns/op\n"), ""))
	f.Add("Unit x better=higher\nBenchmarkA/n=1k-8 \tpanic: x\np.BenchmarkA(1)\n--- FAIL: BenchmarkB\n  x\nFAIL\tp\t1s\n")
	f.Fuzz(func(t *testing.T, text string) {
		file := Parse("f", []byte(text))
		var names []string
		for _, b := range file.Benchmarks {
			require.NotEmpty(t, b.Units)
			require.NotEmpty(t, b.Iters)
			names = append(names, b.Name)
		}
		Group(names)
		TrimProcs(file)
	})
}
