package controller

import (
	"slices"
	"sync"

	"github.com/org/dsh-testkit/internal/caller/runner"
	"github.com/org/dsh-testkit/internal/shared/scenario"
)

// base is one base image, or this machine under the local runner, with the runner that starts workers on it.
type base struct {
	*Controller
	node     int
	runner   Runner
	platform func() (runner.Platform, error)
}

// baseFor returns the base with a major version of Node. Where the Node is given, there is only one.
func (c *Controller) baseFor(node int) *base {
	if node == 0 || c.nodeIsGiven() {
		node = scenario.DefaultNode
	}
	c.basesMu.Lock()
	defer c.basesMu.Unlock()
	if at := slices.IndexFunc(c.bases, func(b *base) bool { return b.node == node }); at >= 0 {
		return c.bases[at]
	}
	b := &base{Controller: c, node: node, runner: c.newRunner(node)}
	b.platform = sync.OnceValues(func() (runner.Platform, error) {
		defer c.Progress.Done("image", "")
		platform, err := b.runner.Describe(c.ctx)
		return platform, c.runnerFault(err)
	})
	c.bases = append(c.bases, b)
	return b
}

// anyBase serves work that does not depend on the Node. It prefers one in use, so that no image is pulled for it alone.
func (c *Controller) anyBase() *base {
	node := 0
	c.basesMu.Lock()
	if len(c.bases) > 0 {
		node = c.bases[0].node
	}
	c.basesMu.Unlock()
	return c.baseFor(node)
}

// identities gives all that a cache entry for these Nodes depends on, but for the worker.
func (c *Controller) identities(nodes []int) ([]string, error) {
	var identities []string
	for _, node := range nodes {
		platform, err := c.baseFor(node).platform()
		if err != nil {
			return nil, err
		}
		identities = append(identities, platform.Identity)
	}
	return identities, nil
}
