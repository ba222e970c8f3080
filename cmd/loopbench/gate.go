package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/loopbench/loopbench/internal/gate"
	"github.com/loopbench/loopbench/internal/outdir"
)

func newGateCommand() *cobra.Command {
	var (
		options gate.Options
		verdict verdictFlags
		shard   string
	)
	cmd := &cobra.Command{
		Use:   "gate [packages] [-- flags for the test binaries]",
		Short: "Fail if the working tree's benchmarks are worse than the base's",
		Long: `Gate compares the benchmarks of the working tree, uncommitted changes included,
with those of its merge base with --base. It works in any Go repository, on
ordinary testing.B benchmarks, and changes nothing in the checkout. The packages
default to ./... .

It exits 1 if a benchmark got slower, allocates more, grows faster with size, is
missing or fails, and names the function whose cost grew most. A slowdown counts
once fresh samples have confirmed it. If noise leaves the question open, the
verdict is "inconclusive", with exit 0 unless --strict is given.`,
		Example: `  loopbench gate                                   # all packages, against the default branch
  loopbench gate --base HEAD --bench Encode ./codec  # only what is not committed yet
  loopbench gate --allow 'Parse/n=1024' --json     # accept a deliberate change
  loopbench gate --shard 2/4 -- -test.short`,
		Args: cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			options.Dir, options.Packages, options.Progress = ".", args, cmd.ErrOrStderr()
			if dash := cmd.ArgsLenAtDash(); dash >= 0 {
				options.Packages, options.Args = args[:dash], args[dash:]
			}
			if len(options.Packages) == 0 {
				options.Packages = []string{"./..."}
			}
			if options.Timeout < 0 {
				return errors.New("--timeout cannot be negative")
			}
			if shard != "" {
				if options.Shard, err = gate.ParseShard(shard); err != nil {
					return err
				}
			}
			if options.Policy, err = verdict.policy(cmd); err != nil {
				return err
			}
			out, err := outdir.Open(verdict.out)
			if err != nil {
				return err
			}
			defer out.Close()
			result, err := gate.Run(cmd.Context(), options)
			if err != nil {
				return err
			}
			return finishGate(cmd, out, result, verdict.json)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Base, "base", "", "compare with the merge base of this `ref` (default: the default branch)")
	flags.StringVar(&options.Bench, "bench", ".", "run the benchmarks that match this `regexp`, as go test does")
	flags.StringVar(&options.Tags, "tags", "", "build `tags`, separated by commas")
	flags.StringVar(&shard, "shard", "", "run part `i/n` of the benchmarks, for \"gate merge\" to join")
	flags.DurationVar(&options.Timeout, "timeout", 0, "a run of one benchmark hangs after this `long` (default: 30s plus 30 times what it takes on the base)")
	flags.BoolVar(&options.WallOnly, "wall-only", false, "compare wall time alone, as on systems other than Linux")
	verdict.addTo(cmd)
	cmd.AddCommand(newGateMergeCommand(), newGateCommentCommand())
	return cmd
}
