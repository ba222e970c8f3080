package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/loopbench/loopbench/internal/escape"
	"github.com/loopbench/loopbench/internal/gate"
	"github.com/loopbench/loopbench/internal/github"
	"github.com/loopbench/loopbench/internal/outdir"
	"github.com/loopbench/loopbench/internal/verdict/render"
)

type gateCommentOptions struct {
	comment                   github.Comment
	label                     string
	summaryOnly, allowMissing bool
	timeout                   time.Duration
}

func newGateCommentCommand() *cobra.Command {
	var o gateCommentOptions
	cmd := &cobra.Command{
		Use:   "comment [RESULT]",
		Short: "Post a verdict to its pull request, as one comment updated in place",
		Long: `Post a verdict to its pull request, as one comment that later runs update, and
add it to the job summary. RESULT is a gate.json or its folder (default .loopbench).

The token is GITHUB_TOKEN, and the API is at GITHUB_API_URL. In GitHub Actions
the repository and the pull request are known; one from a fork gets the summary
alone. The exit code is 0 once the verdict is delivered, whatever it is.`,
		Example: `  loopbench gate comment
  loopbench gate comment merged/gate.json --repo owner/name --pr 12
  loopbench gate comment --summary-only`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return o.run(cmd, append(args, outdir.Default)[0]) },
	}
	flags := cmd.Flags()
	flags.StringVar(&o.comment.Repo, "repo", "", "repository, as `owner/name` (default $GITHUB_REPOSITORY)")
	flags.IntVar(&o.comment.Pull, "pr", 0, "`number` of the pull request (default: that of the workflow's event)")
	flags.StringVar(&o.comment.ID, "id", "gate", "`name` that tells this gate's comment from another's")
	flags.StringVar(&o.comment.Author, "author", "", "`login` that the token posts as; needed for a GitHub App's token")
	flags.StringVar(&o.label, "label", "", "tell the author of a regression that this `label` accepts it")
	flags.BoolVar(&o.summaryOnly, "summary-only", false, "write the job summary (or stdout, outside a job) and post nothing")
	flags.BoolVar(&o.allowMissing, "allow-missing", false, "without a readable result, say that there is no verdict, so that an old one does not stand")
	flags.DurationVar(&o.timeout, "timeout", 30*time.Second, "limit for each request")
	return cmd
}

func (o gateCommentOptions) run(cmd *cobra.Command, path string) error {
	if o.timeout <= 0 {
		return errors.New("--timeout must be above zero")
	}
	job, err := github.CurrentJob()
	if err != nil {
		return err
	}
	if o.comment.Body, err = o.markdown(path, cmd.InOrStdin(), job); err != nil {
		return err
	}
	summarised, err := job.AddSummary(o.comment.Body)
	if err != nil {
		return err
	}
	stdout := cmd.OutOrStdout()
	if fork := job.ReadOnly && o.comment.Pull == 0; fork || o.summaryOnly {
		if fork && !o.summaryOnly {
			fmt.Fprintln(cmd.ErrOrStderr(), "The pull request is from a fork, whose jobs cannot comment.")
		}
		if summarised {
			fmt.Fprintln(stdout, "Wrote the job summary.")
		} else {
			fmt.Fprint(stdout, o.comment.Body)
		}
		return nil
	}
	client, err := github.NewClient(job.APIURL, os.Getenv("GITHUB_TOKEN"), o.timeout)
	if err != nil {
		return err
	}
	o.comment.Repo, o.comment.Pull = cmp.Or(o.comment.Repo, job.Repo), cmp.Or(o.comment.Pull, job.Pull)
	address, updated, err := client.Put(cmd.Context(), o.comment)
	if err != nil {
		return err
	}
	verb := "Posted"
	if updated {
		verb = "Updated"
	}
	fmt.Fprintln(stdout, verb, "the comment:", escape.Line(address))
	return nil
}

// markdown makes the text anew from the JSON, and never posts gate.md: the pull
// request's own code could have written either, and only this way is all escaped.
func (o gateCommentOptions) markdown(path string, stdin io.Reader, job github.Job) (string, error) {
	r, err := gate.ReadResult(path, stdin)
	if err != nil && !o.allowMissing {
		return "", fmt.Errorf("%w; run loopbench gate first, or name its gate.json", err)
	}
	return render.GateComment(r, o.label, job.RunURL), nil
}
