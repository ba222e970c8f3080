package rounds_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loopbench/loopbench/internal/phases"
)

func TestOwnPhasesStayRecognisable(t *testing.T) {
	for column, want := range map[string]string{
		"Vector-DB (ms)": "vector_db", "vectorDbMs": "vector_db", "search/ms": "search", "search: ms": "search",
		"c++_ms": "c++", "I/O [ms]": "i/o", "<img/src=x>_ms": "<img/src=x>", "🔥_ms": "🔥",
		"构建_ms": "构建", "खोज_ms": "खोज", "ค้นหา_ms": "ค้นหา", "Χρόνος_ms": "χρόνος", "🛠️ tool_ms": "tool",
	} {
		s := read(t, "round,"+column+",c#_ms,model_ms\n1,250,500,1000\n")
		assert.Equal(t, times{want: 0.25, "c#": 0.5, "model": 1}, totalsOf(s), column)

		budget, err := phases.P95Budget(column + "=200ms")
		require.NoError(t, err)
		s.Check([]phases.Budget{budget})
		assert.Equal(t, phases.Broken, s.Budgets[0].Status, column)
	}
}
