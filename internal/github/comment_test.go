package github

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/loopbench/loopbench/internal/github/githubtest"
)

const marker = "<!-- loopbench:gate -->\n"

func put(t *testing.T, api, token, body string) (updated bool, err error) {
	t.Helper()
	c, err := newClient(api, token, time.Minute)
	require.NoError(t, err)
	c.pause = 0
	_, updated, err = c.put(t.Context(), Comment{Repo: githubtest.Repo, Pull: githubtest.Pull, ID: "gate", Body: body})
	return updated, err
}

func TestOnlyOurOwnCommentIsUpdated(t *testing.T) {
	for _, login := range []string{githubtest.Actions, "a-person"} {
		others := append(slices.Repeat([]githubtest.Comment{{Author: "someone", Body: "hello"}}, 230),
			githubtest.Comment{Author: "someone", Body: marker + "a copy"},
			githubtest.Comment{Author: "other[bot]", Body: marker + "a copy"},
			githubtest.Comment{Author: login, Body: "> " + marker + "a quotation"},
			githubtest.Comment{Author: login, Body: "<!-- loopbench:gate2 -->\nanother gate"})
		server := githubtest.New(t, login, slices.Clone(others)...)
		for i, body := range []string{"first", "second"} {
			updated, err := put(t, server.URL+"/", githubtest.Token+"\n", body)
			require.NoError(t, err)
			assert.Equal(t, i > 0, updated)
			assert.Equal(t, append(others, githubtest.Comment{Author: login, Body: marker + body}), server.Comments())
		}
	}
}

func TestFaults(t *testing.T) {
	server := githubtest.New(t, githubtest.Actions)
	_, err := put(t, server.URL, "wrong-token", "x")
	require.ErrorContains(t, err, "check GITHUB_TOKEN")
	assert.NotContains(t, err.Error(), "wrong-token")

	for status, want := range map[int]string{403: "pull-requests: write", 429: "rate limit", 502: "502"} {
		server.Fail(http.MethodPost, status)
		_, err = put(t, server.URL, githubtest.Token, "x")
		require.ErrorContains(t, err, want)
	}
	server.Fail(http.MethodGet, 502, 502, 502)
	_, err = put(t, server.URL, githubtest.Token, "x")
	require.Error(t, err)
	assert.Empty(t, server.Comments(), "a failed listing must not lead to a second comment")

	server.Fail(http.MethodGet, 502, 503)
	_, err = put(t, server.URL, githubtest.Token, "x")
	require.NoError(t, err)

	server.Fail(http.MethodPatch, 404)
	updated, err := put(t, server.URL, githubtest.Token, "y")
	require.NoError(t, err)
	assert.False(t, updated, "a comment deleted in the meantime is posted anew")
}

func TestASilentServerTimesOut(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	defer server.Close()
	c, err := newClient(server.URL, githubtest.Token, 20*time.Millisecond)
	require.NoError(t, err)
	_, _, err = c.put(t.Context(), Comment{Repo: githubtest.Repo, Pull: 1, ID: "gate"})
	assert.ErrorContains(t, err, "GET /repos/octo/repo/issues/1/comments")
}

func TestARedirectDoesNotTakeTheTokenAway(t *testing.T) {
	elsewhere := githubtest.New(t, githubtest.Actions)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, elsewhere.URL+r.RequestURI, http.StatusTemporaryRedirect)
	}))
	defer server.Close()
	_, err := put(t, server.URL, githubtest.Token, "x")
	require.ErrorContains(t, err, "307")
	assert.Empty(t, elsewhere.Comments())
}

func TestBadSettings(t *testing.T) {
	server := githubtest.New(t, githubtest.Actions)
	for _, bad := range [][3]string{{"ftp://127.0.0.1", "t", "https://"}, {"nonsense", "t", "not an address"}, {server.URL, " ", "not set"}} {
		_, err := newClient(bad[0], bad[1], time.Minute)
		require.ErrorContains(t, err, bad[2])
	}
	c, err := newClient(server.URL, githubtest.Token, time.Minute)
	require.NoError(t, err)
	for want, comment := range map[string]Comment{
		"--repo": {Repo: "octo/..", Pull: 1, ID: "gate"},
		"--pr":   {Repo: "octo/repo", ID: "gate"},
		"the id": {Repo: "octo/repo", Pull: 1, ID: "a -->"},
	} {
		_, _, err := c.put(t.Context(), comment)
		require.ErrorContains(t, err, want)
	}
}
