package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/loopbench/loopbench/internal/gate"
	"github.com/loopbench/loopbench/internal/outdir"
)

func newGateMergeCommand() *cobra.Command {
	var (
		outPath        string
		asJSON, strict bool
	)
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
			shards, err := readGateShards(args, cmd.InOrStdin())
			if err != nil {
				return err
			}
			r, err := gate.Merge(shards)
			if err != nil {
				return err
			}
			r.Strict = r.Strict || strict
			out, err := outdir.Open(outPath)
			if err != nil {
				return err
			}
			defer out.Close()
			return finishGate(cmd, out, r, asJSON)
		},
	}
	addOutFlag(cmd, &outPath)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the result as JSON")
	cmd.Flags().BoolVar(&strict, "strict", false, "exit 1 on an inconclusive verdict too")
	return cmd
}

func readGateShards(args []string, stdin io.Reader) ([]*gate.Result, error) {
	var shards []*gate.Result
	for _, arg := range args {
		for _, name := range gateShardsIn(arg) {
			shard, err := gate.ReadShard(name, stdin)
			if err != nil {
				return nil, fmt.Errorf("no verdict, since a shard's result is absent or unreadable: %w", err)
			}
			shards = append(shards, shard)
		}
	}
	return shards, nil
}

// gateShardsIn returns the results in the folders inside name, or else name.
func gateShardsIn(name string) []string {
	hasResult := func(dir string) bool {
		_, err := os.Stat(filepath.Join(dir, gate.ResultFile))
		return err == nil
	}
	var inside []string
	entries, _ := os.ReadDir(name) // Reading the result reports what is wrong with name.
	for _, entry := range entries {
		if dir := filepath.Join(name, entry.Name()); hasResult(dir) {
			inside = append(inside, dir)
		}
	}
	if hasResult(name) || inside == nil {
		return []string{name}
	}
	return inside
}
