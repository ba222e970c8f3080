package rounds_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/loopbench/loopbench/internal/phases"
	"github.com/loopbench/loopbench/internal/rounds"
)

// The readers are tested through the analysis, whose totals are what a user sees of them.

func readWith(opts rounds.Options, text string) (*phases.Summary, error) {
	opts.Stdin = strings.NewReader(text)
	return phases.Analyze(context.Background(), []string{"-"}, opts)
}

func read(t *testing.T, text string) *phases.Summary {
	t.Helper()
	s, err := readWith(rounds.Options{}, text)
	require.NoError(t, err)
	return s
}

// readFiles saves each text as a file, and reads them together.
func readFiles(t *testing.T, texts ...string) *phases.Summary {
	t.Helper()
	var paths []string
	dir := t.TempDir()
	for i, text := range texts {
		paths = append(paths, filepath.Join(dir, string(rune('a'+i))))
		require.NoError(t, os.WriteFile(paths[i], []byte(text), 0o666))
	}
	s, err := phases.Analyze(t.Context(), paths, rounds.Options{})
	require.NoError(t, err)
	return s
}

type times = map[string]float64

func totalsOf(s *phases.Summary) times {
	all := times{}
	for _, p := range s.Phases {
		all[p.Name] = p.Total
	}
	return all
}
