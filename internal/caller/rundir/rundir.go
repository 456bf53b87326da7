// Package rundir lays out a run directory: it writes reports with their projections, and joins those of several legs.
package rundir

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/org/dsh-testkit/internal/caller/evidence"
	"github.com/org/dsh-testkit/internal/caller/render"
	"github.com/org/dsh-testkit/internal/caller/render/htmlreport"
	"github.com/org/dsh-testkit/internal/shared/report"
)

// Home holds the run directories that the user did not name.
const Home = ".dsh-testkit"

// ScenarioFile is the scenario as it was run, defaults included.
const ScenarioFile = "evidence/scenario.json"

// ReportFiles are the report and its projections. The report comes last, so that its presence means a finished run.
var ReportFiles = []string{"junit.xml", "report.md", "report.html", report.FileName}

// NewRunID returns the time and a random suffix.
func NewRunID(now time.Time) string {
	suffix := make([]byte, 4)
	_, _ = rand.Read(suffix) // it never fails
	return fmt.Sprintf("%s-%x", now.UTC().Format("20060102150405"), suffix)
}

// Default returns the directory of a run that names none.
func Default(runID string) string { return filepath.Join(Home, "runs", runID) }

// Check refuses a directory in which something of the user's could be overwritten, that leads elsewhere, or that cannot be written.
func Check(dir string) error {
	links := []string{filepath.Clean(dir)}
	if isDefault(dir) { // a checkout can bring these as links
		links = append(links, Home, filepath.Dir(dir))
	}
	for _, path := range links {
		if info, err := os.Lstat(path); err == nil && info.Mode()&fs.ModeSymlink != 0 {
			return fmt.Errorf("the output directory %s is a symbolic link; name a real directory with --output", path)
		}
	}
	switch entries, err := os.ReadDir(dir); {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("the output directory cannot be used: %w", err)
	case len(entries) > 0:
		return fmt.Errorf("the output directory %s is not empty; name a new one with --output", dir)
	}
	return checkWritable(dir)
}

// checkWritable tries the nearest directory that exists, and leaves nothing in it. A full disk is no fault of the input.
func checkWritable(dir string) error {
	existing := filepath.Clean(dir)
	for _, err := os.Stat(existing); err != nil && existing != filepath.Dir(existing); _, err = os.Stat(existing) {
		existing = filepath.Dir(existing)
	}
	trial, err := os.MkdirTemp(existing, Home)
	if refusal, ok := errors.AsType[*fs.PathError](err); ok && !errors.Is(err, syscall.ENOSPC) {
		return fmt.Errorf("the output directory %s cannot be written: %w; work in a directory that you can write to, or name one with --output", dir, refusal.Err)
	}
	_ = os.Remove(trial)
	return nil
}

func isDefault(dir string) bool { return filepath.Dir(dir) == filepath.Join(Home, "runs") }

// Create makes a directory that Check has accepted.
func Create(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return fmt.Errorf("create the output directory: %w", err)
	}
	for parent := filepath.Clean(dir); parent != filepath.Dir(parent); parent = filepath.Dir(parent) {
		if filepath.Base(parent) == Home && parent != filepath.Clean(dir) {
			if err := evidence.WriteNew(filepath.Join(parent, ".gitignore"), []byte("*\n")); !errors.Is(err, fs.ErrExist) {
				return err
			}
		}
	}
	return nil
}

// Project writes one of the ReportFiles for a report whose evidence is in dir.
func Project(w io.Writer, name string, r *report.Report, dir string) error {
	switch name {
	case "junit.xml":
		return render.JUnit(w, r)
	case "report.md":
		return render.Markdown(w, r)
	case "report.html":
		root, err := os.OpenRoot(dir)
		if err != nil {
			return err
		}
		defer root.Close()
		return htmlreport.Write(w, r, root.FS())
	}
	text, err := r.Encode()
	if err == nil {
		_, err = w.Write(text)
	}
	return err
}

// Write stores a report and its projections.
func Write(dir string, r *report.Report) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for _, name := range ReportFiles {
		var text bytes.Buffer
		if err := Project(&text, name, r, dir); err != nil {
			return err
		}
		if err := evidence.WriteNew(filepath.Join(dir, name), text.Bytes()); err != nil {
			return err
		}
	}
	return nil
}
