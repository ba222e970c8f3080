package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/loopbench/loopbench/internal/phases"
	"github.com/loopbench/loopbench/internal/phases/render"
)

type calcOptions struct {
	total, inference, promptTokens, genTokens string
	json                                      bool
}

func newCalcCommand() *cobra.Command {
	var o calcOptions
	cmd := &cobra.Command{
		Use:   "calc --total TIME --inference TIME",
		Short: "Work out the non-inference fraction and the token ratio from four numbers",
		Long: `Calc gives a first estimate when you have no log. It works out the non-inference
fraction, (total − inference) / total, and the ratio of prompt to generated tokens.

If the total leaves tools out, that fraction is the share of prompt rebuild.
Otherwise it is an upper bound on that share.`,
		Example: `  loopbench calc --total 120 --inference 80 --prompt-tokens 4500 --gen-tokens 350
  loopbench calc --total 1.2s --inference 800ms`,
		Args: cobra.NoArgs,
		RunE: o.run,
	}
	f := cmd.Flags()
	f.StringVar(&o.total, "total", "", "wall `time` of a round or a run, in seconds or with a unit, such as 800ms")
	f.StringVar(&o.inference, "inference", "", "`time` spent waiting for the model, in seconds or with a unit")
	f.StringVar(&o.promptTokens, "prompt-tokens", "", "`number` of tokens sent to the model")
	f.StringVar(&o.genTokens, "gen-tokens", "", "`number` of tokens that the model generated")
	f.BoolVar(&o.json, "json", false, "print the result as one JSON object")
	return cmd
}

func (o *calcOptions) run(cmd *cobra.Command, _ []string) error {
	total, totalErr := calcSeconds("--total", o.total)
	inference, inferenceErr := calcSeconds("--inference", o.inference)
	prompt, promptErr := calcTokens("--prompt-tokens", o.promptTokens)
	generated, generatedErr := calcTokens("--gen-tokens", o.genTokens)
	if err := errors.Join(totalErr, inferenceErr, promptErr, generatedErr); err != nil {
		return err
	}
	c, err := phases.Calculate(total, inference, prompt, generated)
	if err != nil {
		return err
	}
	if o.json {
		return render.JSON(cmd.OutOrStdout(), c)
	}
	render.CalcText(cmd.OutOrStdout(), c)
	return nil
}

func calcSeconds(flag, text string) (float64, error) {
	if text == "" {
		return 0, fmt.Errorf("%s is missing: give seconds, or a time such as 800ms", flag)
	}
	seconds, err := phases.ParseSeconds(text)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", flag, err)
	}
	return seconds, nil
}

func calcTokens(flag, text string) (*int64, error) {
	n, err := phases.ParseTokens(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	return n, nil
}
