package github

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"

	"github.com/org/dsh-testkit/internal/shared/report"
)

var locatedComplaint = regexp.MustCompile(`^(.+?):(\d+): (.+)$`)

// prepare leaves a failure for the run to meet again, since only the run can write a report of it.
func (j *job) prepare(ctx context.Context, s *state) error {
	ctx, cancel := s.withinLimit(ctx)
	defer cancel()
	code, _ := j.runShielded(ctx, s.Inputs.commandLine("prepare"))
	return j.setOutputs(map[string]string{"prepared": strconv.FormatBool(code == 0)})
}

func (j *job) run(ctx context.Context, s *state) error {
	if !isAbsentOrEmpty(s.Inputs.Output) {
		s.fail(report.Invalid, fmt.Sprintf("the input output is %q, which must be absent or an empty directory, and no link", s.Inputs.Output))
		return s.save()
	}
	s.OwnsOutput = true
	if err := s.save(); err != nil {
		return err
	}
	ctx, cancel := s.withinLimit(ctx)
	defer cancel()
	code, complaints := j.runShielded(ctx, s.Inputs.commandLine())
	s.ExitCode, s.Problems = code, nil
	switch r, err := s.loadReport(); {
	case err != nil:
		s.fail(report.InfrastructureError, err.Error())
		s.OwnsOutput = false
	case r != nil && code == 0:
		s.ExitCode = r.Verdict.ExitCode()
	case r == nil && code == 0:
		s.fail(report.Invalid, "dsh-test ended without testing anything: check the inputs args and args-json")
	case r == nil && len(complaints) == 0:
		s.Problems = []problem{{Message: fmt.Sprintf("dsh-test ended with exit code %d and no report; the step's log has its output", code)}}
	default:
		s.Problems = j.problemsOf(complaints)
	}
	return s.save()
}

func isAbsentOrEmpty(dir string) bool {
	info, err := os.Lstat(dir)
	if err != nil {
		return errors.Is(err, fs.ErrNotExist)
	}
	entries, err := os.ReadDir(dir)
	return info.IsDir() && err == nil && len(entries) == 0
}

// problemsOf joins a line that names no file to the one before, whose remedy it is.
func (j *job) problemsOf(complaints []string) (problems []problem) {
	for _, complaint := range complaints {
		if p := j.problemOf(complaint); p.File != "" || len(problems) == 0 {
			problems = append(problems, p)
		} else {
			problems[len(problems)-1].Message += "\n" + p.Message
		}
	}
	return problems
}

// problemOf reads "FILE:LINE: message" or "message".
func (j *job) problemOf(complaint string) problem {
	parts := locatedComplaint.FindStringSubmatch(complaint)
	if parts == nil {
		return problem{Message: complaint}
	}
	line, lineErr := strconv.Atoi(parts[2])
	file, found := j.fileInRepository(parts[1])
	if lineErr != nil || !found {
		return problem{Message: complaint}
	}
	return problem{report.Position{File: file, Line: line}, parts[3]}
}

// fileInRepository gives an existing file's path from the root of its checkout, which may lie below the workspace.
func (j *job) fileInRepository(path string) (string, bool) {
	path, err := filepath.Abs(path)
	if err != nil || !exists(path) {
		return "", false
	}
	workspace := filepath.Clean(j.Getenv("GITHUB_WORKSPACE"))
	for root := filepath.Dir(path); root != filepath.Dir(root); root = filepath.Dir(root) {
		if root == workspace || exists(filepath.Join(root, ".git")) {
			relative, err := filepath.Rel(root, path)
			return filepath.ToSlash(relative), err == nil
		}
	}
	return "", false
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
