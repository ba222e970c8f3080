package main

import (
	"errors"
	"fmt"

	"github.com/loopbench/loopbench/internal/benchfile"

	"github.com/spf13/cobra"

	"github.com/loopbench/loopbench/internal/gate"
	"github.com/loopbench/loopbench/internal/outdir"
)

func newCompareCommand() *cobra.Command {
	var verdict verdictFlags
	cmd := &cobra.Command{
		Use:   "compare OLD NEW",
		Short: "Give the gate's verdict on two saved outputs of go test -bench",
		Long: `Compare gives the gate's verdict on two saved outputs of "go test -bench": plain
or -json, gzipped or not, in UTF-8 or UTF-16. One of them may be "-" for stdin.

Saved samples are unpaired, so this is weaker than "loopbench gate": whatever
changed on the machine between the two runs looks like a change in the code.
It takes at least 4 samples a side, and 10 are better.`,
		Example: `  go test -run '^$' -bench . -benchmem -count 10 > old.txt   # and new.txt, after the change
  loopbench compare old.txt new.txt
  loopbench compare --ignore cpu --threshold 20% main.json pr.json`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 2 {
				return fmt.Errorf("compare takes two files, OLD and NEW, and was given %d", len(args))
			}
			if args[0] == "-" && args[1] == "-" {
				return errors.New("only one of OLD and NEW can be stdin")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			policy, err := verdict.policy(cmd)
			if err != nil {
				return err
			}
			var files [2]*benchfile.File
			for i, path := range args {
				if files[i], err = benchfile.Read(path, cmd.InOrStdin()); err != nil {
					return err
				}
			}
			result, err := gate.Compare(files[0], files[1], policy)
			if err != nil {
				return err
			}
			out, err := outdir.Open(verdict.out)
			if err != nil {
				return err
			}
			defer out.Close()
			return finishGate(cmd, out, result, verdict.json)
		},
	}
	verdict.addTo(cmd)
	return cmd
}
