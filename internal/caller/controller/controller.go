// Package controller expands a plan into legs, runs each in a worker and joins the results.
//
// It never runs or imports plugin code.
package controller

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"github.com/org/dsh-testkit/internal/caller/cache"
	"github.com/org/dsh-testkit/internal/caller/egress"
	"github.com/org/dsh-testkit/internal/caller/npmrc"
	"github.com/org/dsh-testkit/internal/caller/registry"
	"github.com/org/dsh-testkit/internal/caller/runner"
	"github.com/org/dsh-testkit/internal/caller/runner/docker"
	"github.com/org/dsh-testkit/internal/caller/runner/local"
)

// RunnerName says where workers run.
type RunnerName string

// The runners.
const (
	Docker RunnerName = "docker"
	Local  RunnerName = "local"
)

// RunnerNames lists the runners.
var RunnerNames = []RunnerName{Docker, Local}

// Resolution is the date as of which a host's dependencies are resolved.
type Resolution string

// The resolutions.
const (
	AsOfRelease Resolution = "release"
	AsOfToday   Resolution = "latest"
)

// Resolutions lists them.
var Resolutions = []Resolution{AsOfRelease, AsOfToday}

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
	Environ        []string
	Getenv         func(string) string
	Version        string
	Runner         RunnerName
	BaseImage      string
	HostResolution Resolution
	UserNamespaces bool
	Progress       Progress
}

// Controller runs plans. One serves one command.
type Controller struct {
	Options
	ctx      context.Context
	cache    cache.Cache
	settings *npmrc.Settings
	ca       []byte
	registry *registry.Client
	guard    egress.Guard

	newRunner func(node int) Runner
	basesMu   sync.Mutex
	bases     []*base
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

// inputOf starts an error of input with where that was given, and leaves any other as it is.
func inputOf(where string, err error) error {
	if _, invalid := errors.AsType[InvalidError](err); invalid {
		return Invalid(fmt.Errorf("%s%w", where, err))
	}
	return err
}

// New returns a controller whose work ends with ctx. It contacts nothing yet.
func New(ctx context.Context, options Options) (*Controller, error) {
	c := &Controller{Options: options, ctx: ctx, cache: cache.Cache{Dir: filepath.Join(cache.Root(options.Getenv), string(options.Runner))}}
	var err error
	if c.settings, err = npmrc.Load(options.Environ); err == nil {
		c.ca, err = c.settings.Certificates()
	}
	if err != nil {
		return nil, Invalid(err)
	}
	c.guard = egress.System(c.settings.Proxy().ProxyFunc())
	c.registry = &registry.Client{Settings: c.settings, Cache: c.cache, Guard: c.guard, Stall: registryStall, Default: sync.OnceValues(c.defaultRegistry)}
	c.newRunner = func(node int) Runner {
		if options.Runner == Local {
			return &local.Runner{Dir: c.cache.Path("work", ""), Path: options.Getenv("PATH")}
		}
		return c.newDocker(node)
	}
	return c, nil
}

func (c *Controller) newDocker(node int) *docker.Runner {
	return docker.New(docker.Config{
		Getenv: c.Getenv, BaseImage: c.BaseImage, Node: node, Lock: c.cache.Lock,
		Progress: func(doing string) { c.Progress.Step("image", doing) },
	})
}

// Close keeps the cache within its bound.
func (c *Controller) Close() {
	for _, b := range c.bases {
		b.runner.Close()
	}
	if c.registry.Stored() && c.ctx.Err() == nil {
		_, _ = c.cache.Prune(cache.MaxBytes, time.Hour) // what stays now goes next time
	}
}
