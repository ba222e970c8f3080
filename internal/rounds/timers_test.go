package rounds_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/loopbench/loopbench/internal/phases"
	"github.com/loopbench/loopbench/internal/rounds"
)

func TestSpellingsOfTheSameTwoRounds(t *testing.T) {
	const csv = "round,rebuild_ms,model_ms\n1,100.5,1200\n2,200,2300.5\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(csv)
	require.NoError(t, err)
	var packed bytes.Buffer
	zip := gzip.NewWriter(&packed)
	_, err = io.WriteString(zip, csv)
	require.NoError(t, err)
	require.NoError(t, zip.Close())

	for name, text := range map[string]string{
		"csv": csv, "utf-16": utf16, "gzip": packed.String(),
		"bom and crlf":     "\ufeff" + strings.ReplaceAll(csv, "\n", "\r\n"),
		"old mac":          strings.ReplaceAll(csv, "\n", "\r"),
		"title":            "Model timings, build 7\n\n,,\n" + csv,
		"excel hint":       "sep=;\nRound;Rebuild (ms);MODEL_MS\n1;100,5;1.200\n;;\n2;200;2.300,5",
		"tabs":             "round\tbuildMs\tinference_ms\n1\t100.5\t1,200\n2\t200\t2 300.5\n",
		"quoted commas":    "build_ms,wait_ms\n\"100,5\",1200\n200,\"2300,5\"\n",
		"padded":           "build_ms , model_ms ,\n 100.5 , \"1200\",\n200, 2300.5,\n",
		"units row":        "round,build,model\n,ms,(s)\n1,100.5,1.2\n2,200,2.3005\n",
		"units in values":  "build,model\n100.5ms,1.2 s\n200000µs,0:00:02.3005\n",
		"joined files":     "build_ms,model_ms\n100.5,1200\nbuild_ms,model_ms\n200,2300.5\n",
		"total row":        csv + "Total,300.5,3500.5\n",
		"data frame index": ",build_s,model_s\n0,0.1005,1.2\n1,0.2,2.3005\n",
		"long csv":         "round,phase,ms\n1,build,100.5\n1,model,1200\n2,rebuild,200\n2,wait,2300.5\n",
		"long json":        `[{"phase":"build","seconds":0.1005},{"phase":"llm","seconds":1.2},{"phase":"build","seconds":0.2},{"phase":"llm","seconds":2.3005}]`,
		"jsonl":            `{"build":0.1005,"model":1.2}` + "\n\n" + `{"model":2.3005,"build":2e-1}`,
		"lenient json":     "{\"build\":0.1005,\"model\":1.2,\"id\":NaN,\"id\":-Infinity,\"note\":\"\xff\\ud800\"}\x1e" + `{"build":0.2,"model":2.3005}`,
		"json title":       "[INFO] timings\n" + `{"Build":"0.1005","Model":1.2},{"Build":0.2,"Model":2.3005}`,
		"unit key":         `{"unit":"ms","rounds":[{"build":100.5,"model":1200},{"build":200,"model":2300.5}]}`,
		"nested":           `{"round":1,"timings_ms":{"build":100.5,"model":1200},"args":{"timeout_s":9,"x":4}} {"round":2,"timings_ms":{"build":200,"model":2300.5}}`,
		"object per phase": `{"build":{"ms":100.5},"model":{"name":"m","latency_s":1.2}} {"build":{"ms":200},"model":{"latency_s":2.3005}}`,
		"lists":            `{"build":[0.1005,0.2],"wait":[1.2,2.3005],"bytes":[10,20],"model":"gpt-4o"}`,
		"lists by name":    `{"naive":{"build_us":[100500,200000],"wait_ns":[1200000000,2300500000]}}`,
		"calls in a round": `{"build":0.1005,"model":[1,0.2]} {"build":0.2,"model":[2.3005]}`,
		"counters and ids": `{"id":7,"ts":1767225600.5,"model":"gpt-4o","build_ms":100.5,"model_ms":1200,"count":3,"tools":2,"status":200,"temperature":0.7,"timeout_s":30}` + "\n" +
			`{"id":8,"ts":1767225609.5,"model":"gpt-4o","build_ms":200,"model_ms":2300.5,"count":4,"tools":0,"status":200,"temperature":0.7,"timeout_s":30}`,
		"bare counters": `{"i":1,"build":0.1005,"model":1.2,"count":3,"widgets":12,"when":1767225600.5,"cost_usd":0.2}` + "\n" +
			`{"i":2,"build":0.2,"model":2.3005,"count":5,"widgets":14,"when":1767225609.5,"cost_usd":0.3}`,
	} {
		t.Run(name, func(t *testing.T) {
			s := read(t, text)
			assert.Equal(t, times{"build": 0.3005, "model": 3.5005}, totalsOf(s))
			assert.Equal(t, 2, s.Rounds)
		})
	}
}

func TestWhatIsReadAndWhatIsSaid(t *testing.T) {
	for name, c := range map[string]struct {
		text    string
		want    times
		warning string
	}{
		"own phase":         {`{"model":1.5,"retrieval":0.25,"count":0.5}`, times{"model": 1.5, "retrieval": 0.25, "count": 0.5}, ""},
		"own with unit":     {"model_ms,Rerank Time (ms),score\n1500,250,0.5\n", times{"model": 1.5, "rerank": 0.25}, ""},
		"total":             {"build_ms,model_ms,total_ms\n100,800,1000\n", times{"build": 0.1, "model": 0.8, "unaccounted": 0.1}, ""},
		"total alone":       {`{"total":120,"inference":80}`, times{"model": 80, "unaccounted": 40}, ""},
		"total too small":   {`{"build":1,"model":2,"wall":2.5}`, times{"build": 1, "model": 2}, "stdin:1: the phases add up to more than the total"},
		"running clock":     {"model_s,elapsed_s\n1,1.1\n1,2.2\n1,3.3\n", times{"model": 3}, "running clock"},
		"mixed units":       {`{"build":2,"model_ms":500}`, times{"build": 2, "model": 0.5}, `"build" has no unit`},
		"maybe a counter":   {`{"model":2,"widgets":1}`, times{"model": 2, "widgets": 1}, "if it is a counter"},
		"two of one phase":  {`{"wait":2,"inference":1}`, times{"model": 3}, "added up as model"},
		"semicolons":        {"build;model\n1,900;3,100\n", times{"build": 1.9, "model": 3.1}, ""},
		"points":            {"build;model\n1.900;3.100\n", times{"build": 1.9, "model": 3.1}, "--decimal comma"},
		"gap":               {`{"model":1,"tool":null}` + "\n" + `{"model":1,"tool":2}`, times{"model": 2, "tool": 2}, `stdin:1: "tool" has no value`},
		"untimed row":       {`{"model":1}` + "\n" + `{"event":"done"}`, times{"model": 1}, "stdin:2: skipped a row that has no phase time"},
		"cut json":          {`{"model":1}` + "\n" + `{"model":2,"bui`, times{"model": 1}, "stdin:2: the last line is cut short"},
		"cut, then saved":   {`{"model":1}` + "\n" + `{"model":2,"bui` + "\r\n", times{"model": 1}, "stdin:2: the last line is cut short"},
		"cut csv":           {"model_s,tool_s\n1,2\n3", times{"model": 1, "tool": 2}, "stdin:3: the last line is cut short"},
		"total among lists": {`{"model":[1,1],"total":9}`, times{"model": 2}, "one number among lists"},
		"setting":           {`{"model":1,"timeout_s":30}`, times{"model": 1}, `"timeout_s" is left out`},
		"cut after a comma": {"model_s,tool_s\n1,2\n3,", times{"model": 1, "tool": 2}, "stdin:3: the last line is cut short"},
		"uneven lists":      {`{"model":[1,1,1],"tool":[2]}`, times{"model": 3, "tool": 2}, "differ in length"},
	} {
		t.Run(name, func(t *testing.T) {
			s := read(t, c.text)
			assert.Equal(t, c.want, totalsOf(s))
			if c.warning == "" {
				assert.Empty(t, s.Warnings)
			} else {
				assert.Contains(t, strings.Join(s.Warnings, "\n"), c.warning)
			}
		})
	}
}

func TestBadInputNamesThePlaceAndTheCause(t *testing.T) {
	const good = `{"build":1,"model":2}` + "\n"
	for text, want := range map[string]string{
		"":                                    "stdin:1: the file is empty",
		" \n\n":                               "stdin:1: the file is empty",
		"[]":                                  "stdin:1: no rounds or spans",
		"hello, world\n":                      "stdin:1: found neither JSON nor a CSV header",
		"\x0a\x00\x12":                        "not a text file",
		"build_ms,model_ms\n":                 "stdin:1: the file has a header and no rows",
		`{"a":1.5,"b":2.5}`:                   "stdin:1: no phase times",
		`{"build":0,"model":0}`:               "every time is zero",
		`{"build":1,"mod`:                     "stdin:1: the file ends in the middle",
		good + `{"build":-1,"model":2}`:       `stdin:2: "-1" in "build" is negative`,
		good + `{"build":NaN,"model":2}`:      `stdin:2: "NaN" in "build" is not a finite number`,
		good + `{"build":1e999,"model":2}`:    `stdin:2: "1e999" in "build" is not a finite number`,
		good + `{"build":"slow","model":2}`:   `stdin:2: "slow" in "build" is not a number`,
		good + `{"build":true,"model":2}`:     `stdin:2: "true" in "build" is not a number`,
		good + `{"model":1767225600.5}`:       "stdin:2: \"1767225600.5\" in \"model\" is years",
		good + `{"model":1,"gen_tokens":-5}`:  `stdin:2: "-5" in "gen_tokens" is negative`,
		good + "oops\n" + good:                `stdin:2: invalid JSON: found "oops"`,
		good + `{"build":1,"mo` + "\n" + good: "stdin:2: invalid JSON",
		good + `{"build":1,` + "\n" + good:    "stdin:2: the record that starts here is broken",
		good + `{"build":` + "\n" + good:      "stdin:2: the line is cut short, and is not the last",
		`{"model_ms":1000,"model_s":1}`:       "both give the time of model",
		"{\"wait\":[\n1,\n-2\n]}":             `stdin:3: "-2" in "wait" is negative`,
		"build_s,model_s\n1,2\nnan,2\n":       `stdin:3: "nan" in "build_s" is not a finite number`,
		"build_s,model_s\n1\n1,2\n":           "stdin:2: the row has 1 fields",
		"build_s,model_s\n1,5,2,5\n":          "stdin:2: the row has 4 fields",
		"build_s,model_s\n1,\"2\n3,4\n5,6\n":  "stdin:2: ",
		"build_ms,model_ms\n12,\"1,234\"\n":   `stdin:2: "1,234" in "model_ms" could be 1.234 or 1234`,
		"build_ms;model_ms\n12;1,234\n":       "--decimal",
		"build_ms,model_ms\ns,s\n1,2\n":       "stdin:2: \"build_ms\" is in milliseconds by its name",
	} {
		_, err := readWith(rounds.Options{}, text)
		assert.ErrorContains(t, err, want, "%q", text)
	}
}

func TestOptionsSettleWhatIsOpen(t *testing.T) {
	assert.Contains(t, read(t, `{"model":2}`).Notes[0], "read as seconds")
	assert.Empty(t, read(t, `{"model_s":2}`).Notes)

	s, err := readWith(rounds.Options{Unit: "ms"}, `{"model":2000,"tool_s":1}`)
	require.NoError(t, err)
	assert.Equal(t, times{"model": 2, "tool": 1}, totalsOf(s))

	for decimal, want := range (times{"comma": 1.234, "point": 1234}) {
		s, err := readWith(rounds.Options{Decimal: decimal}, "model_s\tround\n1,234\t1\n")
		require.NoError(t, err)
		assert.Equal(t, want, s.Model)
	}
}

func TestCancelEndsTheReading(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := phases.Analyze(ctx, []string{"-"}, rounds.Options{Stdin: strings.NewReader(`{"model":1}`)})
	assert.ErrorIs(t, err, context.Canceled)
}

func TestRuns(t *testing.T) {
	names := func(s *phases.Summary) (names []string) {
		for _, run := range s.ByRun {
			names = append(names, run.Name)
		}
		return names
	}
	assert.Equal(t, []string{"run 2", "run 3", "run 1"}, names(read(t, `{"model":1,"tool":1} {"model":1,"tool":3} {"model":1,"tool":2}`)))
	assert.Equal(t, []string{"run 1", "run 2"}, names(read(t, "round,model_s\n0,1\n1,1\n0,1\n1,1\n")))
	assert.Equal(t, []string{"a: x", "b: x"}, names(readFiles(t, `{"run":"x","model":1}`, "run,model\nx,1\n")))

	s := read(t, "run,model_s,tool_s\na,1,1\nb,2,5\na,4,2\n")
	assert.Equal(t, []phases.RunRow{
		{Name: "b", Rounds: 1, Wall: 7, Times: times{"model": 2, "tool": 5}},
		{Name: "a", Rounds: 2, Wall: 8, Times: times{"model": 5, "tool": 3}},
	}, s.ByRun)
	assert.Equal(t, phases.RoundRow{First: 1, Last: 1, Count: 2, Wall: 4.5, Times: times{"model": 1.5, "tool": 3}}, s.ByRound[0])
}
