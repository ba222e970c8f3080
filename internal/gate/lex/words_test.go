package lex

import (
	"bytes"
	"go/ast"
	"go/parser"
	"go/token"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// syntaxTree is the plain twin of Words: the parsed file, without comments or positions.
func syntaxTree(source []byte) (string, error) {
	file, err := parser.ParseFile(token.NewFileSet(), "", source, parser.SkipObjectResolution)
	if err != nil {
		return "", err
	}
	var text bytes.Buffer
	err = ast.Fprint(&text, nil, file, func(_ string, v reflect.Value) bool { return v.Type() != reflect.TypeFor[token.Pos]() })
	return text.String(), err
}

func TestTheSameWordsAreTheSameProgram(t *testing.T) {
	const original = "package p\nfunc F(a, b int) int {\n\ts := \"a // b\"\n\tif a > b {\n\t\treturn\n\t\t-a\n\t}\n\treturn a - -b + len(s)\n}\n"
	texts := func(source []byte) (all []string) {
		for w := range Words(source) {
			all = append(all, w.Text)
		}
		return all
	}
	want, err := syntaxTree([]byte(original))
	require.NoError(t, err)
	random, same := rand.New(rand.NewPCG(1, 2)), 0
	pieces := []string{" ", "\n", "\r\n", "//", "// c\n", "/* c */", "/* \n */", "-", "1"}
	for range 400 {
		at := random.IntN(len(original))
		source := []byte(original[:at] + pieces[random.IntN(len(pieces))] + original[at:])
		if slices.Equal(texts(source), texts([]byte(original))) {
			got, err := syntaxTree(source)
			require.NoError(t, err, "%s", source)
			require.Equal(t, want, got, "%s", source)
			same++
		}
	}
	require.Greater(t, same, 100)
}
