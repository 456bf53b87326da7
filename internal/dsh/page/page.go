// Package page checks a running host from the outside: its web page in Chromium, and its routes over HTTP.
package page

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/org/dsh-testkit/internal/report"
	"github.com/org/dsh-testkit/internal/scenario"
)

var DebianPackages = []string{"chromium-headless-shell", "fonts-dejavu-core"}

const ControlClient = `window.__ModuleLoader__.load({id: 'dsh-testkit-control', factory: () => ({apply() {}})})`

func Executable() (path string, ok bool) { return "", false }

type StartFunc func(argv []string, stderr io.Writer) (stop func(), err error)
type Browser struct{}

func Launch(ctx context.Context, executable, profileDir string, start StartFunc) (*Browser, error) {
	return nil, errors.ErrUnsupported
}
func (b *Browser) Close() {}

type Request struct {
	EntryURL, PackageName, Workspace string
	Expect                           scenario.Browser
	Timeout                          time.Duration
}

func (b *Browser) Visit(ctx context.Context, r Request) (*Facts, error) {
	return nil, errors.ErrUnsupported
}

type Facts struct {
	Screenshots []Screenshot `json:"-"`
	Console     []byte       `json:"-"`
}
type Screenshot struct {
	Name string
	PNG  []byte
}

func (f *Facts) Unusable() string { return "" }
func (f *Facts) Gaps() []string   { return nil }

type Plugin struct {
	Name, ClientFile string
	ClientSource     []byte
	Companions       []string
}
type Result struct {
	Assertions []report.Assertion
	Findings   []report.Finding
	Slots      []report.Slot
}

func Judge(facts, control *Facts, plugin Plugin, expect scenario.Browser) Result { return Result{} }

type RouteResult struct {
	Result
	Evidence, Raw []byte
	FindingRoutes []int
}

func CheckRoutes(ctx context.Context, entryURL string, routes []scenario.Route, packageVersion string, timeout time.Duration) RouteResult {
	return RouteResult{}
}
