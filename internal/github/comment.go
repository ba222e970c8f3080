package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
)

const (
	actionsLogin = "github-actions[bot]"
	maxPages     = 100
)

// A Comment is the one comment that a gate keeps on a pull request.
type Comment struct {
	Repo   string // "owner/name"
	Pull   int
	ID     string // tells the comments of several gates apart
	Author string // the token's login; "" asks GitHub
	Body   string
}

var (
	repoName  = regexp.MustCompile(`^[\w-][\w.-]*/\.*[\w-][\w.-]*$`)
	commentID = regexp.MustCompile(`^\w[\w.-]{0,63}$`)
)

type postedComment struct {
	ID   int64
	Body string
	URL  string `json:"html_url"`
	User struct{ Login string }
}

// put replaces the text of the comment, or posts it if it is not there yet. It
// returns the comment's address.
func (c *client) put(ctx context.Context, comment Comment) (address string, updated bool, err error) {
	switch {
	case !repoName.MatchString(comment.Repo):
		return "", false, fmt.Errorf("the repository is %q: "+
			"give it as --repo owner/name, or set GITHUB_REPOSITORY", comment.Repo)
	case comment.Pull <= 0:
		return "", false, errors.New("no pull request to comment on: " +
			"give its number as --pr, or run on a pull_request event")
	case !commentID.MatchString(comment.ID):
		return "", false, fmt.Errorf("the id %q is not up to 64 letters, digits, dots and dashes", comment.ID)
	}
	marker := "<!-- loopbench:" + comment.ID + " -->"
	body := marker + "\n" + comment.Body
	thread := fmt.Sprintf("/repos/%s/issues/%d/comments", comment.Repo, comment.Pull)
	old, err := c.find(ctx, thread, marker, comment.Author)
	if err != nil {
		return "", false, err
	}
	var posted postedComment
	if old != nil {
		path := fmt.Sprintf("/repos/%s/issues/comments/%d", comment.Repo, old.ID)
		r, err := c.call(ctx, http.MethodPatch, path, body, &posted)
		if r.status != http.StatusNotFound { // If it was deleted just now, post it anew.
			return posted.URL, true, err
		}
	}
	_, err = c.call(ctx, http.MethodPost, thread, body, &posted)
	return posted.URL, false, err
}

// find returns our own comment, or nil. Anyone can write the marker, and a write
// token may edit anyone's comment, so the author must match too.
func (c *client) find(ctx context.Context, thread, marker, author string) (*postedComment, error) {
	for page := 1; page <= maxPages; page++ {
		// Pages are counted here, so that the token goes to no address that a reply names.
		var comments []postedComment
		r, err := c.call(ctx, http.MethodGet, fmt.Sprintf("%s?per_page=100&page=%d", thread, page), "", &comments)
		if err != nil {
			return nil, err
		}
		for _, comment := range comments {
			if !strings.HasPrefix(comment.Body, marker) {
				continue
			}
			if author == "" {
				if author, err = c.login(ctx); err != nil {
					return nil, err
				}
			}
			if strings.EqualFold(comment.User.Login, author) {
				return &comment, nil
			}
		}
		if !r.more {
			return nil, nil
		}
	}
	return nil, fmt.Errorf("the pull request has over %d pages of comments", maxPages)
}

// login returns the user that the token belongs to. A workflow's token is not allowed
// to ask, so a refusal means the Actions bot.
func (c *client) login(ctx context.Context) (string, error) {
	var user struct{ Login string }
	r, err := c.call(ctx, http.MethodGet, "/user", "", &user)
	if r.status == http.StatusForbidden || r.status == http.StatusNotFound {
		err = nil
	}
	return cmp.Or(user.Login, actionsLogin), err
}
