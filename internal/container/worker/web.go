package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/org/dsh-testkit/internal/container/process"
	"github.com/org/dsh-testkit/internal/dsh"
	"github.com/org/dsh-testkit/internal/dsh/page"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/scenario"
	"github.com/org/dsh-testkit/internal/shared/wire"
)

// A sound page needs seconds, whatever bootMs says of the host.
const shortestVisit = 10 * time.Second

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

// hasBrowser reports whether this leg was given Chromium, and with it a control of the page.
func (l *lifecycle) hasBrowser() bool { return slices.Contains(l.Layers, wire.Browser) }

func (l *lifecycle) wantsPage() bool {
	mode := l.mode("browser")
	return mode != scenario.Off && (l.subject.HasClient() || l.Scenario.Browser.Declared() || mode == scenario.Required)
}

func (l *lifecycle) launchBrowser(ctx context.Context) {
	executable, found := page.Executable()
	if !found || !l.hasBrowser() || !l.wantsPage() || l.role == asOldVersion || l.control.Gaps["browser"] != "" {
		return
	}
	dir := l.dir("tooling/browser-" + l.live.Command.Step)
	ctx, cancel := context.WithCancel(ctx)
	pending := &pendingBrowser{launched: make(chan struct{}), cancel: cancel}
	l.live.browser = pending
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

func (l *lifecycle) checkWeb(ctx context.Context) error {
	routes := l.Scenario.HTTP.Routes
	if l.role == asCompanions || len(routes) == 0 && !l.wantsPage() {
		if l.mode("browser") != scenario.Off {
			l.disclose("browser", report.NotRun+"the plugin declares no client.")
		}
		return nil
	}
	url, err := ask(ctx, l, "while it gave its address", l.live.EntryURL)
	if _, refused := errors.AsType[dsh.Refusal](err); err != nil && !refused {
		return err
	}
	if len(routes) > 0 {
		if err := l.checkRoutes(ctx, url); err != nil {
			return err
		}
	}
	if l.role == asOldVersion {
		return nil
	}
	defer func() { l.live.browser.close() }()
	return l.check(ctx, "browser", "the page loads with the plugin's client active", func(ctx context.Context) ([]report.Finding, error) {
		return l.visit(ctx, url)
	})
}

func (l *lifecycle) checkRoutes(ctx context.Context, url string) error {
	if url == "" {
		l.add(report.CoverageMissing.Errorf("http.routes cannot be checked: the %s profile has no web server.", l.Scenario.Profile).
			WithFix("Test with `profile: web`.").At(l.inScenario("http")))
		return nil
	}
	result := page.CheckRoutes(ctx, url, l.Scenario.HTTP.Routes, l.subject.Version, l.Scenario.Timeouts.Boot.Duration())
	if l.role != asSubject {
		return nil
	}
	if err := l.stillRunning(ctx, "while a declared route was requested"); err != nil {
		return err
	}
	const name = "evidence/http.json"
	l.runner.save(name, result.Evidence)
	l.attach(name)
	l.seen.noteText(l, "the response of a declared route", result.Raw)
	l.stage.Assertions = append(l.stage.Assertions, result.Assertions...)
	for i, finding := range result.Findings {
		finding.Evidence = []string{name}
		l.add(finding.At(l.inScenario(fmt.Sprintf("http.routes.%d", result.FindingRoutes[i]))))
	}
	return nil
}

// stillRunning tells a host that went down from a request that merely failed.
func (l *lifecycle) stillRunning(ctx context.Context, doing string) error {
	_, err := ask(ctx, l, doing, l.live.EntryURL)
	return err
}

func (l *lifecycle) visit(ctx context.Context, url string) ([]report.Finding, error) {
	switch {
	case !l.wantsPage():
		return nil, notApplicable("the plugin declares no client")
	case url == "":
		return nil, gap(fmt.Sprintf("the %s profile serves no page", l.Scenario.Profile))
	case !l.hasBrowser() && l.Missing[wire.Browser] == "":
		l.result.Needs = wire.Browser
		return nil, errReported
	case l.live.browser == nil:
		return nil, gap(cmp.Or(l.Missing[wire.Browser], "Chromium is not in the image"))
	}
	// Much of the page is drawn only for a session with messages. The turn is judged later, in its own stage.
	if l.mode("turn") != scenario.Off && l.control.Gaps["turn"] == "" && l.role != asControl {
		if _, err := l.firstTurn(ctx); errors.As(err, new(report.Finding)) {
			return nil, err
		}
	}
	facts, err := l.loadPage(ctx, url)
	if err != nil {
		return nil, err
	}
	if l.role == asControl {
		if l.control.Page = facts; facts.Unusable() != "" {
			return nil, gap(facts.Unusable())
		}
		return nil, nil
	}
	l.observes("browser", slices.Compact(slices.Concat(facts.Gaps(), l.control.Page.Gaps()))...)
	return l.judgePage(facts), nil
}

func (l *lifecycle) loadPage(ctx context.Context, url string) (*page.Facts, error) {
	pending := l.live.browser
	<-pending.launched
	var facts *page.Facts
	err := pending.err
	if err == nil {
		facts, err = pending.browser.Visit(ctx, page.Request{
			EntryURL: url, PackageName: l.subject.Name, Workspace: l.watched["workspace"], Expect: l.Scenario.Browser,
			Timeout: max(l.Scenario.Timeouts.Boot.Duration(), shortestVisit),
		})
	}
	if err := l.stillRunning(ctx, "while the page was open"); err != nil {
		return nil, err
	}
	if err != nil {
		l.result.Transient = true
		return nil, gap("Chromium does not run here: " + err.Error())
	}
	return facts, nil
}

func (l *lifecycle) judgePage(facts *page.Facts) []report.Finding {
	files := []string{"logs/browser-console.log"}
	l.runner.save(files[0], facts.Console)
	l.seen.noteText(l, "the page's console", facts.Console)
	for _, screenshot := range facts.Screenshots {
		files = append(files, "evidence/"+screenshot.Name)
		l.runner.save(files[len(files)-1], screenshot.PNG)
	}
	l.attach(files...)
	plugin := page.Plugin{Name: l.subject.Name, Companions: l.companionNames()}
	if l.subject.HasClient() {
		plugin.ClientFile = l.subject.Export("./client")
		plugin.ClientSource = l.subject.Read(plugin.ClientFile)
	}
	result := page.Judge(facts, l.control.Page, plugin, l.Scenario.Browser)
	l.stage.Assertions = append(l.stage.Assertions, result.Assertions...)
	l.report.Inventory.Slots = result.Slots
	if panes := facts.UnopenedPanes(); panes != "" {
		finding := report.PaneUnopened.Warnf("The visit could not reach %s, so a crash there would go unseen.", panes)
		if l.mode("browser") == scenario.Required {
			finding.Severity = report.Error
		}
		finding.Evidence = files
		l.assert(report.Assertion{ID: "browser.panes", Status: report.StatusUnsupported, Message: finding.Message})
		l.add(finding.At(l.subject.AtCode(plugin.ClientFile, 0, 1)))
	}
	for i, finding := range result.Findings {
		at := l.inScenario("browser")
		if finding.File != "" {
			at = l.subject.AtCode(finding.File, finding.Line, 1)
		}
		finding.Evidence = files
		result.Findings[i] = finding.At(at)
	}
	return result.Findings
}
