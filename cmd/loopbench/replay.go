package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/loopbench/loopbench/internal/corpus"
	"github.com/loopbench/loopbench/internal/loop"
	"github.com/loopbench/loopbench/internal/loop/render"
	"github.com/loopbench/loopbench/internal/outdir"
	"github.com/loopbench/loopbench/internal/phases"
	"github.com/loopbench/loopbench/internal/progress"
	"github.com/loopbench/loopbench/stubmodel"
)

const replayMaxRuns = 1000

type replayOptions struct {
	impl, payload, out string
	runs, rounds       int
	json, yes          bool
	stub               stubmodel.Config
	target             loop.Target
}

func newReplayCommand() *cobra.Command {
	var o replayOptions
	cmd := &cobra.Command{
		Use:   "replay [TRANSCRIPT]",
		Short: "Drive the reference agent loop, and see where client time passes model time",
		Long: `Replay plays a transcript, or the generated corpus, through the reference loop: a
request for each of its replies, with the whole history before it. It prints a
row a round, and saves a span file for "loopbench report".

The model is a stub in this process. With --base-url and --model, or LLM_BASE_URL
and LLM_MODEL, it is a live OpenAI-compatible endpoint, with the key from
LLM_API_KEY. That costs money, so replay states what it would send, and sends it
only with --yes.`,
		Example: `  loopbench replay --payload 100k --rounds 12 --impl quadratic
  loopbench replay session.json --impl tuned --runs 3 --prompt-token-delay 2us
  loopbench replay session.json --rounds 10 --base-url https://HOST/v1 --model NAME --yes`,
		Args: cobra.MaximumNArgs(1),
		RunE: o.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&o.impl, "impl", string(loop.Naive), "the loop's `form`: quadratic, naive or tuned")
	flags.IntVar(&o.runs, "runs", 1, "how often to play it; the first run is cold")
	flags.IntVar(&o.rounds, "rounds", 0, "rounds in a run (default the whole transcript, 50 without one, 12 with --payload)")
	flags.StringVar(&o.payload, "payload", "", "instead of a transcript, add a file listing of this `size` in characters each round, such as 100k")
	addStubDelayFlags(cmd, &o.stub)
	flags.StringVar(&o.target.BaseURL, "base-url", "", "`URL` of a live endpoint (default $LLM_BASE_URL)")
	flags.StringVar(&o.target.Model, "model", "", "`name` of the model (default $LLM_MODEL)")
	flags.BoolVar(&o.yes, "yes", false, "agree to send the requests to a live endpoint")
	flags.IntVar(&o.target.MaxTokens, "max-tokens", 256, "limit on each reply of a live endpoint")
	flags.DurationVar(&o.target.Timeout, "timeout", 2*time.Minute, "limit on each request")
	flags.IntVar(&o.target.Retries, "retries", 3, "repeats of a request after a 429, a 5xx or a broken connection")
	flags.BoolVar(&o.json, "json", false, "print the result as JSON")
	addOutFlag(cmd, &o.out)
	_ = cmd.RegisterFlagCompletionFunc("impl", // Fails only for an unknown flag.
		cobra.FixedCompletions([]string{string(loop.Quadratic), string(loop.Naive), string(loop.Tuned)}, cobra.ShellCompDirectiveNoFileComp))
	return cmd
}

func (o *replayOptions) run(cmd *cobra.Command, args []string) error {
	impl, err := loop.ParseImpl(o.impl)
	if err != nil {
		return fmt.Errorf("--impl: %w", err)
	}
	if err := o.check(cmd, args); err != nil {
		return err
	}
	script, err := o.script(cmd, args)
	if err != nil {
		return err
	}
	result := &render.Replay{Version: render.ReplayVersion, Impl: string(impl), Source: script.Name, Corpus: script.Hash, Notes: script.Notes}
	l, release, err := o.connect(cmd, script, result)
	if err != nil {
		return err
	}
	defer release()
	dir, err := outdir.Open(o.out)
	if err != nil {
		return err
	}
	defer dir.Close()

	total, begun := o.runs*len(script.Ends), 0
	meter := progress.Start(cmd.ErrOrStderr(), "replaying", total)
	next := func() {
		if begun < total {
			meter.Step(fmt.Sprintf("run %d, round %d", begun/len(script.Ends)+1, begun%len(script.Ends)+1))
			begun++
		}
	}
	next()
	recording, failure := l.Replay(cmd.Context(), impl, o.runs, next)
	meter.Finish()
	if len(recording.Runs) == 0 {
		return failure
	}
	if failure != nil {
		if result.Error = failure.Error(); cmd.Context().Err() != nil {
			result.Error = "interrupted"
		}
	}
	return errors.Join(failure, o.finish(cmd, dir, recording, result))
}

func (o *replayOptions) check(cmd *cobra.Command, args []string) error {
	switch {
	case o.runs < 1 || o.runs > replayMaxRuns:
		return fmt.Errorf("--runs must be from 1 to %d", replayMaxRuns)
	case cmd.Flags().Changed("rounds") && (o.rounds < 1 || o.rounds > loop.MaxRounds):
		return fmt.Errorf("--rounds must be from 1 to %d", loop.MaxRounds)
	case cmd.Flags().Changed("payload") && len(args) > 0:
		return errors.New("--payload makes its own history: give it or a transcript, not both")
	case len(args) > 0 && args[0] == "":
		return errors.New("the transcript's name is empty")
	case o.target.Timeout <= 0, o.target.MaxTokens < 1:
		return errors.New("--timeout and --max-tokens must be more than zero")
	case o.target.Retries < 0:
		return errors.New("--retries cannot be negative")
	}
	return nil
}

func (o *replayOptions) script(cmd *cobra.Command, args []string) (*loop.Script, error) {
	if cmd.Flags().Changed("payload") {
		size, err := loop.ParsePayload(o.payload)
		if err != nil {
			return nil, fmt.Errorf("--payload: %w", err)
		}
		return loop.FromPayload(size, o.rounds)
	}
	c, err := corpus.Load(append(args, "")[0], cmd.InOrStdin())
	if err != nil {
		return nil, err
	}
	return loop.FromCorpus(c, o.rounds)
}

// finish saves and prints the rounds that finished. They may have cost money, so
// they are printed even if they cannot be saved.
func (o *replayOptions) finish(cmd *cobra.Command, dir *outdir.Dir, recording *loop.Recording, result *render.Replay) error {
	// Neither a free run nor a broken one replaces the spans of a better one.
	name := "replay-" + result.Impl
	if result.Live {
		name += "-live"
	}
	if result.Error != "" {
		name += "-partial"
	}
	name += ".jsonl"
	saveErr := errors.Join(dir.Write(name, recording.Spans), dir.Commit())
	if saveErr == nil {
		result.SpanFile = dir.Path(name)
	}
	for i, run := range recording.Runs {
		result.Runs = append(result.Runs, render.ReplayRun{Run: i + 1, Cold: i == 0, Rounds: len(run), ReplayCost: render.ReplayCost(loop.Sum(run))})
	}
	var typical []loop.Cost
	var costs []phases.RoundCost
	typical, result.WarmRuns = recording.Typical()
	for i, cost := range typical {
		result.Rounds = append(result.Rounds, render.ReplayRound{Round: i + 1, ReplayCost: render.ReplayCost(cost)})
		costs = append(costs, phases.RoundCost{Round: i + 1, Client: cost.Client, Model: cost.Model})
	}
	result.Crossover = phases.FindCrossover(costs)

	if !o.json {
		render.ReplayText(cmd.OutOrStdout(), result)
		return saveErr
	}
	encoder := json.NewEncoder(cmd.OutOrStdout())
	encoder.SetIndent("", "  ")
	return errors.Join(saveErr, encoder.Encode(result))
}
