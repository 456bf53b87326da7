package rundir

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/org/dsh-testkit/internal/shared/report"
)

var unsafeInName = regexp.MustCompile(`[^a-z0-9.]+`)

// CellDir is where the attempts of one plugin on one host, Node and backend go, when a run has several such cells.
func CellDir(axes report.Axes) string {
	name := axes.DSH
	if axes.Node != 0 {
		name += fmt.Sprint(" node", axes.Node)
	}
	name += " " + axes.Sandbox
	if axes.Plugin != "" { // different entries may look alike once they are made safe
		name = fmt.Sprintf("%s %.4x %s", axes.Plugin[max(len(axes.Plugin)-60, 0):], sha256.Sum256([]byte(axes.Plugin)), name)
	}
	return "legs/" + strings.Trim(unsafeInName.ReplaceAllString(strings.ToLower(name), "-"), "-.")
}

// LegDir is where one attempt goes, below its cell's directory.
func LegDir(cell string, attempt int) string {
	if attempt == 0 {
		return path.Clean(cell)
	}
	return path.Join(cell, fmt.Sprintf("attempts/%02d", attempt))
}

// dirOf returns the directory of a leg's report, and cellOf that of its cell.
func dirOf(leg report.Leg) string { return path.Dir(leg.Report) }

func cellOf(leg report.Leg) string {
	if leg.Attempt == 0 {
		return dirOf(leg)
	}
	return path.Dir(path.Dir(dirOf(leg)))
}

// Demote moves a cell that was written to the root into a directory of its own, once the run has gained another.
func Demote(root, cell string) error {
	if err := os.MkdirAll(filepath.Join(root, cell), 0o755); err != nil {
		return err
	}
	for _, name := range slices.Concat([]string{"logs", "evidence", "attempts"}, ReportFiles) {
		if err := os.Rename(filepath.Join(root, name), filepath.Join(root, cell, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// RemoveReport deletes a joined report that is about to be made again, and leaves the legs below it.
func RemoveReport(dir string) error {
	for _, name := range append([]string{ScenarioFile}, ReportFiles...) {
		if err := os.Remove(filepath.Join(dir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
