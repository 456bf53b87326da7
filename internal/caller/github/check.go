package github

import (
	"context"
	"fmt"
	"slices"

	gh "github.com/google/go-github/v62/github"

	"github.com/org/dsh-testkit/internal/caller/render"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/words"
)

const (
	// annotationsPerRequest is the API's limit.
	annotationsPerRequest = 50
	// maxCheckAnnotations keeps a Check to ten of the 80 writes that a minute allows.
	maxCheckAnnotations = 10 * annotationsPerRequest
	// maxCheckTextBytes is documented in characters and enforced in bytes.
	maxCheckTextBytes = 65535
)

// check is a finished Check run. Its text is already escaped.
type check struct {
	name, sha            string
	verdict              report.Verdict
	title, summary, text string
	annotations          []*gh.CheckRunAnnotation
}

func checkOfReport(r *report.Report) check {
	c := check{
		verdict: r.Verdict,
		title:   render.Headline(r),
		summary: "JUnit: " + render.JUnitTotals(r) + ".",
		text:    markdown(r, maxCheckTextBytes),
	}
	// The API needs a path. Findings without one are in the text.
	for _, level := range []string{"failure", "warning"} {
		for _, f := range r.Findings {
			if (f.Severity == report.Warning) == (level == "warning") && isRepositoryPath(f.File) && len(c.annotations) < maxCheckAnnotations {
				c.annotations = append(c.annotations, checkAnnotation(level, findingTitle(f), describe(f, maxCommandBytes), f.Position()))
			}
		}
	}
	return c
}

func checkOfProblems(s *state) check {
	c := check{verdict: s.verdict(), title: "no result", summary: "The run ended before it had a report.", text: problemsMarkdown(s)}
	for _, p := range s.Problems {
		if isRepositoryPath(p.File) {
			c.annotations = append(c.annotations, checkAnnotation("failure", product, commandText(p.Message), p.Position))
		}
	}
	return c
}

func checkAnnotation(level, title, message string, at report.Position) *gh.CheckRunAnnotation {
	if message == "" {
		message = title
	}
	line := lineOf(at)
	return &gh.CheckRunAnnotation{Path: &at.File, StartLine: &line, EndLine: &line, AnnotationLevel: &level, Title: &title, Message: &message}
}

// conclusion has no use for "neutral" or "skipped", which a branch rule takes as a pass.
func (c check) conclusion() string {
	if c.verdict == report.Passed {
		return "success"
	}
	return "failure"
}

// output repeats the title and the summary, which every update needs.
func (c check) output(annotations []*gh.CheckRunAnnotation) *gh.CheckRunOutput {
	return &gh.CheckRunOutput{
		Title:       gh.String(words.Cut(c.title, maxTitleBytes)),
		Summary:     gh.String(words.Cut(c.summary, maxCheckTextBytes)),
		Text:        &c.text,
		Annotations: annotations,
	}
}

// createCheck completes the Check in its first request, so that no later failure leaves it in progress.
// With an error, a URL that is not empty means that only annotations are missing.
func (a *api) createCheck(ctx context.Context, c check) (url string, err error) {
	sent := min(len(c.annotations), annotationsPerRequest)
	var run *gh.CheckRun
	err = a.call(ctx, func(ctx context.Context, client *gh.Client) (response *gh.Response, err error) {
		run, response, err = client.Checks.CreateCheckRun(ctx, a.owner, a.repo, gh.CreateCheckRunOptions{
			Name: c.name, HeadSHA: c.sha, Status: gh.String("completed"), Conclusion: gh.String(c.conclusion()),
			Output: c.output(c.annotations[:sent]),
		})
		return response, err
	})
	if err != nil {
		return "", err
	}
	for batch := range slices.Chunk(c.annotations[sent:], annotationsPerRequest) {
		if err := a.appendAnnotations(ctx, run.GetID(), c, batch, sent); err != nil {
			return run.GetHTMLURL(), fmt.Errorf("it has only %d of its %d annotations: %w", sent, len(c.annotations), err)
		}
		sent += len(batch)
	}
	return run.GetHTMLURL(), nil
}

// appendAnnotations looks before it tries again: an update that failed may still have landed, and updates append.
func (a *api) appendAnnotations(ctx context.Context, id int64, c check, batch []*gh.CheckRunAnnotation, alreadySent int) error {
	tried := false
	return a.call(ctx, func(ctx context.Context, client *gh.Client) (*gh.Response, error) {
		if tried {
			run, response, err := client.Checks.GetCheckRun(ctx, a.owner, a.repo, id)
			if err != nil || run.GetOutput().GetAnnotationsCount() > alreadySent {
				return response, err
			}
		}
		tried = true
		_, response, err := client.Checks.UpdateCheckRun(ctx, a.owner, a.repo, id, gh.UpdateCheckRunOptions{Name: c.name, Output: c.output(batch)})
		return response, err
	})
}
