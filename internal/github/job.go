package github

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
)

// A Job is what GitHub Actions tells a job. Outside one, its fields are empty.
type Job struct {
	APIURL string // GitHub's own unless the job names another
	Repo   string
	Pull   int
	// ReadOnly says that the pull request is from a fork, so that the job's
	// token cannot comment.
	ReadOnly bool
	RunURL   string // the page with the logs and artifacts

	summaryPath string
}

// CurrentJob reads the environment, and the event file that it names.
func CurrentJob() (Job, error) {
	job := Job{
		APIURL:      cmp.Or(os.Getenv("GITHUB_API_URL"), "https://api.github.com"),
		Repo:        os.Getenv("GITHUB_REPOSITORY"),
		summaryPath: os.Getenv("GITHUB_STEP_SUMMARY"),
	}
	if server, run := os.Getenv("GITHUB_SERVER_URL"), os.Getenv("GITHUB_RUN_ID"); server != "" && run != "" {
		job.RunURL, _ = url.JoinPath(server, job.Repo, "actions/runs", run) // The link is optional.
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
	job.Pull = cmp.Or(event.Pull.Number, event.Number)
	base := event.Pull.Base.Repo.FullName
	job.ReadOnly = os.Getenv("GITHUB_EVENT_NAME") != "pull_request_target" && base != "" && event.Pull.Head.Repo.FullName != base
	return job, nil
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
