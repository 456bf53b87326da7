package page

import (
	"bytes"
	"fmt"
	"os/exec"
	"sync"
)

const viewportWidth, viewportHeight = 1200, 750

// Executable finds Chromium on PATH. It prefers the headless shell, which starts in a fraction of the time.
func Executable() (path string, ok bool) {
	for _, name := range []string{
		"chromium-headless-shell", "chrome-headless-shell", "chromium", "chromium-browser", "google-chrome-stable", "google-chrome",
	} {
		if path, err := exec.LookPath(name); err == nil {
			return path, true
		}
	}
	return "", false
}

// commandLine starts a headless Chromium that reaches nothing but loopback and keeps its state in profileDir.
func commandLine(executable, profileDir string) []string {
	return []string{
		executable, "--headless", "--remote-debugging-port=0", "--user-data-dir=" + profileDir,
		fmt.Sprintf("--window-size=%d,%d", viewportWidth, viewportHeight), "--lang=en-US",

		// The container is the sandbox: it has no capabilities to build Chromium's own from, and a tiny /dev/shm.
		"--no-sandbox", "--no-zygote", "--disable-dev-shm-usage",

		// The rule covers literal addresses as well as names.
		"--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
		"--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
		"--disable-background-networking", "--disable-component-update", "--disable-domain-reliability",
		"--disable-sync", "--no-pings", "--no-first-run", "--disable-extensions", "--disable-default-apps",

		// The crash handler would leave the process group, and the key stores would prompt.
		"--disable-breakpad", "--disable-crash-reporter", "--password-store=basic", "--use-mock-keychain",

		// Fewer processes, and the warm renderer is the one that gets the page.
		"--disable-gpu", "--disable-software-rasterizer", "--in-process-gpu", "--mute-audio",
		"--enable-features=NetworkServiceInProcess2", "--disable-site-isolation-trials",
		"--disable-features=BackForwardCache,RenderDocument,SpareRendererForSitePerProcess,Translate,MediaRouter,OptimizationHints",
		"--disable-background-timer-throttling", "--disable-renderer-backgrounding", "--disable-hang-monitor",
		"--force-prefers-reduced-motion",

		// The profile is used once, so filling its caches is wasted work.
		"--incognito", "--v8-cache-options=none",
	}
}

const maxStartupOutput = 16 << 10

// startupOutput takes Chromium's standard error, and picks out the address that it announces there.
type startupOutput struct {
	// address gets that address, or "" once the output shows that there will be none.
	address chan string

	mu        sync.Mutex
	text      []byte
	announced bool
}

var announcement = lazyRegexp(`(?:DevTools listening on (ws://\S+)|(?:error while loading shared libraries|:FATAL:|: not found).*)\r?\n`)

func (o *startupOutput) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.announced {
		return len(p), nil
	}
	o.text = append(o.text, p...)
	if match := announcement().FindSubmatch(o.text); match != nil {
		o.announced = true
		o.address <- string(match[1])
	}
	o.text = o.text[max(0, len(o.text)-maxStartupOutput):]
	return len(p), nil
}

func (o *startupOutput) lastLine() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	text := bytes.TrimSpace(o.text)
	return string(text[bytes.LastIndexByte(text, '\n')+1:])
}
