//go:build e2e && unix

package page

import (
	"context"
	"encoding/json/v2"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/container/judge"
	"github.com/org/dsh-testkit/internal/dev/replay"
	"github.com/org/dsh-testkit/internal/shared/redact"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/scenario"
)

// These tests put real Chromium before stand-in pages, for what the tested host does not do.

func launch(t *testing.T) *Browser {
	t.Helper()
	executable, ok := Executable()
	if !ok {
		t.Fatal("Chromium is not on PATH; run scripts/setup.sh browser")
	}
	profile := t.TempDir()
	browser, err := Launch(t.Context(), executable, profile, func(argv []string, stderr io.Writer) (func(), error) {
		cmd := exec.CommandContext(t.Context(), argv[0], argv[1:]...)
		cmd.Env = append(os.Environ(), "HOME="+profile, "TMPDIR="+profile)
		cmd.Stderr, cmd.SysProcAttr = stderr, &syscall.SysProcAttr{Setsid: true}
		cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
		return func() { _, _ = cmd.Cancel(), cmd.Wait() }, cmd.Start()
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(browser.Close)
	return browser
}

func visit(t *testing.T, browser *Browser, r Request) *Visit {
	t.Helper()
	r.HostHasTimer = func(context.Context) bool { return false }
	seen, err := browser.Visit(t.Context(), r)
	if err != nil {
		t.Fatal(err)
	}
	return seen
}

const mountedPage = `<!doctype html><div data-slot="root">Hello</div>`

func TestVisit_UsesTheLaunchTokenAndStoresNoSecret(t *testing.T) {
	host := serve(t, withLaunchToken(answering(mountedPage+`<script>
		console.log('`+launchToken+`')
		new MutationObserver(() => { const s = document.querySelector('[role=status]'); if (s && s.innerText !== location.pathname) s.innerText = location.pathname })
			.observe(document, { childList: true, subtree: true })
		throw new Error('`+launchToken+`')</script>`)))
	refused := replay.Saw(judge.Page, visit(t, launch(t), Request{EntryURL: host, Timeout: time.Minute}).Page).By(facts.Control)
	replay.NewScript("sample").Then(refused, replay.Missed(judge.Page, nil)).Play(t).Has(report.CoverageMissing, "no token")

	expect := scenario.Browser{
		Expect: []scenario.PageExpect{{Text: "Hello"}},
		Smoke:  &scenario.Smoke{Path: "/other", ExpectedText: "/other", Timeout: 30_000},
	}
	seen := visit(t, launch(t), Request{EntryURL: host + "/?token=" + launchToken, Expect: expect, Timeout: time.Minute})
	s := replay.NewScript("sample").Then(replay.Saw(judge.Page, seen.Page))
	s.Scenario.Browser = expect
	if got := s.Play(t).Unmet(); !slices.Equal(got, []string{"browser.errors", "check.browser"}) {
		t.Errorf("failed: %q", got)
	}
	encoded, err := json.Marshal(seen.Page)
	if text := string(encoded) + string(seen.Console); err != nil || strings.Contains(text, launchToken) || !strings.Contains(text, "[log] "+redact.Mark) {
		t.Errorf("stored %s (%v)", text, err)
	}
}

func TestVisit_ReturnsFromAFrozenPage(t *testing.T) {
	const limit = 6 * time.Second
	host, browser := serve(t, answering(mountedPage+"\n<script>for (;;) {}</script>")), launch(t)
	seen := visit(t, browser, Request{EntryURL: host, Timeout: limit})
	if seen.Page.Unfinished == nil || seen.Page.Unfinished.Busy == nil || !strings.Contains(seen.Page.Unfinished.Busy.Stack, "/:2:") {
		t.Errorf("got %+v", seen.Page.Unfinished)
	}
}

func TestVisit_FailsWhenChromiumIsGone(t *testing.T) {
	host, browser := serve(t, answering(mountedPage)), launch(t)
	browser.Close()
	if seen, err := browser.Visit(t.Context(), Request{EntryURL: host, Timeout: time.Minute}); err == nil {
		t.Errorf("got the facts %+v", seen)
	}
}
