package controller

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/org/dsh-testkit/internal/caller/cache"
	"github.com/org/dsh-testkit/internal/caller/runner"
	"github.com/org/dsh-testkit/internal/dsh"
	"github.com/org/dsh-testkit/internal/shared/scenario"
	"github.com/org/dsh-testkit/internal/shared/wire"
)

// Checkup is one thing that a run depends on.
type Checkup struct {
	Name, Detail string
	// Remedy is "" when it is in order.
	Remedy string
	// Optional says that only some scenarios need it.
	Optional bool
}

// Doctor tries each thing that a run depends on.
func (c *Controller) Doctor() []Checkup {
	var checkups []Checkup
	check := func(name string, optional bool, try func() (string, error)) bool {
		detail, err := try()
		checkup := Checkup{Name: name, Detail: detail, Optional: optional}
		if err != nil {
			finding := c.Explain(err)
			checkup.Detail, checkup.Remedy = finding.Message, finding.Fix
		}
		checkups = append(checkups, checkup)
		return err == nil
	}
	check("cache", false, c.tryCache)
	canStart := (c.Runner == Local || check("engine", false, c.tryEngine)) && check("images", false, c.tryImages)
	if canStart || c.settings.Registry(dsh.PackageName) != "" { // npm's default is asked for in a worker
		check("registry", false, c.tryRegistry)
	}
	if canStart {
		check(scenario.Landlock, true, func() (string, error) { return "can run", c.trySandbox(scenario.Landlock) })
		check(scenario.Bwrap, true, func() (string, error) { return "can run, with --allow-user-namespaces", c.trySandbox(scenario.Bwrap) })
	}
	return checkups
}

func (c *Controller) tryCache() (string, error) {
	trial := c.cache.Path(cache.Packages, cache.Key("trial"))
	if err := errors.Join(cache.Write(trial, func(io.Writer) error { return nil }), os.Remove(trial)); err != nil {
		return "", err
	}
	var bytes int64
	for _, item := range c.cache.List() {
		bytes += item.Bytes
	}
	return fmt.Sprintf("%d of at most %d MiB, in %s", bytes>>20, cache.MaxBytes>>20, c.cache.Dir), nil
}

func (c *Controller) tryEngine() (string, error) {
	engine := c.newDocker(0)
	if err := engine.Connect(c.ctx); err != nil {
		return "", c.runnerFault(err)
	}
	version, err := engine.Version(c.ctx)
	return version, c.runnerFault(err)
}

func (c *Controller) tryImages() (string, error) {
	platform, err := c.anyBase().platform()
	if err != nil || c.Runner == Local {
		return "none; Node " + platform.Identity + " runs the plugin", err
	}
	stored, err := c.Images()
	return fmt.Sprintf("the base is %s, and %d are built on it", platform.Image, len(stored)), err
}

func (c *Controller) tryRegistry() (string, error) {
	versions, tags, err := c.versions(dsh.PackageName)
	return fmt.Sprintf("serves %d releases of DSH; latest is %s", len(versions), tags[latest]), err
}

func (c *Controller) trySandbox(backend string) error {
	_, err := c.anyBase().prepareJob(&job{spec: runner.Spec{UserNamespaces: backend == scenario.Bwrap}, session: wire.Session{Job: wire.Job{TrySandbox: backend}}})
	return err
}
