package main

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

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
		Long: `Calc works out (total − inference) / total. That is the share of prompt rebuild
when tools are left out of the total, and otherwise its upper bound.`,
		Example: `  loopbench calc --total 120 --inference 80 --prompt-tokens 4500 --gen-tokens 350
  loopbench calc --total 1.2s --inference 800ms`,
		Args: cobra.NoArgs,
		RunE: o.run,
	}
	f := cmd.Flags()
	f.StringVar(&o.total, "total", "", "wall `time` of a round or a run: seconds, or with a unit, such as 800ms")
	f.StringVar(&o.inference, "inference", "", "`time` of it that was spent waiting for the model")
	f.StringVar(&o.promptTokens, "prompt-tokens", "", "`number` of tokens sent")
	f.StringVar(&o.genTokens, "gen-tokens", "", "`number` of tokens generated")
	f.BoolVar(&o.json, "json", false, "print one JSON object")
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
		return render.PhasesJSON(cmd.OutOrStdout(), c)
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

var calcCount = regexp.MustCompile(`^(\d{1,15}|\d{1,3}(,\d{3}){1,4})$`)

// calcTokens returns nil for a count that was not given.
func calcTokens(flag, text string) (*int64, error) {
	if text == "" {
		return nil, nil
	}
	if !calcCount.MatchString(text) {
		return nil, fmt.Errorf("%s: %q is not a whole number of zero or more", flag, text)
	}
	n, err := strconv.ParseInt(strings.ReplaceAll(text, ",", ""), 10, 64)
	return &n, err
}
