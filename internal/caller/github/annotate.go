package github

import (
	"fmt"
	"io/fs"
	"strconv"
	"strings"

	"github.com/org/dsh-testkit/internal/caller/render"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/words"
)

const (
	// The runner keeps the first 10 errors and 10 warnings of a whole composite action. One error is left
	// for its own "exit code 1", and two warnings for the upload and the Check.
	maxErrorAnnotations   = 9
	maxWarningAnnotations = 8
	// maxCommandBytes is where the runner cuts an annotation's message.
	maxCommandBytes = 4096
	maxTitleBytes   = 255
	maxPathBytes    = 1024
)

// annotateFindings keeps the report's order, which has root causes first.
func (j *job) annotateFindings(findings []report.Finding) {
	var errors, warnings, leftOut int
	for _, f := range findings {
		at := j.actions.WithFieldsMap(annotationFields(findingTitle(f), f.Position()))
		switch {
		case f.Severity == report.Warning && warnings < maxWarningAnnotations:
			warnings++
			at.Warningf("%s", describe(f, maxCommandBytes))
		case f.Severity != report.Warning && errors < maxErrorAnnotations:
			errors++
			at.Errorf("%s", describe(f, maxCommandBytes))
		default:
			leftOut++
		}
	}
	if leftOut > 0 {
		j.notice(fmt.Sprintf("GitHub shows only some annotations of a step. The job summary has %d more.", leftOut))
	}
}

func (j *job) annotateProblem(p problem) {
	j.actions.WithFieldsMap(annotationFields(product, p.Position)).Errorf("%s", commandText(p.Message))
}

func (j *job) warn(message string) {
	j.actions.WithFieldsMap(annotationFields(product, report.Position{})).Warningf("%s", commandText(message))
}

func (j *job) notice(message string) {
	j.actions.WithFieldsMap(annotationFields(product, report.Position{})).Noticef("%s", commandText(message))
}

func commandText(message string) string {
	return words.Cut(strings.Join(render.Lines(message), "\n"), maxCommandBytes)
}

// describe shortens a long cause first, so that the fix is still there.
func describe(f report.Finding, limit int) string {
	f.Message = words.Cut(f.Message, limit/2)
	return words.Cut(render.Describe(f), limit)
}

func findingTitle(f report.Finding) string {
	return words.Cut(render.Line(product+": "+string(f.Code)), maxTitleBytes)
}

func annotationFields(title string, at report.Position) map[string]string {
	fields := map[string]string{"title": title}
	if isRepositoryPath(at.File) {
		fields["file"] = at.File
		fields["line"] = strconv.Itoa(lineOf(at))
	}
	return fields
}

func isRepositoryPath(path string) bool {
	return fs.ValidPath(path) && path != "." && len(path) <= maxPathBytes && isOneLine(path)
}

// lineOf puts a finding with no usable line at the top of its file.
func lineOf(at report.Position) int {
	if at.Line < 1 || at.Line > 1<<30 {
		return 1
	}
	return at.Line
}
