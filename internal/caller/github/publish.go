package github

import (
	"context"
	"errors"
	"fmt"
)

// publish is the only step that has a token.
func (j *job) publish(ctx context.Context, s *state) error {
	if s.Inputs.FromRunID != 0 {
		return j.relay(ctx, s)
	}
	if !s.Inputs.PublishCheck {
		return nil
	}
	url, err := j.publishOwnRun(ctx, s)
	if err != nil {
		j.warn(checkFailure(url, err) + " The verdict stands.")
	}
	return j.setOutputs(map[string]string{"check-url": url})
}

func (j *job) publishOwnRun(ctx context.Context, s *state) (url string, err error) {
	r, err := s.loadReport()
	if err != nil {
		return "", err
	}
	e, err := j.readEvent()
	if err != nil {
		return "", err
	}
	client, err := j.api()
	if err != nil {
		return "", err
	}
	c := checkOfProblems(s)
	if r != nil {
		c = checkOfReport(r)
	}
	c.name, c.sha, c.verdict = s.CheckName, j.headSHA(e), s.verdict()
	c.summary += "\n\n" + j.runLink(j.Getenv("GITHUB_RUN_ID"))
	url, err = client.createCheck(ctx, c)
	return url, withHint(err, j.forbiddenHint(e))
}

// runLink goes in the summary, since GitHub ignores details_url from a job's token.
func (j *job) runLink(runID string) string {
	return fmt.Sprintf("[The workflow run](%s/%s/actions/runs/%s) has the log and the evidence.",
		j.Getenv("GITHUB_SERVER_URL"), j.Getenv("GITHUB_REPOSITORY"), runID)
}

// withHint replaces a 403's text, which does not say what is missing.
func withHint(err error, hint string) error {
	if errors.As(err, &forbiddenError{}) {
		return fmt.Errorf("GitHub answered 403. %s", hint)
	}
	return err
}

func checkFailure(url string, err error) string {
	if url != "" {
		return "The Check is incomplete: " + err.Error()
	}
	return "No Check was created: " + err.Error()
}
