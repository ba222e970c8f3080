package policyfile

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func parse(t require.TestingT, text string) File {
	f, err := Parse([]byte(text))
	require.NoError(t, err, text)
	return f
}

const acceptA = "accept:\n  - benchmark: A\n"

// mistakes holds the start of each text's error, after the file's name.
var mistakes = map[string]string{
	"changed: true\ntreshold: 5%\n":                 `2: unknown key "treshold": the keys of the file are accept, allocs-threshold,`,
	"benchmarks:\n  - bench: A\n\n    skip: true\n": `4: unknown key "skip": the keys of an item of "benchmarks" are`,
	"metrics:\n  x:\n    best: higher\n":            `3: unknown key "best": the keys of "x" are better, threshold`,
	acceptA + "    max: 3%\n":                       `3: unknown key "max"`,
	"<<: {changed: true}\n":                         `1: unknown key "<<"`,

	"- a\n":                        `1: the file must be a set of "key: value" lines`,
	"skip: A\n":                    `1: "skip" must be a list`,
	"skip:\n  - [A]\n":             `2: an item of "skip" must be a single value`,
	"skip:\n  - ''\n":              `2: an item of "skip" has no value`,
	"benchmarks:\n  -\n":           `2: an item of "benchmarks" needs the key "bench"`,
	"? [a]\n: b\n":                 `1: a key must be a single value`,
	"threshold:\n":                 `1: "threshold" has no value`,
	"prepare: &a x\nskip: [*a]\n":  `2: an item of "skip" is an alias`,
	"changed: maybe\n":             `1: "changed" is "maybe": want true or false`,
	"threshold: 0.05\n":            `1: "threshold" is "0.05": write 5% or 0.05%`,
	"threshold: NaN\n":             `1: "threshold" is "NaN": want a percentage above zero`,
	"wall-threshold: Inf%\n":       `1: "wall-threshold" is "Inf%": want a percentage above zero`,
	"growth-threshold: 0\n":        `1: "growth-threshold" is "0": want a number above zero`,
	"min-bytes: -1\n":              `1: "min-bytes" is "-1": want a number of zero or more`,
	"benchtime: 1000\n":            `1: "benchtime" is "1000": want a time such as`,
	"skip:\n  - A\n  - B(\n":       `3: an item of "skip" is "B(": error parsing regexp`,
	"benchmarks:\n  - bench: '*'":  `2: "bench" is "*": error parsing regexp`,
	"metrics:\n  x: {}\n":          `2: "x" needs the key "better"`,
	"metrics:\n  x: {better: up}":  `2: "better" is "up": want higher or lower`,
	"metrics:\n  ns/op: {}\n":      `2: ns/op is always judged`,
	"metrics:\n  hit rate: {}\n":   `2: a key is "hit rate": want a unit`,
	"benchmarks: [{package: ./a}]": `1: "package" is "./a": want the whole import path`,

	"benchmarks:\n  - bench: A\n    budget: 0 allocs\n":    `3: "budget" must be a set of "key: value" lines`,
	"benchmarks:\n  - bench: A\n    budget: {B/op: 1ms}\n": `3: "B/op" is "1ms": want a number`,

	acceptA:                                           `2: an acceptance needs the key "kind", unless`,
	acceptA + "    up-to: 3\n":                        `2: an acceptance needs the key "kind", unless`,
	acceptA + "    kind: speed\n":                     `3: "kind" is "speed": want one of time,`,
	acceptA + "    kind: time\n":                      `2: an acceptance of kind time needs the key "up-to"`,
	acceptA + "    kind: time\n    up-to: .inf\n":     `4: "up-to" is ".inf": want the largest change`,
	acceptA + "    kind: missing\n    up-to: 3%\n":    `2: an acceptance of kind missing takes no key "up-to"`,
	acceptA + "    kind: metric\n    up-to: 3%\n":     `2: an acceptance of kind metric needs the key "unit"`,
	acceptA + "    kind: growth\n    up-to: 3%\n":     `2: for kind growth, "up-to" is the worst`,
	"changed: true\n\nchanged: true\n":                `3: the key "changed" is already on line 1`,
	"skip:\n  - A\n  - A\n":                           `3: this pattern is already on line 2`,
	"benchmarks:\n  - bench: A\n  - bench: A\n":       `3: an item for "A" is already on line 2`,
	"changed: true\n---\nchanged: false\n":            `2: a second document`,
	"changed: true\nskip:\n\t- A\n":                   `3: not valid YAML`,
	"changed: true\nprepare: \x01\nthreshold: 3%\n":   `2: not valid YAML`,
	"changed: true\nprepare: \xff\nthreshold: 3%\n":   `2: not valid YAML`,
	"changed: true\nprepare: 'a\nthreshold: 3%\n":     `2: not valid YAML`,
	acceptA + "    kind: time\n   up-to: 3%\nskip:\n": `4: not valid YAML`,

	acceptA + "    kind: failed\n  - {benchmark: A, kind: failed, reason: again}\n": `4: this acceptance is already on line 2`,
}

func TestAMistakeIsNamedWithItsLine(t *testing.T) {
	for text, want := range mistakes {
		for _, newline := range []string{"\n", "\r\n"} {
			_, err := Parse([]byte(strings.ReplaceAll(text, "\n", newline)))
			assert.ErrorContains(t, err, Name+":"+want, "%q", text)
		}
	}
}

func manualExamples(t require.TestingT) (page string, examples []string) {
	text, err := os.ReadFile("../../docs/gate-policy.md")
	require.NoError(t, err)
	for _, match := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(string(text), -1) {
		examples = append(examples, match[1])
	}
	require.NotEmpty(t, examples)
	return string(text), examples
}

func TestTheManualHasValidExamplesAndEveryKey(t *testing.T) {
	page, examples := manualExamples(t)
	for _, example := range examples {
		assert.NotEqual(t, parse(t, ""), parse(t, example))
	}
	for _, text := range []string{"x: 1", "benchmarks: [x: 1]", "accept: [x: 1]"} {
		_, err := Parse([]byte(text))
		require.Error(t, err)
		for key := range strings.SplitSeq(strings.SplitN(err.Error(), " are ", 2)[1], ", ") {
			assert.Contains(t, page, "`"+key)
		}
	}
}

func FuzzParse(f *testing.F) {
	_, examples := manualExamples(f)
	for _, text := range examples {
		f.Add(text)
	}
	for text := range mistakes {
		f.Add(text)
	}
	hasLine := regexp.MustCompile(`^\.loopbench\.yml:[1-9]\d*: `)
	f.Fuzz(func(t *testing.T, text string) {
		file, err := Parse([]byte(text))
		if err != nil {
			require.Regexp(t, hasLine, err.Error())
			return
		}
		p := file.Apply(defaults(), nil)
		require.NoError(t, p.Thresholds.Validate())
		for _, o := range p.Overrides {
			require.NoError(t, p.With(o).Thresholds.Validate())
		}
		require.Empty(t, file.Loosened(file))
		require.Contains(t, File{}.Loosened(file), Name+" is deleted.")
	})
}
