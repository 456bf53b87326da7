package github

import (
	"cmp"
	"context"
	"io"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/org/dsh-testkit/internal/shared/report"
)

// The Actions cache takes keys of up to 512 characters, with no comma.
const maxCacheKeyBytes = 512 - len(artifactPrefix)

// GitHub ends a job after five days, even on a runner of one's own.
const longestJobMinutes = 5 * 24 * 60

// plan checks the inputs and tells action.yml which of the later steps to run.
func (j *job) plan(ctx context.Context, s *state) error {
	outputs := map[string]string{"state": s.dir}
	in, err := j.readInputs()
	switch {
	case err != nil:
		s.ExitCode = report.Invalid.ExitCode()
		for message := range strings.SplitSeq(err.Error(), "\n") {
			s.Problems = append(s.Problems, problem{Message: message})
		}
	case in.FromRunID != 0:
		s.Inputs = in
		s.fail(report.InfrastructureError, "The other run's artifact was not published.")
		outputs["relay"] = "true"
	default:
		in.Output = cmp.Or(in.Output, filepath.Join(s.dir, "run"))
		s.Inputs = in
		s.ArtifactName = cmp.Or(in.ArtifactName, j.generatedArtifactName(s.use))
		s.CheckName = cmp.Or(in.CheckName, j.generatedCheckName(s.use))
		// This stands if the run step is cancelled or killed.
		s.fail(report.InfrastructureError, "The run was stopped before it had a result.")
		outputs["test"] = "true"
		outputs["check"] = strconv.FormatBool(in.PublishCheck)
		if in.TimeoutMinutes > 0 {
			s.Deadline = time.Now().Add(time.Duration(min(in.TimeoutMinutes, longestJobMinutes)) * time.Minute)
		}
		ctx, cancel := s.withinLimit(ctx)
		defer cancel()
		outputs["cache-key"] = j.cacheKey(ctx, in)
	}
	if err := s.save(); err != nil {
		return err
	}
	return j.setOutputs(outputs)
}

// cacheKey is empty when there is nothing to cache. If the cause is a fault, the run meets it too and reports it.
func (j *job) cacheKey(ctx context.Context, in inputs) string {
	if !in.Cache || in.Compat { // which hosts a search needs shows only as plugin code runs, and no cache is saved after that
		return ""
	}
	var out strings.Builder
	if j.Run(ctx, in.commandLine("prepare", "--key"), &out, io.Discard) != 0 {
		return ""
	}
	key := strings.TrimSpace(out.String())
	if key == "" || len(key) > maxCacheKeyBytes || strings.ContainsAny(key, ",\r\n") {
		return ""
	}
	return artifactPrefix + strings.TrimPrefix(key, artifactPrefix)
}
