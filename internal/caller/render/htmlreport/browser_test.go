//go:build e2e

package htmlreport

import (
	"context"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/org/dsh-testkit/internal/dsh/page"
)

var screenshotDir = flag.String("screenshots", "", "save pictures of the report in this directory")

// openReport shows the page in Chromium, and returns a func that lists its requests and complaints.
func openReport(t *testing.T, html string) (ctx context.Context, incidents func() []string) {
	t.Helper()
	executable, ok := page.Executable()
	if !ok {
		t.Fatal("Chromium is not on PATH; run scripts/setup.sh browser")
	}
	file := filepath.Join(t.TempDir(), "report.html")
	if err := os.WriteFile(file, []byte(html), 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(executable), chromedp.NoSandbox, chromedp.DisableGPU,
		chromedp.Flag("no-proxy-server", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"),
	})...)
	t.Cleanup(cancel)

	var mu sync.Mutex
	var seen []string
	ctx, cancel = chromedp.NewContext(ctx, chromedp.WithListener(func(event any) {
		mu.Lock()
		defer mu.Unlock()
		switch event := event.(type) {
		case *network.EventRequestWillBeSent:
			if event.Type != network.ResourceTypeDocument && !strings.HasPrefix(event.Request.URL, "data:") {
				seen = append(seen, "request for "+event.Request.URL)
			}
		case *log.EventEntryAdded:
			seen = append(seen, event.Entry.Text)
		}
	}))
	t.Cleanup(func() { _ = chromedp.Cancel(ctx); cancel() })
	do(ctx, t, chromedp.Navigate("file://"+filepath.ToSlash(file)))
	return ctx, func() []string {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(seen)
	}
}

func do(ctx context.Context, t *testing.T, steps ...chromedp.Action[chromedp.Void]) {
	t.Helper()
	if err := chromedp.Do(ctx, steps...); err != nil {
		t.Fatal(err)
	}
}

func expectTrue(ctx context.Context, t *testing.T, expression string) {
	t.Helper()
	if holds, err := chromedp.Run(ctx, chromedp.Evaluate[bool](expression)); err != nil || !holds {
		t.Errorf("%s is not true (%v)", expression, err)
	}
}

func TestBrowser_MarkupStaysTextAndNothingIsFetched(t *testing.T) {
	ctx, incidents := openReport(t, rendered(t, fullReport(markup), fullRunDir(t, markup)))
	expectTrue(ctx, t, `document.scripts.length === 0 && document.title !== 'ran'`)
	expectTrue(ctx, t, `document.querySelector('h1').innerText.includes('<script>')`)
	expectTrue(ctx, t, `document.images.length === 1 && document.images[0].naturalWidth === 1200`)
	if got := incidents(); len(got) > 0 {
		t.Errorf("the page caused %q", got)
	}
}

func TestBrowser_WorksByKeyboard(t *testing.T) {
	ctx, _ := openReport(t, rendered(t, fullReport("dsh-badge"), fullRunDir(t, "boom")))
	do(ctx, t, chromedp.KeyEvent(kb.Tab+kb.Tab))
	expectTrue(ctx, t, `document.activeElement.hash === '#findings' && getComputedStyle(document.activeElement).outlineWidth === '2px'`)
	expectTrue(ctx, t, `!document.querySelector('.log').checkVisibility()`)
	// Into the findings, to the first one's evidence, and on to that log.
	do(ctx, t, chromedp.KeyEvent(kb.Enter), chromedp.KeyEvent(kb.Tab), chromedp.KeyEvent(kb.Enter))
	expectTrue(ctx, t, `document.querySelector('.log').checkVisibility()`)
	do(ctx, t, chromedp.Focus(chromedp.CSS(".stage summary")), chromedp.KeyEvent(kb.Enter))
	expectTrue(ctx, t, `document.querySelector('.stage').open`)
}

// lowestContrast is the worst WCAG ratio of any element's text to the background behind it.
const lowestContrast = `(() => {
  const luminance = (colour) => colour.match(/[\d.]+/g).slice(0, 3).map((v) => ((v / 255 + 0.055) / 1.055) ** 2.4)
    .reduce((sum, v, i) => sum + v * [0.2126, 0.7152, 0.0722][i], 0.05)
  const behind = (e) => getComputedStyle(e).backgroundColor.startsWith('rgba') ? behind(e.parentElement) : getComputedStyle(e).backgroundColor
  return Math.min(...[...document.body.querySelectorAll('*')].filter((e) => e.textContent.trim()).map((e) => {
    const ratio = luminance(getComputedStyle(e).color) / luminance(behind(e))
    return Math.max(ratio, 1 / ratio)
  }))
})()`

func TestBrowser_ReadsWellInEachSchemeAndWidth(t *testing.T) {
	ctx, _ := openReport(t, rendered(t, fullReport("@acme/dsh-badge-with-a-rather-long-name"), fullRunDir(t, "boom")))
	for _, look := range []struct {
		name, scheme, textColour string
		width                    int64
	}{
		{"desktop-light", "light", "rgb(27, 32, 41)", 1100},
		{"phone-dark", "dark", "rgb(230, 233, 239)", 360},
	} {
		t.Run(look.name, func(t *testing.T) {
			media := emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: look.scheme}}}
			if _, err := chromedp.Call(ctx, emulation.SetEmulatedMedia, media); err != nil {
				t.Fatal(err)
			}
			do(ctx, t, chromedp.EmulateViewport(look.width, 800))
			expectTrue(ctx, t, `getComputedStyle(document.body).color === '`+look.textColour+`'`)
			expectTrue(ctx, t, `document.documentElement.scrollWidth <= innerWidth`)
			expectTrue(ctx, t, lowestContrast+` >= 4.5`)
			if *screenshotDir == "" {
				return
			}
			picture, err := chromedp.Run(ctx, chromedp.FullScreenshot(100))
			if err == nil {
				err = os.WriteFile(filepath.Join(*screenshotDir, look.name+".png"), picture, 0o600)
			}
			if err != nil {
				t.Fatal(err)
			}
		})
	}
}
