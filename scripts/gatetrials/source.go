package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/loopbench/loopbench/internal/verdict"
)

// A change is a kind of regression that can be planted.
type change struct {
	name      string
	kind      verdict.Kind // of the finding that it calls for
	extraWork int          // in percent
	statement string
}

var (
	threePercent = change{name: "+3% work", kind: verdict.KindTime, extraWork: 3}
	paused       = change{name: "+20% work between StartTimer and StopTimer", kind: verdict.KindTime, extraWork: 20}
	tenPercent   = change{name: "+10% work", kind: verdict.KindTime, extraWork: 10}
	quarter      = change{name: "+25% work", kind: verdict.KindTime, extraWork: 25}
	sleep        = change{name: "added sleep", kind: verdict.KindTime, statement: "time.Sleep(pause)"}
	allocation   = change{name: "added allocation", kind: verdict.KindAllocs, statement: "kept = make([]byte, 96)"}
	quadratic    = change{name: "linear turned quadratic", kind: verdict.KindGrowth}

	changes = []change{threePercent, tenPercent, quarter, paused, sleep, allocation, quadratic}
)

// A plant is a change in one function, which one benchmark runs.
type plant struct {
	change
	benchmark, function string
}

// choosePlants spreads several changes over different benchmarks, and leaves
// others alone. If small is set, they are five rises of 3%.
func choosePlants(random *rand.Rand, small bool) []plant {
	free := slices.Clone(kernels)
	random.Shuffle(len(free), func(i, j int) { free[i], free[j] = free[j], free[i] })
	plants := []plant{{quadratic, "BenchmarkDistinct", "Distinct"}, {paused, "BenchmarkPaused", "Paused"}}
	inKernels := []change{allocation, sleep, quarter, quarter, tenPercent, tenPercent, tenPercent}
	if small {
		plants, inKernels = nil, slices.Repeat([]change{threePercent}, 5)
	}
	for _, c := range inKernels {
		// One more allocation among hundreds is under the threshold, as it should be.
		i := slices.IndexFunc(free, func(k kernel) bool { return c != allocation || !k.allocates })
		function := free[i].name + stages[random.IntN(len(stages))].suffix
		plants = append(plants, plant{c, "Benchmark" + free[i].name, function})
		free = slices.Delete(free, i, i+1)
	}
	return plants
}

// chooseFive returns a pattern for five benchmark functions: those of the plants, or
// without plants, any. At a low threshold, all of them would take minutes a run.
func chooseFive(random *rand.Rand, plants []plant) string {
	var names []string
	for _, p := range plants {
		names = append(names, p.benchmark)
	}
	if names == nil {
		names = []string{"BenchmarkDistinct", "BenchmarkPaused"}
		for _, k := range kernels {
			names = append(names, "Benchmark"+k.name)
		}
		random.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
	}
	return "^(" + strings.Join(names[:5], "|") + ")$"
}

// library returns the code under test. Each call makes other harmless choices,
// all of which reach the binary: the order of functions, further functions and
// data that are linked in, and what is on the heap before a benchmark starts.
func library(random *rand.Rand, plants []plant) string {
	planted := map[string]change{}
	for _, p := range plants {
		planted[p.function] = p.change
	}
	parts := []string{linearDistinct, fmt.Sprintf(shortOp, 100+planted["Paused"].extraWork)}
	if planted["Distinct"] == quadratic {
		parts[0] = quadraticDistinct
	}
	for _, k := range kernels {
		var calls []string
		first := 0
		for _, stage := range stages {
			name := k.name + stage.suffix
			c := planted[name]
			parts = append(parts, fmt.Sprintf(
				"\nfunc %s() (sum int) {\n\t%s\n\tfor i := range %d {\n"+
					"\t\ttext := texts[(%d+i)%%len(texts)]\n\t\t%s\n\t}\n\treturn sum\n}\n",
				name, c.statement, stage.texts+c.extraWork, first, k.body))
			calls, first = append(calls, name+"()"), first+stage.texts
		}
		parts = append(parts, fmt.Sprintf("\nfunc %s() int { return %s }\n", k.name, strings.Join(calls, " + ")))
	}
	for i := range 1 + random.IntN(6) {
		parts = append(parts, fmt.Sprintf(`
var table%[1]d [%[2]d]int

func init() {
	spare := make([]int, %[3]d)
	hooks = append(hooks, func(x int) int {%[4]s
		return x + spare[x]
	})
}
`, i, 1+random.IntN(500), 1+random.IntN(4000),
			strings.Repeat(fmt.Sprintf("\n\t\tx += table%d[x]", i), 1+random.IntN(20))))
	}
	random.Shuffle(len(parts), func(i, j int) { parts[i], parts[j] = parts[j], parts[i] })
	return libraryHeader + strings.Join(parts, "")
}

// benchmarks returns the test file, in both styles of loop.
func benchmarks() string {
	text := benchmarkHeader
	for i, k := range kernels {
		loop := "for b.Loop()"
		if i%2 == 1 {
			loop = "b.ResetTimer()\n\tfor range b.N"
		}
		text += fmt.Sprintf("\nfunc Benchmark%s(b *testing.B) {\n\t%s\n\t%s {\n\t\tsink += %[1]s()\n\t}\n}\n",
			k.name, k.setup, loop)
	}
	return text
}
