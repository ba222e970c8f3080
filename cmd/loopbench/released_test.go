package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Users' scripts name these flags and rely on their defaults, so a line of
// released-flags.txt never changes. Each release adds its new flags to the file.
func TestReleasedFlagsRemain(t *testing.T) {
	released, err := os.ReadFile("testdata/released-flags.txt")
	require.NoError(t, err)
	assert.Subset(t, describeFlags(newRootCommand()), strings.Split(strings.TrimSpace(string(released)), "\n"))
}

// describeFlags returns a line for cmd and each command below it, and one for each of their flags.
func describeFlags(cmd *cobra.Command) []string {
	cmd.InitDefaultHelpFlag()
	cmd.InitDefaultVersionFlag()
	lines := []string{cmd.CommandPath()}
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		names := "--" + f.Name
		if f.Shorthand != "" {
			names += " -" + f.Shorthand
		}
		lines = append(lines, fmt.Sprintf("%s %s %s %q", cmd.CommandPath(), names, f.Value.Type(), f.DefValue))
	})
	for _, sub := range cmd.Commands() {
		lines = append(lines, describeFlags(sub)...)
	}
	return lines
}
