package main

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/loopbench/loopbench/internal/gate"
	"github.com/loopbench/loopbench/internal/outdir"
	"github.com/loopbench/loopbench/internal/verdict"
)

func newGateCommand() *cobra.Command {
	var (
		options   gate.Options
		shared    verdictFlags
		shard     string
		benchtime benchtimeFlag
	)
	cmd := &cobra.Command{
		Use:   "gate [packages] [-- flags for the test binaries]",
		Short: "Fail if the working tree's benchmarks are worse than the base's",
		Long: `Gate compares the benchmarks of the working tree (the head), uncommitted changes
included, with those of the commit where it branched off from --base (the base).
It works in any Go repository, on ordinary testing.B benchmarks, and changes
nothing in the checkout. Without packages, it runs those that match "./...".

It exits 1 if a benchmark got slower, allocates more, grows faster with size, breaks
a budget, is missing or fails, and names the function whose cost grew most. A slowdown
counts only after a second set of samples has confirmed it. If noise leaves the
question open, the verdict is "inconclusive", with exit 0 unless --strict is given.
It exits 2 if it could not measure.

The file .loopbench.yml, at the top of the repository, can hold settings for all
benchmarks or for some, absolute budgets and accepted regressions. Flags win over it.`,
		Example: `  loopbench gate                                     # all packages, against the default branch
  loopbench gate --base HEAD --bench Encode ./codec  # only what is not committed yet
  loopbench gate --changed                           # only the packages that the change can reach
  loopbench gate --allow 'Parse/n=1024' --json       # accept a deliberate change
  loopbench gate --shard 2/4 -- -test.short          # a quarter of the suite, with a test flag`,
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
				if options.Shard, err = verdict.ParseShard(shard); err != nil {
					return err
				}
			}
			if options.Policy, err = shared.policy(cmd); err != nil {
				return err
			}
			options.Benchtime, options.Given = benchtime.Benchtime, givenFlags(cmd)
			// An unset variable in a script must not skip everything.
			options.Skip = slices.DeleteFunc(options.Skip, func(pattern string) bool { return pattern == "" })
			// The folder is opened first, so that an unusable one costs no measuring.
			out, err := outdir.Open(shared.dir)
			if err != nil {
				return err
			}
			defer out.Close()
			result, err := gate.Run(cmd.Context(), options)
			if err != nil {
				return err
			}
			return shared.deliver(cmd, out, result)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Base, "base", "",
		"compare with the merge base of HEAD and this branch, tag or commit `ref` (default: the default branch)")
	flags.StringVar(&options.Bench, "bench", ".",
		"run only the benchmarks that match this `regexp`, as go test -bench does")
	flags.StringArrayVar(&options.Skip, "skip", nil,
		"leave out the benchmarks that match this `regexp`, as go test -skip does (repeatable)")
	flags.BoolVar(&options.Changed, "changed", false,
		"leave out the packages that the change cannot reach through code, imports, embedded files or test data")
	flags.StringVar(&options.Prepare, "prepare", "",
		"run this shell `command` at the top of the base's copy before building it, to generate code or fixtures")
	flags.Var(&benchtime, "benchtime",
		"make each sample last a time such as 200ms, or iterations such as 1000x (default: the gate chooses)")
	flags.StringVar(&options.Tags, "tags", "", "build both sides with these comma-separated build `tags`")
	flags.StringVar(&shard, "shard", "",
		"run only part `i/n` of the benchmarks, such as 2/4; \"loopbench gate merge\" joins the parts")
	flags.DurationVar(&options.Timeout, "timeout", 0,
		"stop a run of one benchmark after this `duration`, and report it as hung "+
			"(default: 5m for a first run of one iteration, then 30s plus 30 times what that took)")
	flags.BoolVar(&options.WallOnly, "wall-only", false,
		"measure only wall time and not CPU time, as the gate does on systems other than Linux")
	shared.addTo(cmd,
		"fail if a benchmark's CPU time rises by at least this percentage",
		"fail if a benchmark's wall time, which is noisier than CPU time, rises by at least this percentage")
	cmd.AddCommand(newGateMergeCommand(), newGateCommentCommand())
	return cmd
}
