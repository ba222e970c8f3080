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
	corpusFlag = flag.String("corpus", "", "benchmark on the transcript in `file` (default: a generated one)")
	sizesFlag  = flag.String("sizes", "", "run every form at these `sizes`, such as 16,64, whatever its cap")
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
	suite.WriteCorpus(os.Stdout, source, suite.Note(selected))
	return nil
}

// locate finds a file that was named from where the user stands, which "go test"
// leaves for the package's folder. Linux can say where that was. Elsewhere the
// likely places are the package's folder and the root of the repository.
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
