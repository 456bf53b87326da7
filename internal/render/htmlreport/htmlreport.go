// Package htmlreport renders a report as one self-contained web page.
package htmlreport

import (
	"io"
	"io/fs"

	"github.com/org/dsh-testkit/internal/report"
)

// Write renders r, with the screenshots and logs that it finds in runDir.
func Write(w io.Writer, r *report.Report, runDir fs.FS) error { return nil }
