package worker

import (
	"context"
	"io"
	"os"

	"github.com/org/dsh-testkit/internal/container/judge"
	"github.com/org/dsh-testkit/internal/container/process"
	"github.com/org/dsh-testkit/internal/dsh/page"
)

// pendingBrowser is Chromium, which starts while the host boots.
type pendingBrowser struct {
	launched chan struct{}
	cancel   context.CancelFunc
	browser  *page.Browser
	err      error
}

func (p *pendingBrowser) close() {
	if p == nil {
		return
	}
	p.cancel()
	<-p.launched
	if p.browser != nil {
		p.browser.Close()
		p.browser = nil
	}
}

// launchBrowser starts Chromium beside a host whose page is yet to be visited.
func (r *run) launchBrowser(ctx context.Context) {
	if r.page == pageUnvisited && r.hasBrowser() && r == r.tested && r.live.hasPlugins && r.wantsPage() && r.judge.Wants(judge.Page.Name) {
		r.startBrowser(ctx)
	}
}

func (r *run) startBrowser(ctx context.Context) {
	executable, found := page.Executable()
	if !found {
		return
	}
	dir := r.dir("tooling/browser-" + r.live.Command.Step)
	ctx, cancel := context.WithCancel(ctx)
	pending := &pendingBrowser{launched: make(chan struct{}), cancel: cancel}
	r.live.browser = pending
	go func() {
		defer close(pending.launched)
		if pending.err = os.MkdirAll(dir, 0o755); pending.err != nil {
			return
		}
		pending.browser, pending.err = page.Launch(ctx, executable, dir, func(argv []string, stderr io.Writer) (func(), error) {
			env := []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "TMPDIR=" + dir, "LANG=C.UTF-8"}
			chromium, err := process.Start(process.Spec{Argv: argv, Env: env, Dir: dir, Stdout: io.Discard, Stderr: stderr})
			return func() { chromium.Kill() }, err
		})
	}()
}

func (p *pendingBrowser) visit(ctx context.Context, request page.Request) (*page.Visit, error) {
	if <-p.launched; p.err != nil {
		return nil, p.err
	}
	return p.browser.Visit(ctx, request)
}
