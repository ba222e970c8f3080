// Package githubtest is a local stand-in for the part of GitHub's API that
// holds a pull request's comments.
package githubtest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
	"testing"
	"unicode/utf8"
)

// The one pull request that a [Server] has, and the token that it accepts.
const (
	Repo  = "octo/repo"
	Pull  = 7
	Token = "dummy-token"
)

// Actions is the author of what a workflow's token posts.
const Actions = "github-actions[bot]"

// A Comment is one comment. Its ID is its position, from 1.
type Comment struct{ Author, Body string }

// A Server serves the API at URL until the test ends.
type Server struct {
	URL string

	mu       sync.Mutex
	login    string
	comments []Comment
	faults   map[string][]int
}

// New starts a server on which the token belongs to login.
func New(tb testing.TB, login string, comments ...Comment) *Server {
	s := &Server{login: login, comments: comments, faults: map[string][]int{}}
	mux := http.NewServeMux()
	thread := fmt.Sprintf("/repos/%s/issues/%d/comments", Repo, Pull)
	mux.HandleFunc("GET /user", s.user)
	mux.HandleFunc("GET "+thread, s.list)
	mux.HandleFunc("POST "+thread, s.write)
	mux.HandleFunc("PATCH /repos/"+Repo+"/issues/comments/{id}", s.write)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		switch given, faults := r.Header.Get("Authorization"), s.faults[r.Method]; {
		case given != "Bearer "+Token:
			refuse(w, http.StatusUnauthorized, "Bad credentials: "+given) // as a careless proxy might
		case len(faults) > 0:
			s.faults[r.Method] = faults[1:]
			refuse(w, faults[0], "Planned fault")
		default:
			mux.ServeHTTP(w, r)
		}
	}))
	tb.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Comments returns the comments as they are now.
func (s *Server) Comments() []Comment {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.comments)
}

// Fail makes the next requests with the given method get these statuses.
func (s *Server) Fail(method string, statuses ...int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults[method] = statuses
}

func (s *Server) user(w http.ResponseWriter, _ *http.Request) {
	if s.login == Actions {
		refuse(w, http.StatusForbidden, "Resource not accessible by integration")
		return
	}
	reply(w, http.StatusOK, map[string]string{"login": s.login})
}

func (s *Server) list(w http.ResponseWriter, r *http.Request) {
	size, err := strconv.Atoi(r.FormValue("per_page"))
	if err != nil {
		size = 30
	}
	page, _ := strconv.Atoi(r.FormValue("page"))
	size, page = min(size, 100), max(page, 1)
	listed := []any{}
	for i := (page - 1) * size; i < min(page*size, len(s.comments)); i++ {
		listed = append(listed, s.shown(i+1))
	}
	if page*size < len(s.comments) {
		next := fmt.Sprintf(`<http://%s%s?per_page=%d&page=%d>; rel="next"`, r.Host, r.URL.Path, size, page+1)
		w.Header().Set("Link", next)
	}
	reply(w, http.StatusOK, listed)
}

func (s *Server) write(w http.ResponseWriter, r *http.Request) {
	var sent struct{ Body string }
	err := json.NewDecoder(r.Body).Decode(&sent)
	switch id, _ := strconv.Atoi(r.PathValue("id")); {
	case err != nil || sent.Body == "" || utf8.RuneCountInString(sent.Body) > 65536:
		refuse(w, http.StatusUnprocessableEntity, "Validation Failed")
	case r.Method == http.MethodPost:
		s.comments = append(s.comments, Comment{s.login, sent.Body})
		reply(w, http.StatusCreated, s.shown(len(s.comments)))
	case id < 1 || id > len(s.comments):
		refuse(w, http.StatusNotFound, "Not Found")
	default:
		s.comments[id-1].Body = sent.Body
		reply(w, http.StatusOK, s.shown(id))
	}
}

func (s *Server) shown(id int) any {
	c := s.comments[id-1]
	return map[string]any{
		"id": id, "body": c.Body, "html_url": fmt.Sprint("comment-", id),
		"user": map[string]string{"login": c.Author},
	}
}

func refuse(w http.ResponseWriter, status int, message string) {
	reply(w, status, map[string]string{"message": message})
}

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // The client under test reports a broken reply.
}
