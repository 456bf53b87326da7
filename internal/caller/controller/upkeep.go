package controller

import (
	"time"

	"github.com/org/dsh-testkit/internal/caller/cache"
	"github.com/org/dsh-testkit/internal/shared/words"
)

// Stored is an entry of the cache, or an image.
type Stored struct {
	Label string
	Bytes int64
	Used  time.Time
}

// Cached lists the cache's entries. Downloaded packages count as one.
func (c *Controller) Cached() []Stored {
	var list []Stored
	packages, count := Stored{}, 0
	for _, item := range c.cache.List() {
		if item.Folder == cache.Prepared {
			list = append(list, Stored{item.Label, item.Bytes, item.Used})
			continue
		}
		if count++; count == 1 {
			packages.Used = item.Used
		}
		packages.Bytes += item.Bytes
	}
	if packages.Label = words.Count(count, "download") + " from the registry"; count > 0 {
		list = append(list, packages)
	}
	return list
}

// Images lists the images that dsh-test has built on the engine.
func (c *Controller) Images() ([]Stored, error) {
	engine := c.newDocker(0)
	if err := engine.Connect(c.ctx); err != nil {
		return nil, c.runnerFault(err)
	}
	images, err := engine.Images(c.ctx)
	var list []Stored
	for _, image := range images {
		list = append(list, Stored{Label: "the image " + image.Tag, Used: image.Created})
	}
	return list, c.runnerFault(err)
}

// PruneCache removes the entries that are past the size bound, or all of them.
func (c *Controller) PruneCache(all bool) (freed int64, err error) {
	if all {
		return c.cache.Prune(0, 0)
	}
	return c.cache.Prune(cache.MaxBytes, 0)
}

// PruneEngine removes abandoned containers of ours and, if asked, our old images or all of them.
func (c *Controller) PruneEngine(images, all bool) (containers, removedImages int, err error) {
	engine := c.newDocker(0)
	if err = engine.Connect(c.ctx); err == nil {
		containers, err = engine.Sweep(c.ctx)
	}
	if err == nil && images {
		removedImages, err = engine.PruneImages(c.ctx, all)
	}
	return containers, removedImages, c.runnerFault(err)
}
