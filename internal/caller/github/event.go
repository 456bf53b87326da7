package github

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"os"
)

// event holds the few fields of the triggering event that matter here.
type event struct {
	PullRequest struct {
		Head, Base struct {
			SHA  string
			Repo struct {
				FullName string `json:"full_name"`
			}
		}
	} `json:"pull_request"`
	WorkflowRun struct {
		ID         int64
		HeadSHA    string `json:"head_sha"`
		Conclusion string
	} `json:"workflow_run"`
}

func (j *job) readEvent() (event, error) {
	var e event
	path := j.Getenv("GITHUB_EVENT_PATH")
	if path == "" {
		return e, nil
	}
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &e, json.MatchCaseInsensitiveNames(true), jsontext.AllowInvalidUTF8(true))
	}
	if err != nil {
		return e, fmt.Errorf("read the event: %w", err)
	}
	return e, nil
}

// headSHA is the commit that people look at. GITHUB_SHA is a merge commit on a pull request,
// and the default branch's tip on workflow_run.
func (j *job) headSHA(e event) string {
	return cmp.Or(e.PullRequest.Head.SHA, e.WorkflowRun.HeadSHA, j.Getenv("GITHUB_SHA"))
}

// forbiddenHint words a 403, whose text is the same for a fork and for a missing permission.
// The event never decides whether to try: an administrator can give forks a token that writes.
func (j *job) forbiddenHint(e event) string {
	const remedy = " To get a Check, publish the artifact from a workflow_run workflow with the input from-run-id."
	switch pr := e.PullRequest; {
	case pr.Head.Repo.FullName != pr.Base.Repo.FullName:
		return "A pull request from a fork gets a read-only token." + remedy
	case j.Getenv("GITHUB_ACTOR") == "dependabot[bot]" && e.WorkflowRun.ID == 0:
		return "A run started by Dependabot gets a read-only token." + remedy
	}
	return "Add `checks: write` to the job's permissions."
}
