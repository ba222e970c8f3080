// Package bench runs loopbench's suite under "go test -bench". The cases are
// defined in internal/suite, and docs/benchmarks.md says how to read them.
//
//	go test ./bench -bench Encode
//	go test ./bench -bench . -corpus transcript.json
//	go test ./bench -bench . -sizes 16 -benchtime 1x
package bench

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/loopbench/loopbench/internal/corpus"
	"github.com/loopbench/loopbench/internal/escape"
	"github.com/loopbench/loopbench/internal/suite"
)

var (
	corpusFlag = flag.String("corpus", "", "take the history from the transcript in this `file` (default: generated)")
	sizesFlag  = flag.String("sizes", "", "run every benchmark at these comma-separated history `sizes`, such as 16,64")
)

var cases []suite.Case

func TestMain(m *testing.M) {
	flag.Parse()
	if err := load(flag.Lookup("test.bench").Value.String()); err != nil {
		fmt.Fprintln(os.Stderr, escape.Line(err.Error()))
		os.Exit(2)
	}
	m.Run()
}

func load(pattern string) error {
	sizes, err := suite.ParseSizes(*sizesFlag)
	if err != nil {
		return fmt.Errorf("-sizes: %w", err)
	}
	source, err := corpus.Load(locate(*corpusFlag), os.Stdin)
	if err != nil {
		return fmt.Errorf("-corpus: %w", err)
	}
	cases = suite.Cases(source, sizes, pattern)
	if pattern == "" {
		return nil
	}
	selected, _ := suite.Select(cases, pattern) // Package testing reports a bad pattern.
	warning, err := suite.Check(selected)
	if err != nil {
		return err
	}
	if warning != "" {
		fmt.Fprintln(os.Stderr, "Note:", escape.Line(warning))
	}
	suite.WriteCorpus(os.Stdout, source, selected)
	return nil
}

// locate resolves a path that is relative to the user's working directory, since
// "go test" runs the binary in the package's folder. On Linux, /proc has the go
// command's directory. Elsewhere it tries this folder and the repository's root.
func locate(path string) string {
	if path == "" || path == "-" || filepath.IsAbs(path) {
		return path
	}
	parent := fmt.Sprintf("/proc/%d/", os.Getppid())
	if name, _ := os.ReadFile(parent + "comm"); strings.TrimSpace(string(name)) == "go" {
		if dir, err := os.Readlink(parent + "cwd"); err == nil && exists(filepath.Join(dir, path)) {
			return filepath.Join(dir, path)
		}
	}
	if fromRoot := filepath.Join("..", path); !exists(path) && exists(fromRoot) {
		return fromRoot
	}
	return path
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
