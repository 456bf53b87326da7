// Package htmlreport renders a report as one web page that needs no network, no script and no other file.
//
// The report and its run directory may come from a fork's artifact, so all of their text is escaped, and the
// page's content security policy allows nothing but its own style sheet and inline images.
package htmlreport

import (
	"bufio"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"io/fs"
	"strings"
	"sync"

	"github.com/org/dsh-testkit/internal/shared/report"
)

var (
	//go:embed report.html.tmpl
	templateSource string
	//go:embed report.css
	styleSheet string

	pageTemplate = sync.OnceValues(func() (*template.Template, error) {
		return template.New("report").Funcs(formatters).Parse(templateSource)
	})
)

// view is what the template shows.
type view struct {
	*report.Report
	Style       template.CSS
	StyleHash   string
	Timeline    []timelineRow
	Grid        *grid
	Attachments attachments
}

// Write renders r, with those of its screenshots and logs that it finds in runDir, which may be nil.
func Write(w io.Writer, r *report.Report, runDir fs.FS) error {
	page, err := pageTemplate()
	if err != nil {
		return fmt.Errorf("parse the HTML template: %w", err)
	}
	// A browser hashes the sheet after it has normalised the line ends, which a Windows checkout may have changed.
	style := strings.ReplaceAll(styleSheet, "\r\n", "\n")
	hash := sha256.Sum256([]byte(style))
	out := bufio.NewWriter(w)
	err = page.Execute(out, view{
		Report:      r,
		Style:       template.CSS(style), //nolint:gosec // The embedded sheet.
		StyleHash:   base64.StdEncoding.EncodeToString(hash[:]),
		Timeline:    timeline(r.Stages),
		Grid:        newGrid(r.Legs),
		Attachments: attach(r, runDir),
	})
	if err != nil {
		return fmt.Errorf("render the HTML report: %w", err)
	}
	return out.Flush()
}
