package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/loopbench/loopbench/internal/corpus"
	"github.com/loopbench/loopbench/internal/escape"
	"github.com/loopbench/loopbench/internal/loop"
	"github.com/loopbench/loopbench/internal/loop/render"
	"github.com/loopbench/loopbench/internal/outdir"
	"github.com/loopbench/loopbench/internal/view"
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
		Short: "Play a transcript through the reference agent loop, and time each round",
		Long: `Play a transcript, or a generated history, through loopbench's reference agent
loop. Each round sends the whole history up to one of the transcript's replies.
Replay prints each round's client time beside its model time, says from which
round the client is the slower, and saves a span file for "loopbench report".

By default the model is a stub in this process. To use a live OpenAI-compatible
endpoint, give --base-url and --model, and put its key in LLM_API_KEY. That costs
money, so replay says what it would send, and sends it only with --yes.`,
		Example: `  loopbench replay --payload 100k --rounds 12 --impl quadratic
  loopbench replay session.json --impl tuned --runs 3 --prompt-token-delay 2us
  loopbench replay session.json --rounds 10 --base-url https://HOST/v1 --model NAME --yes`,
		Args: cobra.MaximumNArgs(1),
		RunE: o.run,
	}
	flags := cmd.Flags()
	impls := []string{string(loop.Quadratic), string(loop.Naive), string(loop.Tuned)}
	flags.StringVar(&o.impl, "impl", string(loop.Naive), "the loop's `implementation`: quadratic, naive or tuned")
	flags.IntVar(&o.runs, "runs", 1, "play the history `n` times; the chart leaves out the first of several runs")
	flags.IntVar(&o.rounds, "rounds", 0,
		"send `n` requests in each run (default: the whole transcript, 50 without one, 12 with --payload)")
	flags.StringVar(&o.payload, "payload", "",
		"use no transcript, and add a file listing of this `size` in characters each round, such as 100k")
	addStubModelFlags(cmd, &o.stub)
	flags.StringVar(&o.target.BaseURL, "base-url", "",
		"send the requests to the live endpoint at this `URL` (default $LLM_BASE_URL, or else the stub)")
	flags.StringVar(&o.target.Model, "model", "",
		"`name` of the model to ask for (default $LLM_MODEL for a live endpoint)")
	flags.BoolVar(&o.yes, "yes", false, "agree to send the requests to a live endpoint")
	flags.IntVar(&o.target.MaxTokens, "max-tokens", 256, "limit each reply of a live endpoint to `n` tokens")
	flags.DurationVar(&o.target.Timeout, "timeout", 2*time.Minute, "stop if a request takes longer than this")
	flags.IntVar(&o.target.Retries, "retries", 3,
		"retry a live request up to `n` times after a 408, a 429, a 5xx or a broken connection")
	flags.BoolVar(&o.json, "json", false, "print the result as JSON")
	addOutFlag(cmd, &o.out)
	_ = cmd.RegisterFlagCompletionFunc("impl", // Fails only for an unknown flag.
		cobra.FixedCompletions(impls, cobra.ShellCompDirectiveNoFileComp))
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
	l, err := o.connect(cmd, script)
	if err != nil {
		return err
	}
	defer l.Close()
	dir, err := outdir.Open(o.out)
	if err != nil {
		return err
	}
	defer dir.Close()

	result, replayErr := l.Replay(cmd.Context(), impl, o.runs, cmd.ErrOrStderr())
	if result == nil {
		return replayErr
	}
	// The rounds may have cost money, so they are printed even if they cannot be saved.
	saveErr := dir.Save(map[string][]byte{result.SpanFileName(): result.Spans})
	if saveErr == nil {
		result.SpanFile = dir.Path(result.SpanFileName())
	}
	if !o.json {
		render.Text(cmd.OutOrStdout(), result)
		return errors.Join(replayErr, saveErr)
	}
	encoder := json.NewEncoder(cmd.OutOrStdout())
	encoder.SetIndent("", "  ")
	return errors.Join(replayErr, saveErr, encoder.Encode(result))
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

// connect returns a loop for the stub or, if the user agrees, for a live endpoint.
func (o *replayOptions) connect(cmd *cobra.Command, script *loop.Script) (*loop.Loop, error) {
	target, stderr := o.target, cmd.ErrOrStderr()
	if !cmd.Flags().Changed("base-url") {
		target.BaseURL = os.Getenv("LLM_BASE_URL")
	}
	if target.BaseURL == "" {
		return loop.NewWithStub(script, target, withStubDelayFlags(cmd, o.stub), stderr)
	}
	if i := slices.IndexFunc(stubModelFlags, cmd.Flags().Changed); i >= 0 {
		return nil, fmt.Errorf(`--%s is for the stub, but --base-url or LLM_BASE_URL names a live endpoint; `+
			`--base-url "" chooses the stub`, stubModelFlags[i])
	}
	if target.Model = cmp.Or(target.Model, os.Getenv("LLM_MODEL")); target.Model == "" {
		return nil, errors.New("a live endpoint needs a model: give --model, or set LLM_MODEL")
	}
	target.Key = os.Getenv("LLM_API_KEY")
	target.OnRetry = func(cause error, wait time.Duration) {
		fmt.Fprintf(stderr, "Trying again in %s, after %s\n", view.Duration(wait.Seconds()), escape.Line(cause.Error()))
	}
	l, err := loop.New(script, target)
	if err != nil {
		return nil, err
	}
	render.Estimate(stderr, l.Estimate(o.runs))
	if !o.yes {
		return nil, errors.New("nothing was sent: add --yes to send it, or ask for less with --rounds")
	}
	return l, nil
}
