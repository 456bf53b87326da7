// Package githubtest is a GitHub API on loopback, for tests. It enforces the limits of the real one that the action must keep.
package githubtest

import (
	"encoding/json/v2"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
	"testing"

	gh "github.com/google/go-github/v62/github"
)

// The only repository and token that the server knows.
const (
	Repository = "acme/plugin"
	Token      = "token-for-tests"
)

// Check is a Check run as the server stores it.
type Check struct {
	Name, HeadSHA, Status, Conclusion string
	Title, Summary, Text              string
	Annotations                       []*gh.CheckRunAnnotation
}

// Fault replaces one reply.
type Fault struct {
	Status  int
	Message string
	Header  map[string]string
	// Lands lets the request take effect all the same.
	Lands bool
}

// Forbidden is the reply to a token that may not write.
var Forbidden = Fault{Status: http.StatusForbidden, Message: "Resource not accessible by integration"}

// Server is the API, with a second origin for artifact downloads.
type Server struct {
	URL string

	mu        sync.Mutex
	routes    *http.ServeMux
	requests  []string
	faults    map[string][]Fault
	checks    []Check
	artifacts []*gh.Artifact
	zips      [][]byte
}

// RunSHA is the head commit of every workflow run.
const RunSHA = "4444444444444444444444444444444444444444"

// NewServer starts a server that ends with the test.
func NewServer(t *testing.T) *Server {
	t.Helper()
	s := &Server{routes: http.NewServeMux(), faults: map[string][]Fault{}}
	storage := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Error("the token went to the artifact storage")
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		id, _ := strconv.Atoi(r.URL.Path[1:])
		_, _ = w.Write(s.zips[id-1])
	}))
	t.Cleanup(storage.Close)

	const repo = " /repos/" + Repository
	s.routes.HandleFunc("POST"+repo+"/check-runs", s.writeCheck)
	s.routes.HandleFunc("PATCH"+repo+"/check-runs/{id}", s.writeCheck)
	s.routes.HandleFunc("GET"+repo+"/check-runs/{id}", func(w http.ResponseWriter, r *http.Request) { s.replyCheck(w, pathID(r)) })
	s.routes.HandleFunc("GET"+repo+"/actions/runs/{id}", func(w http.ResponseWriter, _ *http.Request) {
		reply(w, http.StatusOK, gh.WorkflowRun{HeadSHA: gh.String(RunSHA)})
	})
	s.routes.HandleFunc("GET"+repo+"/actions/runs/{id}/artifacts", s.listArtifacts)
	s.routes.HandleFunc("GET"+repo+"/actions/artifacts/{id}/zip", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, fmt.Sprintf("%s/%d", storage.URL, pathID(r)), http.StatusFound)
	})
	api := httptest.NewServer(s)
	t.Cleanup(api.Close)
	s.URL = api.URL
	return s
}

// Fail queues faults for the next requests of a method.
func (s *Server) Fail(method string, faults ...Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults[method] = append(s.faults[method], faults...)
}

// AddArtifact gives every run one more artifact.
func (s *Server) AddArtifact(name string, zip []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.zips = append(s.zips, zip)
	s.artifacts = append(s.artifacts, &gh.Artifact{ID: gh.Int64(int64(len(s.zips))), Name: &name, SizeInBytes: gh.Int64(int64(len(zip)))})
}

// Requests lists the method of each request so far.
func (s *Server) Requests() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Checks lists the Check runs that were created.
func (s *Server) Checks() []Check {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.checks)
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, r.Method)
	faults := s.faults[r.Method]
	switch {
	case r.Header.Get("Authorization") != "Bearer "+Token:
		refuse(w, http.StatusUnauthorized, "Bad credentials")
	case len(faults) == 0:
		s.routes.ServeHTTP(w, r)
	default:
		s.faults[r.Method] = faults[1:]
		if faults[0].Lands {
			s.routes.ServeHTTP(httptest.NewRecorder(), r)
		}
		for name, value := range faults[0].Header {
			w.Header().Set(name, value)
		}
		refuse(w, faults[0].Status, faults[0].Message)
	}
}

func (s *Server) writeCheck(w http.ResponseWriter, r *http.Request) {
	var body gh.CreateCheckRunOptions
	if err := json.UnmarshalRead(r.Body, &body); err != nil || !acceptable(body) {
		refuse(w, http.StatusUnprocessableEntity, "Validation Failed")
		return
	}
	id := pathID(r)
	if r.Method == http.MethodPost {
		s.checks = append(s.checks, Check{HeadSHA: body.HeadSHA, Status: body.GetStatus(), Conclusion: body.GetConclusion()})
		id = len(s.checks)
	}
	c := &s.checks[id-1]
	c.Name, c.Title, c.Summary, c.Text = body.Name, body.Output.GetTitle(), body.Output.GetSummary(), body.Output.GetText()
	c.Annotations = append(c.Annotations, body.Output.Annotations...)
	s.replyCheck(w, id)
}

func acceptable(body gh.CreateCheckRunOptions) bool {
	out := body.Output
	if body.Name == "" || out.GetTitle() == "" || out.GetSummary() == "" {
		return false
	}
	return len(out.GetSummary()) <= 65535 && len(out.GetText()) <= 65535 && len(out.Annotations) <= 50 &&
		!slices.ContainsFunc(out.Annotations, func(a *gh.CheckRunAnnotation) bool {
			return a.GetPath() == "" || a.GetStartLine() < 1 || a.GetEndLine() < 1 || a.GetMessage() == "" || len(a.GetTitle()) > 255 ||
				!slices.Contains([]string{"notice", "warning", "failure"}, a.GetAnnotationLevel())
		})
}

func (s *Server) replyCheck(w http.ResponseWriter, id int) {
	reply(w, http.StatusOK, gh.CheckRun{
		ID:      gh.Int64(int64(id)),
		HTMLURL: gh.String(fmt.Sprintf("%s/checks/%d", s.URL, id)),
		Output:  &gh.CheckRunOutput{AnnotationsCount: gh.Int(len(s.checks[id-1].Annotations))},
	})
}

// listArtifacts has small pages, so that a client that reads only the first is found out.
func (s *Server) listArtifacts(w http.ResponseWriter, r *http.Request) {
	const perPage = 3
	page, _ := strconv.Atoi(r.URL.Query().Get("page"))
	page = max(page, 1)
	end := min(page*perPage, len(s.artifacts))
	if end < len(s.artifacts) {
		w.Header().Set("Link", fmt.Sprintf(`<%s%s?page=%d>; rel="next"`, s.URL, r.URL.Path, page+1))
	}
	reply(w, http.StatusOK, gh.ArtifactList{Artifacts: s.artifacts[(page-1)*perPage : end]})
}

func pathID(r *http.Request) int {
	id, _ := strconv.Atoi(r.PathValue("id"))
	return id
}

func refuse(w http.ResponseWriter, status int, message string) {
	reply(w, status, map[string]string{"message": message})
}

func reply(w http.ResponseWriter, status int, body any) {
	w.WriteHeader(status)
	_ = json.MarshalWrite(w, body, json.OmitZeroStructFields(true))
}
