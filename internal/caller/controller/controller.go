// Package controller expands a plan into legs, runs each in a worker and joins the results.
//
// It never runs or imports plugin code.
package controller

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/org/dsh-testkit/internal/caller/cache"
	"github.com/org/dsh-testkit/internal/caller/egress"
	"github.com/org/dsh-testkit/internal/caller/npmrc"
	"github.com/org/dsh-testkit/internal/caller/registry"
	"github.com/org/dsh-testkit/internal/caller/runner"
	"github.com/org/dsh-testkit/internal/caller/runner/docker"
	"github.com/org/dsh-testkit/internal/caller/runner/local"
	"github.com/org/dsh-testkit/internal/shared/report"
)

// The runners.
const (
	Docker = "docker"
	Local  = "local"
)

const registryStall = 15 * time.Second

// Runner starts workers.
type Runner interface {
	Describe(context.Context) (runner.Platform, error)
	// Capacity is how many legs can run at once.
	Capacity(context.Context) int
	// Prepare does ahead what Start would do on first use.
	Prepare(context.Context, runner.Spec) error
	Start(context.Context, runner.Spec) (*runner.Worker, error)
	Close()
}

// Progress hears what a run is doing. The task of a run's only leg is "".
type Progress interface {
	Step(task, doing string)
	Done(task, outcome string)
}

// Options are the caller's choices. No scenario can set any of them.
type Options struct {
	Environ           []string
	Getenv            func(string) string
	Version           string
	Runner, BaseImage string
	// HostsAsOfToday resolves a host's dependencies as of today instead of its release.
	HostsAsOfToday bool
	UserNamespaces bool
	Progress       Progress
}

// Controller runs plans. One serves one command.
type Controller struct {
	Options
	ctx      context.Context
	runner   Runner
	cache    cache.Cache
	settings *npmrc.Settings
	ca       []byte
	registry *registry.Client
	guard    egress.Guard

	platform func() (runner.Platform, error)
	// failures remembers what could not be prepared, so that each leg does not try it again.
	failures sync.Map
}

// InvalidError is bad input, for which nothing runs.
type InvalidError struct{ error }

// Invalid marks an error as one of input.
func Invalid(err error) error {
	if err == nil {
		return nil
	}
	return InvalidError{err}
}

// New returns a controller whose work ends with ctx. It contacts nothing yet.
func New(ctx context.Context, options Options) (*Controller, error) {
	c := &Controller{Options: options, ctx: ctx, cache: cache.Cache{Dir: filepath.Join(cache.Root(options.Getenv), options.Runner)}}
	var err error
	if c.settings, err = npmrc.Load(options.Environ); err == nil {
		c.ca, err = c.settings.Certificates()
	}
	if err != nil {
		return nil, Invalid(err)
	}
	c.guard = egress.System(c.settings.Proxy().ProxyFunc())
	c.registry = &registry.Client{Settings: c.settings, Cache: c.cache, Guard: c.guard, Stall: registryStall, Default: sync.OnceValues(c.defaultRegistry)}
	if options.Runner == Local {
		c.runner = &local.Runner{Dir: c.cache.Path("work", ""), Path: options.Getenv("PATH")}
	} else {
		c.runner = c.newDocker()
	}
	c.platform = sync.OnceValues(func() (runner.Platform, error) {
		defer c.Progress.Done("image", "")
		platform, err := c.runner.Describe(ctx)
		return platform, c.runnerFault(err)
	})
	return c, nil
}

func (c *Controller) newDocker() *docker.Runner {
	return docker.New(docker.Config{Getenv: c.Getenv, BaseImage: c.BaseImage, Lock: c.cache.Lock, Progress: func(doing string) { c.Progress.Step("image", doing) }})
}

// Close keeps the cache within its bound.
func (c *Controller) Close() {
	c.runner.Close()
	if c.registry.Stored() && c.ctx.Err() == nil {
		_, _ = c.cache.Prune(cache.MaxBytes, time.Hour) // what stays now goes next time
	}
}

func (c *Controller) runnerFault(err error) error {
	if err == nil || errors.Is(err, cache.ErrDamaged) || isDiskFull(err) {
		return err
	}
	fault := report.EngineUnavailable.Errorf("%s", sentence(err))
	if c.Runner == Local {
		fault = fault.WithFix("Put Node 26 first on the PATH, or use the Docker runner.")
	}
	return fault
}

// The engine reports its own full disk as text.
func isDiskFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || strings.Contains(strings.ToLower(err.Error()), "no space left on device")
}

// Explain turns an error of the machinery into a finding.
func (c *Controller) Explain(err error) report.Finding {
	finding, isFinding := errors.AsType[report.Finding](err)
	_, isRegistrys := errors.AsType[*registry.Fault](err)
	switch _, isInvalid := errors.AsType[InvalidError](err); {
	case c.ctx.Err() != nil:
		return report.RunInterrupted.Errorf("The run was interrupted.")
	case isFinding:
		return finding
	case isInvalid:
		return report.InvalidInput.Errorf("%s", sentence(err))
	case isRegistrys:
		return report.RegistryUnavailable.Errorf("%s", sentence(err))
	case isDiskFull(err):
		return report.DiskFull.Errorf("The disk is full: %v.", err)
	}
	return report.InternalError.Errorf("%s", sentence(err))
}

func sentence(err error) string {
	text := strings.TrimRight(err.Error(), ".? \n")
	if word, _, _ := strings.Cut(text, " "); strings.Trim(word, "abcdefghijklmnopqrstuvwxyz") == "" && word != "" { // not a path or a name
		text = strings.ToUpper(text[:1]) + text[1:]
	}
	return text + "."
}
