package github

import (
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/org/dsh-testkit/internal/caller/render"
	"github.com/org/dsh-testkit/internal/shared/report"
)

// badInArtifactPath is what upload-artifact refuses in a file's path.
const badInArtifactPath = "\":<>|*?\r\n"

// report tells the job how the run went. It calls no API.
func (j *job) report(_ context.Context, s *state) error {
	r, err := s.loadReport()
	if err != nil {
		return err
	}
	outputs := map[string]string{"exit-code": strconv.Itoa(s.ExitCode), "verdict": string(s.verdict())}
	if r == nil {
		j.reportProblems(s)
		return j.setOutputs(outputs)
	}

	j.annotateFindings(r.Findings)
	if s.ExitCode != 0 && !slices.ContainsFunc(r.Findings, func(f report.Finding) bool { return f.Severity != report.Warning }) {
		j.annotateProblem(problem{Message: fmt.Sprintf("The run ended as %s.\n%s", s.verdict(), problemText(s.Problems))})
	}
	j.actions.AddStepSummary(markdown(r, render.MaxMarkdownBytes))
	outputs["report"], outputs["output"] = s.reportPath(), s.Inputs.Output
	if s.Inputs.Upload {
		if err := checkUploadable(s.Inputs.Output); err != nil {
			j.warn("The evidence is not uploaded: " + err.Error())
		} else {
			outputs["artifact-name"] = s.ArtifactName
		}
	}
	return j.setOutputs(outputs)
}

func (j *job) reportProblems(s *state) {
	for _, p := range s.Problems[:min(len(s.Problems), maxErrorAnnotations)] {
		j.annotateProblem(p)
	}
	j.actions.AddStepSummary(problemsMarkdown(s))
}

func markdown(r *report.Report, limit int) string {
	var out strings.Builder
	_ = render.MarkdownWithin(&out, r, limit) // A Builder takes every write.
	return out.String()
}

func problemsMarkdown(s *state) string {
	return fmt.Sprintf("## ❌ %s: no result (exit code %d)\n\n%s", product, s.ExitCode, render.CodeBlock(problemText(s.Problems)))
}

func problemText(problems []problem) string {
	var text strings.Builder
	for _, p := range problems {
		if p.File != "" {
			text.WriteString(p.String() + ": ")
		}
		text.WriteString(p.Message + "\n")
	}
	return text.String()
}

// checkUploadable is the last guard before upload-artifact, which follows links and would publish their targets.
func checkUploadable(dir string) error {
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case !entry.IsDir() && !entry.Type().IsRegular():
			return fmt.Errorf("%q is not a regular file", path)
		case path != dir && strings.ContainsAny(entry.Name(), badInArtifactPath):
			return fmt.Errorf("an artifact cannot hold the name %q", path)
		}
		return nil
	})
}
