package page

import (
	"io"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/runtime"
)

func TestLaunch_QuotesAChromiumThatCannotStart(t *testing.T) {
	stopped := false
	_, err := Launch(t.Context(), "chromium", t.TempDir(), func(_ []string, stderr io.Writer) (func(), error) {
		_, err := io.WriteString(stderr, "chromium: error while loading shared libraries: libnss3.so\n")
		return func() { stopped = true }, err
	})
	if err == nil || !strings.Contains(err.Error(), "libnss3.so") || !stopped {
		t.Errorf("stopped: %t; error: %v", stopped, err)
	}
}

func TestConsole_IsBoundedAndForgetsHandledRejections(t *testing.T) {
	var c console
	for id, message := range []string{"Error: handled late", "Error: kept\n    at f (http://127.0.0.1/a.js:1:2)"} {
		c.handle(&runtime.EventExceptionThrown{ExceptionDetails: &runtime.ExceptionDetails{ExceptionID: int64(id), Exception: &runtime.RemoteObject{Description: message}}})
	}
	c.handle(&runtime.EventExceptionRevoked{ExceptionID: 0})
	for range 100 {
		c.handle(&runtime.EventConsoleAPICalled{Args: []*runtime.RemoteObject{{Description: strings.Repeat("x", 100_000)}}})
	}
	text, uncaught := c.takeLog(), c.takeUncaught()
	if len(text) > maxConsoleBytes+2*maxConsoleLine || !strings.HasSuffix(text, "were dropped]\n") {
		t.Errorf("the log has %d bytes", len(text))
	}
	if len(uncaught) != 1 || uncaught[0].Message != "Error: kept" {
		t.Errorf("uncaught: %+v", uncaught)
	}
}
