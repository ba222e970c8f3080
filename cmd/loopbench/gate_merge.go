package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/loopbench/loopbench/internal/outdir"
	"github.com/loopbench/loopbench/internal/verdict"
)

func newGateMergeCommand() *cobra.Command {
	var output verdictOutput
	cmd := &cobra.Command{
		Use:   "merge RESULT...",
		Short: "Join the results of gate --shard into one verdict",
		Long: `Join the results of "gate --shard" into one verdict and one set of files.

Each RESULT is a shard's --out folder, its gate.json, or a folder of such folders.
If a shard is absent, is given twice or compared other commits, there is no
verdict and the exit code is 2.`,
		Example: `  loopbench gate merge shard-1 shard-2 shard-3
  loopbench gate merge --json artifacts/`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("name the shards' results: loopbench gate merge shard-1 shard-2")
			}
			shards, err := verdict.ReadShards(args, cmd.InOrStdin())
			if err != nil {
				return err
			}
			r, err := verdict.Merge(shards)
			if err != nil {
				return err
			}
			r.Strict = r.Strict || output.strict
			out, err := outdir.Open(output.dir)
			if err != nil {
				return err
			}
			defer out.Close()
			return output.deliver(cmd, out, r)
		},
	}
	output.addTo(cmd)
	return cmd
}
