package main

import (
	"bytes"
	"os"
	"path/filepath"
	"runtime/pprof"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFlameCommand(t *testing.T) {
	var profile bytes.Buffer
	require.NoError(t, pprof.Lookup("goroutine").WriteTo(&profile, 0))
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("g.pb.gz", profile.Bytes(), 0o666))
	require.NoError(t, os.WriteFile("notes.txt", []byte("BenchmarkA 1 2 ns/op\n"), 0o666))

	for args, want := range map[string]string{
		"g.pb.gz":                               ".loopbench/g.flame.html",
		"- --sample goroutine --out there":      "there/stdin.goroutine.flame.html",
		"g.pb.gz -base - -ops 1 --base-ops 2.5": ".loopbench/g.diff.flame.html",
		"g.pb.gz -o page.html":                  "page.html",
	} {
		code, stdout, stderr := runCLI(t, profile.String(), strings.Fields("flame "+args)...)
		require.Equal(t, exitOK, code, stderr)
		assert.Equal(t, filepath.FromSlash(want)+"\n", stdout)
		assert.Contains(t, fileText(t, want), "TestFlameCommand")
	}
	for args, want := range map[string]string{
		"":                     "name one profile",
		"absent.pprof":         "absent.pprof",
		"notes.txt":            "notes.txt: not a pprof profile",
		"g.pb.gz --sample cpu": "choose one of goroutine",
		"g.pb.gz --ops 3":      "go together",
		"- --base -":           "only one",
	} {
		code, _, stderr := runCLI(t, "", strings.Fields("flame "+args)...)
		assert.Equal(t, exitNoVerdict, code)
		assert.Contains(t, stderr, want)
	}
}
