package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loopbench/loopbench/internal/github/githubtest"
	"github.com/loopbench/loopbench/internal/verdict"
)

// saveShard writes one of two shards' folders, with the given verdict.
func saveShard(t *testing.T, dir string, index int, outcome verdict.Verdict) string {
	t.Helper()
	id := verdict.ID{Benchmark: fmt.Sprint("BenchmarkPart", index)}
	r := &verdict.Result{Shard: &verdict.Shard{Index: index, Count: 2}, Benchmarks: []verdict.Benchmark{{ID: id}}}
	switch found := []verdict.Finding{{ID: id, Kind: verdict.KindTime, Summary: "slower", Flame: "f.html"}}; outcome {
	case verdict.Regression:
		r.Findings = found
	case verdict.Inconclusive:
		r.Inconclusive = found
	}
	r.Settle()
	stored, err := json.Marshal(r)
	require.NoError(t, err)
	dir = filepath.Join(dir, fmt.Sprint("shard-", index))
	require.NoError(t, os.CopyFS(dir, fstest.MapFS{
		"gate.json": {Data: stored}, "gate.md": {Data: []byte("@everyone")}, "f.html": {Data: []byte("page")},
		"base.txt": {Data: []byte(id.Benchmark + " 1 2 ns/op\n")}, "head.txt": {Data: []byte(id.Benchmark + " 1 3 ns/op\n")},
	}))
	return dir
}

func fileText(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return string(data)
}

// inPullRequestJob sets up the environment of a job for a pull request from the
// repository head, against a local API. It returns the path of the job summary.
func inPullRequestJob(t *testing.T, head string) (*githubtest.Server, string) {
	t.Helper()
	server, dir := githubtest.New(t, githubtest.Actions), t.TempDir()
	event := fmt.Sprintf(`{"pull_request":{"number":%d,"head":{"repo":{"full_name":%q}},"base":{"repo":{"full_name":%q}}}}`, githubtest.Pull, head, githubtest.Repo)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "event.json"), []byte(event), 0o666))
	for key, value := range map[string]string{
		"API_URL": server.URL, "SERVER_URL": server.URL, "TOKEN": githubtest.Token, "REPOSITORY": githubtest.Repo, "RUN_ID": "5", "BASE_REF": "main",
		"EVENT_NAME": "pull_request", "EVENT_PATH": filepath.Join(dir, "event.json"), "STEP_SUMMARY": filepath.Join(dir, "summary.md"),
	} {
		t.Setenv("GITHUB_"+key, value)
	}
	return server, filepath.Join(dir, "summary.md")
}

func TestGateMergeCommand(t *testing.T) {
	in, out := t.TempDir(), t.TempDir()
	first := saveShard(t, in, 1, verdict.Pass)
	code, stdout, stderr := runCLI(t, "", "gate", "merge", "--out", out, first)
	assert.Equal(t, exitNoVerdict, code)
	assert.Empty(t, stdout)
	assert.Contains(t, stderr, "absent: 2/2")

	second := saveShard(t, in, 2, verdict.Inconclusive)
	code, stdout, stderr = runCLI(t, "", "gate", "merge", "--json", "--out", out, filepath.Join(second, "gate.json"), first)
	assert.Equal(t, exitOK, code)
	assert.Equal(t, fileText(t, out, "gate.json"), stdout)
	assert.Contains(t, stderr, "INCONCLUSIVE")
	assert.Equal(t, "BenchmarkPart1 1 3 ns/op\nBenchmarkPart2 1 3 ns/op\n", fileText(t, out, "head.txt"))
	assert.Equal(t, "page", fileText(t, out, "f.html"))

	code, _, _ = runCLI(t, "", "gate", "merge", "--strict", "--out", out, in)
	assert.Equal(t, exitFailed, code)
}

func TestGateCommentCommand(t *testing.T) {
	server, summary := inPullRequestJob(t, githubtest.Repo)
	dir := t.TempDir()
	for _, run := range []struct{ args, stdout, comment string }{
		{saveShard(t, dir, 1, verdict.Regression), "Posted", "add the label `slow-ok`"},
		{saveShard(t, dir, 2, verdict.Pass), "Updated", "gate: Pass"},
		{dir, "Updated", "NO VERDICT"},
	} {
		code, stdout, stderr := runCLI(t, "", "gate", "comment", "--allow-missing", "--label", "slow-ok", run.args)
		require.Equal(t, exitOK, code, stderr)
		assert.Contains(t, stdout, run.stdout)
		require.Len(t, server.Comments(), 1)
		assert.Contains(t, server.Comments()[0].Body, run.comment)
		assert.Contains(t, server.Comments()[0].Body, "/octo/repo/actions/runs/5)")
		assert.NotContains(t, server.Comments()[0].Body, "@everyone")
		assert.Contains(t, fileText(t, summary), run.comment)
	}
	code, _, stderr := runCLI(t, "", "gate", "comment", dir)
	assert.Equal(t, exitNoVerdict, code)
	assert.Contains(t, stderr, "run loopbench gate first")
}

func TestGateCommentFromAFork(t *testing.T) {
	server, summary := inPullRequestJob(t, "someone/repo")
	code, _, stderr := runCLI(t, "", "gate", "comment", saveShard(t, t.TempDir(), 1, verdict.Regression))
	require.Equal(t, exitOK, code, stderr)
	assert.Empty(t, server.Comments())
	assert.Contains(t, fileText(t, summary), "gate: Regression")
}

// An actionJob is a job's work folder, as the action's build step leaves it.
type actionJob struct {
	t    *testing.T
	work string
}

func newActionJob(t *testing.T) actionJob {
	t.Helper()
	if _, err := exec.LookPath("bash"); err != nil || runtime.GOOS == "windows" {
		t.Skip("needs bash")
	}
	loopbench, err := exec.LookPath("loopbench") // TestMain puts this test binary there.
	require.NoError(t, err)
	job := actionJob{t, t.TempDir()}
	require.NoError(t, os.Symlink(filepath.Dir(loopbench), filepath.Join(job.work, "bin")))
	// In place of minutes of measuring: print the flags, save a result, and exit.
	script := "#!/bin/sh\nprintf '[%s]' \"$@\"\n[ -z \"$RESULT\" ] || cp -R \"$RESULT\" \"$2\"\nexit \"$STATUS\"\n"
	require.NoError(t, os.WriteFile(filepath.Join(job.work, "gate"), []byte(script), 0o777))
	return job
}

// run returns the step's exit code, and its log followed by its outputs.
func (j actionJob) run(step string, env ...string) (int, string) {
	outputs := filepath.Join(j.work, "outputs")
	require.NoError(j.t, os.WriteFile(outputs, nil, 0o666))
	cmd := exec.CommandContext(j.t.Context(), "bash", "../../.github/actions/gate/run.sh", step)
	cmd.Env = append(os.Environ(), "GATE_ID=gate", "GATE_WORK="+j.work, "GATE_SCRIPT="+filepath.Join(j.work, "gate"), "GITHUB_OUTPUT="+outputs)
	cmd.Env = append(cmd.Env, env...)
	log, _ := cmd.CombinedOutput()
	return cmd.ProcessState.ExitCode(), string(log) + fileText(j.t, outputs)
}

func TestActionFromShardsToComment(t *testing.T) {
	server, summary := inPullRequestJob(t, githubtest.Repo)
	merge, comment := newActionJob(t), newActionJob(t)
	require.NoError(t, os.Mkdir(filepath.Join(merge.work, "in"), 0o777))
	for status, outcome := range []verdict.Verdict{verdict.Pass, verdict.Regression} {
		code, log := merge.run("merge")
		assert.Equal(t, exitNoVerdict, code, "a shard is absent")
		assert.NotContains(t, log, "artifact=")

		shard, index := newActionJob(t), status+1
		code, log = shard.run("measure", fmt.Sprintf("GATE_SHARD=%d/2", index), fmt.Sprint("STATUS=", status), "RESULT="+saveShard(t, t.TempDir(), index, outcome))
		require.Equal(t, exitOK, code, log)
		assert.Contains(t, log, fmt.Sprintf("[--base][origin/main][--shard][%d/2]artifact=loopbench-gate-shard-%[1]d\n", index))
		require.NoError(t, os.Rename(filepath.Join(shard.work, "out"), filepath.Join(merge.work, "in", fmt.Sprint(index))))
	}
	assert.Contains(t, fileText(t, summary), "NO VERDICT")
	code, log := merge.run("merge")
	assert.Equal(t, exitFailed, code)
	assert.Contains(t, log, "artifact=loopbench-gate\nverdict=regression\n")
	assert.Contains(t, fileText(t, summary), "gate: Regression")
	assert.Empty(t, server.Comments())

	require.NoError(t, os.Rename(filepath.Join(merge.work, "out"), filepath.Join(comment.work, "in")))
	code, log = comment.run("comment")
	require.Equal(t, exitOK, code, log)
	assert.Contains(t, server.Comments()[0].Body, "`BenchmarkPart2`")
}

func TestActionMeasure(t *testing.T) {
	inPullRequestJob(t, githubtest.Repo)
	code, log := newActionJob(t).run("measure", "STATUS=2", "GATE_ACCEPT=true", "GATE_BENCH=a b|$(c)", "GATE_PREPARE=go generate ./... && make", "GATE_ARGS=--tags *\n--strict")
	assert.Equal(t, exitNoVerdict, code)
	assert.Contains(t, log, "[--bench][a b|$(c)][--prepare][go generate ./... && make][--tags][*][--strict][--allow][.][--ignore][corpus]")

	_, log = newActionJob(t).run("measure", "STATUS=2", "GATE_ACCEPT=true", "GATE_ARGS=--strict\n-- -test.short")
	assert.Contains(t, log, "[--strict][--allow][.][--ignore][corpus][--][-test.short]")

	code, log = newActionJob(t).run("measure", "STATUS=2", "GATE_SHARD=1/2", "GATE_ACCEPT=false")
	assert.Equal(t, exitNoVerdict, code)
	assert.NotContains(t, log, "--allow")

	code, log = newActionJob(t).run("measure", "STATUS=0", "GITHUB_EVENT_NAME=pull_request_target")
	assert.Equal(t, exitNoVerdict, code)
	assert.NotContains(t, log, "[--out]")
}

func TestActionNeedsAGoThatFetchesToolchains(t *testing.T) {
	job := newActionJob(t)
	script := "#!/bin/sh\ncase $1 in\nversion) echo go version $VERSION linux/amd64 ;;\nbuild) test -d cmd/loopbench ;;\n*) exit 9 ;;\nesac\n"
	require.NoError(t, os.WriteFile(filepath.Join(job.work, "go"), []byte(script), 0o777))
	for version, want := range map[string]int{"go1.9": 2, "go1.19.13": 2, "go1.20": 2, "go1.21.0": 0, "go1.27rc1": 0} {
		code, log := job.run("build", "VERSION="+version, "RUNNER_TEMP="+job.work, "PATH="+job.work+":"+os.Getenv("PATH"))
		assert.Equal(t, want, code, log)
		assert.Equal(t, want != 0, strings.Contains(log, "go-version: stable"), log)
	}
}

func TestOnlyTheCommentJobCanWrite(t *testing.T) {
	workflow := fileText(t, "../../.github/workflows/gate.yml")
	others, comment, ok := strings.Cut(workflow, "\n  comment:\n")
	require.True(t, ok)
	assert.NotContains(t, others, ": write")
	assert.NotContains(t, workflow, "pull_request_target")
	assert.Equal(t, 1, strings.Count(comment, "actions/checkout"))
	assert.Contains(t, comment, "ref: ${{ github.event.repository.default_branch }}")
	assert.Contains(t, comment, "cache: false")
	assert.NotRegexp(t, `run: (\||>|.*\$\{\{)`, workflow+fileText(t, "../../.github/actions/gate/action.yml"))
}
