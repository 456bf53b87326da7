package github

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"

	"github.com/sethvargo/go-githubactions"

	"github.com/org/dsh-testkit/internal/caller/render"
)

const (
	complaintPrefix = "dsh-test: "
	maxComplaints   = 50
	maxLineBytes    = 64 << 10
)

// Problem matchers read a line even while commands are stopped. These are the shapes that
// setup-go's and setup-node's look for: "x.go:1:1: ", and a position before a severity.
var (
	goDiagnostic   = regexp.MustCompile(`(?i)(\.go)(:)`)
	nodeDiagnostic = regexp.MustCompile(`(?i)((?:\d[:,]\d+(?:\):|\s+-)?|col\s\d+,)\s+)(error|warning|info)`)
)

// runShielded runs the CLI so that nothing it prints can act on the job. It returns the exit code and the lines of its error message.
func (j *job) runShielded(ctx context.Context, args []string) (code int, complaints []string) {
	// The token exists only in this process, and both streams go where it went, so that the runner sees them in order.
	token := rand.Text()
	j.actions.IssueCommand(&githubactions.Command{Name: "stop-commands", Message: token})
	defer j.actions.IssueCommand(&githubactions.Command{Name: token})

	var lock sync.Mutex
	stdout := &lineWriter{lock: &lock, emit: func(line string) { logLine(j.Stdout, line) }}
	stderr := &lineWriter{lock: &lock, emit: func(line string) {
		logLine(j.Stdout, line)
		if complaint, ok := strings.CutPrefix(line, complaintPrefix); ok && len(complaints) < maxComplaints {
			complaints = append(complaints, complaint)
		}
	}}
	code = j.Run(ctx, args, stdout, stderr)
	stdout.flush()
	stderr.flush()
	return code, complaints
}

func logLine(w io.Writer, text string) {
	const withZeroWidthSpace = "${1}\u200b${2}"
	for _, line := range render.Lines(text) {
		line = goDiagnostic.ReplaceAllString(line, withZeroWidthSpace)
		_, _ = fmt.Fprintln(w, nodeDiagnostic.ReplaceAllString(line, withZeroWidthSpace))
	}
}

// lineWriter hands on whole lines, since a marker may arrive split over two writes.
type lineWriter struct {
	lock    *sync.Mutex
	emit    func(line string)
	pending []byte
}

func (w *lineWriter) Write(data []byte) (int, error) {
	w.lock.Lock()
	defer w.lock.Unlock()
	for piece := range bytes.Lines(data) {
		text, ended := bytes.CutSuffix(piece, []byte("\n"))
		if w.pending = append(w.pending, text...); ended || len(w.pending) > maxLineBytes {
			w.emitPending()
		}
	}
	return len(data), nil
}

func (w *lineWriter) flush() {
	w.lock.Lock()
	defer w.lock.Unlock()
	if len(w.pending) > 0 {
		w.emitPending()
	}
}

func (w *lineWriter) emitPending() {
	w.emit(string(w.pending))
	w.pending = w.pending[:0]
}
