package main

import (
	"context"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestCtrlCEndsAWaitForStdin(t *testing.T) {
	for _, line := range []string{"report -", "compare - testdata/compare/v1-run.txt", "flame -", "run --corpus -", "replay -"} {
		stdin, keyboard := io.Pipe()
		ctx, interrupt := context.WithCancel(t.Context())
		go func() {
			_, _ = io.WriteString(keyboard, "{") // It returns once the command is reading.
			interrupt()
		}()
		var stderr strings.Builder
		code := execute(ctx, append(strings.Fields(line), "--out", t.TempDir()), stdin, io.Discard, &stderr)
		assert.Equal(t, exitNoVerdict, code, line)
		assert.Contains(t, stderr.String(), "interrupted", line)
		assert.NoError(t, keyboard.Close())
	}
}
