// Package registry reads packages from the caller's npm registries, and keeps what it has verified.
//
// It runs in the controller, so tokens never enter a container.
package registry

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/org/dsh-testkit/internal/caller/cache"
	"github.com/org/dsh-testkit/internal/caller/egress"
	"github.com/org/dsh-testkit/internal/caller/npmrc"
)

// ErrNotFound says that the registry does not have the package, version or file.
var ErrNotFound = errors.New("not in the registry")

// Fault is a failure of the registry, or of the way to it, after retries.
type Fault struct {
	What  string
	Cause error
}

func (f *Fault) Error() string {
	return fmt.Sprintf("The registry did not serve %s: %v", f.What, f.Cause)
}

// Client is shared by all legs of a run.
type Client struct {
	Settings *npmrc.Settings
	Cache    cache.Cache
	// Default returns npm's own default registry, which the source does not name.
	Default func() (string, error)
	// Guard makes every connection, and vets the addresses that package metadata, rather than the caller, has named.
	Guard egress.Guard
	// Stall is how long a request may go without a byte.
	Stall time.Duration

	stored     atomic.Bool
	transports sync.Map // route to a function that makes its transport once
	pauses     sync.Map // host to the time until which it has asked to be left alone
	fetching   sync.Map // cache key to a channel that holds one token while it is locked
	registries sync.Map // the host of each registry in use to its scheme
}

// Stored reports whether the client has added to the cache.
func (c *Client) Stored() bool { return c.stored.Load() }

// base returns a package's registry, with a final slash.
func (c *Client) base(name string) (*url.URL, error) {
	base := c.Settings.Registry(name)
	if base == "" {
		var err error
		if base, err = c.Default(); err != nil {
			return nil, err
		}
	}
	parsed, err := url.Parse(strings.TrimSuffix(base, "/") + "/")
	if err != nil || parsed.Host == "" {
		return nil, &Fault{name, errors.New("the registry setting is not a URL")}
	}
	c.registries.Store(npmrc.Host(parsed), parsed.Scheme)
	return parsed, nil
}

// lock keeps the legs of one run from fetching the same thing at once. A leg that ends stops waiting.
func (c *Client) lock(ctx context.Context, key string) (unlock func(), err error) {
	value, _ := c.fetching.LoadOrStore(key, make(chan struct{}, 1))
	turn := value.(chan struct{})
	select {
	case turn <- struct{}{}:
		return func() { <-turn }, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
