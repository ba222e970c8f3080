package github

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"time"
)

// A Job is what GitHub Actions tells a job. Outside one, it has no summary, and
// posts to github.com.
type Job struct {
	RunURL string // the page with the logs and artifacts

	apiURL, token string
	repo          string
	pull          int
	fromFork      bool // the token is then read-only
	summaryPath   string
}

// InActions reports whether this process is part of a job of GitHub Actions.
func InActions() bool { return os.Getenv("GITHUB_ACTIONS") == "true" }

// CurrentJob reads the environment, and the event file that it names.
func CurrentJob() (Job, error) {
	job := Job{
		apiURL:      cmp.Or(os.Getenv("GITHUB_API_URL"), "https://api.github.com"),
		token:       os.Getenv("GITHUB_TOKEN"),
		repo:        os.Getenv("GITHUB_REPOSITORY"),
		summaryPath: os.Getenv("GITHUB_STEP_SUMMARY"),
	}
	if server, run := os.Getenv("GITHUB_SERVER_URL"), os.Getenv("GITHUB_RUN_ID"); server != "" && run != "" {
		job.RunURL, _ = url.JoinPath(server, job.repo, "actions/runs", run) // The link is optional.
	}
	path := os.Getenv("GITHUB_EVENT_PATH")
	if path == "" {
		return job, nil
	}
	type branch struct {
		Repo struct {
			FullName string `json:"full_name"`
		}
	}
	var event struct {
		Number int
		Pull   struct {
			Number     int
			Head, Base branch
		} `json:"pull_request"`
	}
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &event)
	}
	if err != nil {
		return Job{}, fmt.Errorf("cannot read the event that GITHUB_EVENT_PATH names: %w", err)
	}
	job.pull = cmp.Or(event.Pull.Number, event.Number)
	base := event.Pull.Base.Repo.FullName
	job.fromFork = os.Getenv("GITHUB_EVENT_NAME") != "pull_request_target" &&
		base != "" && event.Pull.Head.Repo.FullName != base
	return job, nil
}

// ErrFork means that the job's pull request is from a fork, so its token cannot comment.
var ErrFork = errors.New("the pull request is from a fork")

// Post puts the comment on its pull request, in place of an earlier one with the same
// ID, and returns its address. The repository and pull request default to the job's.
// The timeout is for each request.
func (j Job) Post(ctx context.Context, c Comment, timeout time.Duration) (address string, updated bool, err error) {
	if j.fromFork && c.Pull == 0 {
		return "", false, ErrFork
	}
	api, err := newClient(j.apiURL, j.token, timeout)
	if err != nil {
		return "", false, err
	}
	c.Repo, c.Pull = cmp.Or(c.Repo, j.repo), cmp.Or(c.Pull, j.pull)
	return api.put(ctx, c)
}

// AddSummary appends Markdown to the job's summary, and reports whether there is one.
func (j Job) AddSummary(markdown string) (bool, error) {
	if j.summaryPath == "" {
		return false, nil
	}
	f, err := os.OpenFile(j.summaryPath, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err == nil {
		_, err = f.WriteString(markdown + "\n")
		err = errors.Join(err, f.Close())
	}
	if err != nil {
		return false, fmt.Errorf("cannot write the job summary: %w", err)
	}
	return true, nil
}
