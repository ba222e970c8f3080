package render

import (
	"encoding/xml"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loopbench/loopbench/internal/verdict"
	"github.com/loopbench/loopbench/internal/view/page/pagetest"
)

func parseJUnit(t *testing.T, r *verdict.Result) (report junitReport) {
	text, err := junit(r)
	require.NoError(t, err)
	require.NoError(t, xml.Unmarshal(text, &report))
	return report
}

func TestJUnitFailsExactlyWhenTheBuildDoes(t *testing.T) {
	r := example(pagetest.AsIs)
	for _, step := range []struct {
		change            func()
		failures, skipped int
	}{
		{func() {}, 2, 4},
		{func() { r.Findings = nil }, 0, 4},
		{func() { r.Strict = true }, 1, 3},
		{func() { r.Inconclusive = nil }, 0, 3},
	} {
		step.change()
		r.Settle()
		suite := parseJUnit(t, r).Suite
		assert.Equal(t, []int{len(suite.Cases), step.failures, step.skipped}, []int{suite.Tests, suite.Failures, suite.Skipped})
		assert.Equal(t, r.Failed(), suite.Failures > 0)
	}
}
