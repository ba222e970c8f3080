package render

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// madeUpSamples has a baseline that grows with size and a fast form that does not.
func madeUpSamples(edit string, fastNs float64, sizes ...int) (samples []RunSamples) {
	family := RunFamily{Name: "Encode", About: "encoding", SizeUnit: "messages", Baseline: "full", Fast: "incremental"}
	for _, impl := range []string{"full", "incremental"} {
		for _, size := range sizes {
			ns := fastNs
			if impl == "full" {
				ns = 1000 * float64(size)
			}
			samples = append(samples, RunSamples{
				Family: family, Edit: edit, Impl: impl, Size: size, Turns: size / 2,
				Benchmark: fmt.Sprintf("BenchmarkEncode/edit=%s/impl=%s/msgs=%d", edit, impl, size),
				Ns:        []float64{ns * 1.25, ns, ns, ns * 0.875, ns, ns}, Bytes: []float64{64}, Allocs: []float64{2},
			})
		}
	}
	return samples
}

func madeUpRun() *Run {
	r := &Run{
		ResultsFile: "run.txt", JSONFile: "run.json", GoVersion: "go1.26.0", Platform: "linux/amd64", CPU: "a processor", Procs: 2, Commit: "0123456789ab",
		Corpus: RunCorpus{Name: "a\x1b[31m.json", Hash: "0011223344556677", Note: "extended"},
	}
	samples := append(madeUpSamples("append", 2000, 16, 256), madeUpSamples("rerender", 64000, 256)...)
	samples[0].Profile = &RunProfile{Benchmark: samples[0].Benchmark, CPU: "p/a.cpu.pprof", CPUFlame: "p/a.cpu.html", Alloc: "p/a.alloc.pprof"}
	r.Summarize(samples)
	return r
}

func TestRunText(t *testing.T) {
	var text strings.Builder
	RunText(&text, madeUpRun(), func(name string) string { return "out/" + name })
	assert.Equal(t, `corpus: 0011223344556677 (a\x1b[31m.json)
The corpus was extended.
Each figure is the median time per turn. Growth is the fitted exponent per turn.

Encode: encoding
  messages         16           256          growth/turn
  edit=append
    full           16.0µs ±25%  256µs ±25%   N^1.00
    incremental    2.00µs ±25%  2.00µs ±25%  N^0.00
  speed-up of incremental over full
    edit=append    8.0×         128×
    edit=rerender               4.0×

At 256 messages, Encode incremental runs 128× as fast as full (4.0× with rerender).

Samples: out/run.txt
Profiles and flame graphs: out/p
`, text.String())
}

func TestTheFirstRunFormatStillReads(t *testing.T) {
	stored, err := os.ReadFile("testdata/v1-run.json")
	require.NoError(t, err)
	decoder := json.NewDecoder(strings.NewReader(string(stored)))
	decoder.DisallowUnknownFields()
	var r Run
	require.NoError(t, decoder.Decode(&r))
	assert.Equal(t, 1, r.Version)
	assert.Equal(t, []RunSpeedUp{{16, 8}, {256, 128}}, r.Families[0].Edits[0].SpeedUps)
	assert.InDelta(t, 1, *r.Families[0].Edits[0].Forms[0].Exponent, 1e-9)
}

func TestRunIntervalsSayHowSureTheyAre(t *testing.T) {
	for count, confidence := range map[int]float64{1: 0, 2: 0.5, 5: 0.9375, 6: 0.96875} {
		samples := madeUpSamples("append", 8, 16)[1:]
		samples[0].Ns = samples[0].Ns[:count]
		var r Run
		r.Summarize(samples)
		point := r.Families[0].Edits[0].Forms[0].Points[0]
		assert.InDelta(t, confidence, point.Confidence, 1e-9)
		assert.InDelta(t, 10, point.High, 1e-9)
		assert.Equal(t, count < 6, strings.Contains(strings.Join(r.Warnings, ""), "too few samples"))
		assert.Contains(t, r.Finding, "No speed-up can be given")
		_, err := RunJSON(&r)
		assert.NoError(t, err)
	}
}

func TestARunFindingSaysWhatWasNotMeasuredAndWhatLoses(t *testing.T) {
	var appended, dropped Run
	appended.Summarize(madeUpSamples("append", 32000, 16))
	assert.Equal(t, "At 16 messages, Encode incremental runs 0.50× as fast as full (rerender not measured).", appended.Finding)
	dropped.Summarize(madeUpSamples("drop", 1000, 16))
	assert.Equal(t, "At 16 messages, Encode incremental runs 16× as fast as full (edit=drop).", dropped.Finding)
}
