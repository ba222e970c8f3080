package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/loopbench/loopbench/internal/github"
	"github.com/loopbench/loopbench/internal/outdir"
	"github.com/loopbench/loopbench/internal/verdict"
	"github.com/loopbench/loopbench/internal/verdict/render"
)

// verdictOutput holds the flags of every command that gives a verdict.
type verdictOutput struct {
	dir          string
	json, strict bool
}

func (o *verdictOutput) addTo(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&o.strict, "strict", false, "exit 1 if the verdict is inconclusive, as for a regression")
	cmd.Flags().BoolVar(&o.json, "json", false, "print the result as JSON instead of text")
	addOutFlag(cmd, &o.dir)
}

// deliver saves r in out and prints it. It returns errCheckFailed if r should fail
// the build.
func (o *verdictOutput) deliver(cmd *cobra.Command, out *outdir.Dir, r *verdict.Result) error {
	files, err := render.Files(r)
	if err != nil {
		return err
	}
	// The verdict is printed even if the disk is full, since it took minutes.
	saveErr := out.Save(files)
	log := cmd.OutOrStdout()
	switch {
	case o.json:
		log = cmd.ErrOrStderr() // GitHub reads its commands from either stream.
		fmt.Fprintf(cmd.OutOrStdout(), "%s", files[verdict.ResultFile])
		if r.Verdict == verdict.Inconclusive {
			fmt.Fprintln(cmd.ErrOrStderr(), render.Headline(r))
		}
	case saveErr != nil:
		render.Text(cmd.OutOrStdout(), r, func(string) string { return "(not saved)" })
	default:
		render.Text(cmd.OutOrStdout(), r, out.Path)
	}
	// A shard's findings are annotated once, by the merge.
	if github.InActions() && r.Shard == nil {
		render.Annotations(log, r)
	}
	if saveErr == nil && r.Failed() {
		return errCheckFailed
	}
	return saveErr
}
