package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"

	gh "github.com/google/go-github/v62/github"

	"github.com/org/dsh-testkit/internal/caller/render"
	"github.com/org/dsh-testkit/internal/shared/report"
)

const (
	relayedCheckName = product + " (as reported)"
	relayNote        = "> **Note:** This result comes from an artifact of another run. A pull request controls its own run, " +
		"so the result is its claim and no proof.\n\n"
	readHint = "Add `actions: read` to the job's permissions."
)

// relay publishes another run's reports. A fork may have written them, so they choose
// neither the commit nor the start of a Check's name, and they never reach the disk unpacked.
// The job fails only when it could not publish; the verdict belongs to the other run.
func (j *job) relay(ctx context.Context, s *state) error {
	outputs := map[string]string{}
	s.ExitCode, s.Problems = 0, nil
	if err := j.relayReports(ctx, s, outputs); err != nil {
		s.fail(report.InfrastructureError, fmt.Sprintf("Run %d was not published in full: %v", s.Inputs.FromRunID, err))
		j.reportProblems(s)
		outputs["verdict"] = string(s.verdict())
	}
	outputs["exit-code"] = strconv.Itoa(s.ExitCode)
	if err := s.save(); err != nil {
		return err
	}
	return j.setOutputs(outputs)
}

func (j *job) relayReports(ctx context.Context, s *state, outputs map[string]string) error {
	in := s.Inputs
	e, err := j.readEvent()
	if err != nil {
		return err
	}
	client, err := j.api()
	if err != nil {
		return err
	}
	sha, conclusion := e.WorkflowRun.HeadSHA, e.WorkflowRun.Conclusion
	if e.WorkflowRun.ID != in.FromRunID {
		if sha, conclusion, err = client.describeRun(ctx, in.FromRunID); err != nil {
			return withHint(err, readHint)
		}
	}
	artifacts, err := client.listArtifacts(ctx, in.FromRunID, in.ArtifactName)
	switch {
	case err != nil:
		return withHint(err, readHint)
	case len(artifacts) == 0 && (conclusion == "cancelled" || conclusion == "skipped" || conclusion == "action_required"):
		j.notice(fmt.Sprintf("Run %d ended as %s and left nothing to publish.", in.FromRunID, conclusion))
		return nil
	case len(artifacts) == 0:
		return fmt.Errorf("it has no artifact named %s; a run that ends before it has a report uploads none",
			cmp.Or(in.ArtifactName, artifactPrefix+"*"))
	case !in.PublishCheck:
		j.notice("The result is in the job summary only. Set publish-junit-check to 'true' for a Check.")
	}

	// One bad artifact does not hold back the others.
	var failures []error
	worst := report.Passed
	for _, artifact := range artifacts {
		r, err := client.fetchReport(ctx, artifact, s.dir)
		if err != nil {
			failures = append(failures, fmt.Errorf("artifact %.200q: %w", artifact.GetName(), withHint(err, readHint)))
			continue
		}
		worst = report.Worse(worst, r.Verdict)
		j.actions.AddStepSummary(relayNote + markdown(r, render.MaxMarkdownBytes/len(artifacts)))
		if !in.PublishCheck {
			continue
		}
		c := checkOfReport(r)
		c.name, c.sha = relayedName(in.CheckName, artifact, len(artifacts)), sha
		c.title = "reported as " + c.title
		c.summary = relayNote + c.summary + "\n\n" + j.runLink(strconv.FormatInt(in.FromRunID, 10))
		url, err := client.createCheck(ctx, c)
		if err != nil {
			failures = append(failures, errors.New(checkFailure(url, withHint(err, j.forbiddenHint(e)))))
		}
		outputs["check-url"] = cmp.Or(outputs["check-url"], url)
	}
	outputs["verdict"] = string(worst)
	return errors.Join(failures...)
}

func relayedName(given string, artifact *gh.Artifact, artifacts int) string {
	name := cmp.Or(given, relayedCheckName)
	if artifacts > 1 {
		name += " / " + shortened(notInArtifactName.ReplaceAllString(artifactLabel(artifact.GetName()), "-"), 50)
	}
	return name
}
