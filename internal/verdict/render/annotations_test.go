package render

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/loopbench/loopbench/internal/verdict"
)

func TestAnnotations(t *testing.T) {
	at := func(name, file string, line int) verdict.Finding {
		return verdict.Finding{ID: verdict.ID{Benchmark: name}, Summary: "up 5%\n::stop", Culprit: "x/p.F", File: file, Line: line}
	}
	r := &verdict.Result{
		Findings: []verdict.Finding{at("A", "a,b:c%.go", 3), at("B", "a,b:c%.go", 3), at("C", "", 0), at("D", "../d.go", 1), at("E", "/e.go", 1)},
		Allowed:  []verdict.Finding{at("F", "f.go", 1)},
	}
	var out strings.Builder
	Annotations(&out, r)
	assert.Equal(t, `::error file=a%2Cb%3Ac%25.go,line=3,title=Benchmark regression::`+
		`A: up 5%25\n::stop%0AB: up 5%25\n::stop%0Aculprit: p.F at a,b:c%25.go:3`+"\n", out.String())
}
