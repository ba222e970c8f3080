package benchcode

import (
	"fmt"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func folder(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, text := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o777))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666))
	}
	return dir
}

var sample = map[string]string{
	"export_test.go": "\ufeffpackage p\r\nvar Parse, Unused = parse, 1\r\nvar Spare = spare\r\n",
	"a_test.go": `package p_test

import ("embed"; "fmt"; "math/rand"; "testing"; "m/p")

//go:embed words/*.txt
var words string

//go:embed other
var other embed.FS

var (
	cases = p.Cases()
	table []int
)

const (
	small = iota
	large
)

type input struct{}

func (input) String() string { return "" }

func init() { table = p.Fill() }
func TestMain(m *testing.M) { p.Start() }

func BenchmarkA(b *testing.B) {
	cases := rand.Intn(large)
	b.Run("label", func(*testing.B) { p.Parse(input{}, cases, words, "../fixtures/x") })
}
func BenchmarkB(b *testing.B) { p.Sum(table) }; func TestC(t *testing.T) { fmt.Print(cases, other) }
`,
}

// edited returns the sample, with each of the pairs' old text replaced by the new.
func edited(t *testing.T, pairs ...string) *Code {
	files := map[string]string{}
	for name, text := range sample {
		files[name] = strings.NewReplacer(pairs...).Replace(text)
	}
	c, err := Read(folder(t, files), slices.Collect(maps.Keys(files)), "m")
	require.NoError(t, err)
	return c
}

func TestSameLooksOnlyAtWhatABenchmarkNeeds(t *testing.T) {
	for edit, same := range map[[2]string]bool{
		{"p.Cases()", "nil"}: true, {"= spare", "= 1"}: true, {"p.Sum", "p.Add"}: true,
		{"Intn(large)", "Intn( // Why.\nlarge,\n)"}: true,
		{"= parse", "= fast"}:                       false, {"iota", "iota + 1"}: false, {`return ""`, `return "x"`}: false,
		{"p.Start", "p.Begin"}: false, {"math/rand", "math/rand/v2"}: false, {"words/*", "words/a*"}: false,
	} {
		assert.Equal(t, same, Same(edited(t), edited(t, edit[:]...), "BenchmarkA"), edit)
	}
	assert.False(t, Same(edited(t, "Intn(large)", "Intn(8, -4)"), edited(t, "Intn(large)", "Intn(8 - 4)"), "BenchmarkA"))
	moved := edited(t, `"m/p"`, `"m/v2/p"`)
	moved.module = "m/v2"
	assert.True(t, Same(edited(t), moved, "BenchmarkA"))
}

func TestCompareTellsARenameFromAReplacement(t *testing.T) {
	for body, want := range map[string]Likeness{
		"p.Sum(table)": Identical, "for b.Loop() { p.Sum(p.More()) }": Similar, "p.Add(table)": Unlike,
	} {
		after := edited(t, "BenchmarkB", "BenchmarkZ", "p.Sum(table)", body)
		assert.Equal(t, want, Compare(edited(t), "BenchmarkB", after, "BenchmarkZ"), body)
	}
	for name, want := range map[string]Likeness{"BenchmarkBSmall": Similar, "BenchmarkZ": Unlike} {
		after := edited(t, "BenchmarkB", name)
		before := edited(t, "p.Sum(table)", "p.Sum(p.More())")
		assert.Equal(t, want, Compare(before, "BenchmarkB", after, name), name)
	}
}

func TestTheStandardLibraryIsNotUnderTest(t *testing.T) {
	before := edited(t, "p.Sum(table)", "p.Sum(rand.Perm(9))")
	assert.Equal(t, Similar, Compare(before, "BenchmarkB", edited(t, "BenchmarkB", "BenchmarkZ"), "BenchmarkZ"))
	after := edited(t, "BenchmarkB", "BenchmarkBig", "p.Sum(table)", "p.Add(rand.Perm(9))")
	assert.Equal(t, Unlike, Compare(before, "BenchmarkB", after, "BenchmarkBig"))
}

func TestABenchmarkIsRenamedWithItsFunction(t *testing.T) {
	read := func(program, name string) *Code {
		c, err := Read(folder(t, map[string]string{
			"p.go": "package p\n" + program, "p_test.go": "package p\nfunc Benchmark" + name + "() { " + name + "() }",
			"empty.go": "",
		}), []string{"p_test.go"}, "m")
		require.NoError(t, err)
		return c
	}
	for program, want := range map[string]Likeness{
		"func Total() { a() }": Similar, "func Total() { b() }": Unlike, "func Total() { a() }; func Sum() {}": Unlike,
	} {
		got := Compare(read("func Sum() { a() }", "Sum"), "BenchmarkSum", read(program, "Total"), "BenchmarkTotal")
		assert.Equal(t, want, got, program)
	}
}

func TestOnlyTheNamesBehindExportsMayDiffer(t *testing.T) {
	for edit, same := range map[[2]string]bool{
		{"= parse", "= fast"}: true, {"parse, 1", "fast, 2"}: false, {"p.Parse(", "p.Fast("}: false,
	} {
		assert.Equal(t, same, SameButForExports(edited(t), edited(t, edit[:]...), "BenchmarkA"), edit)
	}
}

func TestExcerpt(t *testing.T) {
	e := edited(t).Excerpt([]string{"BenchmarkA", "BenchmarkB"})
	text := func() (all string) {
		for name, text := range e.Files() {
			_, err := parser.ParseFile(token.NewFileSet(), name, text, 0)
			require.NoError(t, err)
			assert.Equal(t, strings.Count(sample[name], "\n"), strings.Count(string(text), "\n"))
			all += string(text)
		}
		return all
	}
	errorAt := func(code string) string {
		before, _, _ := strings.Cut(sample["a_test.go"], code)
		return fmt.Sprintf("# m/p\n../a dir/a_test.go:%d:%d: undefined\n\t./a_test.go:29:2: other declaration\n",
			1+strings.Count(before, "\n"), len(before)-strings.LastIndex(before, "\n"))
	}
	for _, kept := range []string{"= parse", "small", "String()", "embed words", `import _ "embed"`, "init", "TestMain"} {
		assert.Contains(t, text(), kept)
	}
	for _, dropped := range []string{"Spare", "TestC", "fmt", "p.Cases", "embed other"} {
		assert.NotContains(t, text(), dropped)
	}
	e.Reject(errorAt("p.Start"))
	assert.Len(t, e.Functions(), 2)
	assert.Equal(t, []string{"a_test.go:26"}, e.LostSetUp())
	assert.NotContains(t, text(), "TestMain")

	e.Reject(errorAt("p.Fill"))
	assert.Equal(t, []string{"BenchmarkA"}, e.Functions(), "the other's table would be empty")
	assert.NotContains(t, text(), "BenchmarkB")

	e.Reject("go: updates to go.mod needed")
	assert.Empty(t, e.Functions())
}

func TestReads(t *testing.T) {
	c := edited(t)
	for name, want := range map[string]bool{
		"p/testdata/a/b": true, "p/words/a.txt": true, "fixtures/y": true,
		"p/other/a": false, "p/label/a": false, "README.md": false, "q/testdata/a": false,
	} {
		assert.Equal(t, want, c.Reads("BenchmarkA", "p", name), name)
	}
}
