package controller

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/org/dsh-testkit/internal/caller/cache"
	"github.com/org/dsh-testkit/internal/caller/evidence"
	"github.com/org/dsh-testkit/internal/caller/runner"
	"github.com/org/dsh-testkit/internal/dsh"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/scenario"
	"github.com/org/dsh-testkit/internal/shared/wire"
)

const (
	day              = 24 * time.Hour
	prepareLimit     = 30 * time.Minute
	prepareCleanup   = time.Minute
	controlBootLimit = 120_000 // milliseconds; generous, since a slow machine is no broken host
)

// prepared is a tar in the cache, made by a container with no plugin in it.
type prepared struct {
	Key, Digest string
	Bytes       int64
	Host        *wire.HostInfo `json:",omitempty"`
}

// version is that of the host in it, or "".
func (p prepared) version() string { return cmp.Or(p.Host, &wire.HostInfo{}).Version }

// preparationError is a failed preparation with its logs, which become the evidence of each leg that needed it.
type preparationError struct {
	error
	logs map[string][]byte
}

func (u preparationError) Unwrap() error { return u.error }

// prepareJob runs a job that has no plugin in it.
func (b *base) prepareJob(j *job) (*wire.Result, error) {
	var mu sync.Mutex
	logs := map[string][]byte{}
	j.limit, j.cleanup = prepareLimit, prepareCleanup
	j.session.Evidence = func(name string, content io.Reader) {
		data, _ := io.ReadAll(io.LimitReader(content, evidence.MaxFileBytes))
		_, _ = io.Copy(io.Discard, content)
		mu.Lock()
		defer mu.Unlock()
		logs[name] = data
	}
	var progress *report.Report
	j.session.Event = func(event wire.Event) { progress = cmp.Or(event.Report, progress) }
	result, err := b.do(j)
	switch {
	case err != nil:
	case result.Failure != nil:
		err = *result.Failure
	case progress != nil && report.VerdictOf(progress.Stages) != report.Passed:
		report.SortFindings(progress.Findings)
		err = progress.Findings[0]
	}
	if err != nil {
		return nil, preparationError{err, logs}
	}
	return result, nil
}

// remembered gets a cache entry, and keeps a failure to make it for the rest of the run.
func remembered[T any](c *Controller, entry cache.Entry[T], create func() (T, bool, error)) (T, error) {
	return entry.Get(c.ctx, c.cache, func() (value T, keep bool, err error) {
		if failure, failed := c.failures.Load(entry.Key); failed {
			return value, false, failure.(error)
		}
		if value, keep, err = create(); err != nil && !errors.Is(err, cache.ErrDamaged) {
			c.failures.Store(entry.Key, err)
		}
		return value, keep, err
	})
}

func (c *Controller) defaultRegistry() (string, error) {
	b := c.anyBase()
	platform, err := b.platform()
	if err != nil {
		return "", err
	}
	entry := cache.Entry[string]{Key: cache.Key("registry", platform.Identity), Label: "npm's default registry"}
	return remembered(c, entry, func() (string, bool, error) {
		result, err := b.prepareJob(&job{session: wire.Session{Job: wire.Job{AskRegistry: true}}})
		if err != nil {
			return "", false, err
		}
		return result.Registry, true, nil
	})
}

func (b *base) tarEntry(label, kind string, inputs ...any) (cache.Entry[prepared], error) {
	platform, err := b.platform()
	return cache.Entry[prepared]{
		Key: cache.Key(kind, platform.Identity, dsh.Recipe, inputs), Label: label,
		Valid: func(p prepared) bool {
			info, err := os.Stat(b.tarPath(p.Key))
			return err == nil && info.Size() == p.Bytes
		},
	}, err
}

func (c *Controller) tarPath(key string) string { return c.cache.Path(cache.Prepared, key+".tar") }

func (b *base) layerEntry(layer wire.Layer) (cache.Entry[prepared], error) {
	return b.tarEntry("the image layer "+string(layer), "layer", wire.Recipes[layer])
}

func (b *base) layer(layer wire.Layer) (prepared, error) {
	entry, err := b.layerEntry(layer)
	if err != nil {
		return prepared{}, err
	}
	return b.makeTar(entry, "image", "fetching the layer "+string(layer), wire.Session{Job: wire.Job{FetchLayer: layer}})
}

func (b *base) makeTar(entry cache.Entry[prepared], task, doing string, session wire.Session) (prepared, error) {
	return remembered(b.Controller, entry, func() (prepared, bool, error) {
		b.Progress.Step(task, doing)
		defer b.Progress.Done(task, "")
		made, digest := prepared{Key: entry.Key}, sha256.New()
		err := cache.WriteSealed(b.tarPath(entry.Key), func(file io.Writer) error {
			session.Layer = func(tar io.Reader) error {
				_, err := io.CopyBuffer(io.MultiWriter(file, digest), tar, make([]byte, 1<<20))
				return err
			}
			result, err := b.prepareJob(&job{session: session})
			if err == nil {
				made.Host = result.Host
			}
			return err
		})
		if err != nil {
			return made, false, err
		}
		info, err := os.Stat(b.tarPath(entry.Key))
		if err != nil {
			return made, false, err
		}
		made.Digest, made.Bytes = fmt.Sprintf("%x", digest.Sum(nil)), info.Size()
		return made, true, nil
	})
}

// asLayer opens the tar only when the runner has no image of it yet. A damaged one is dropped, to be made again.
func (c *Controller) asLayer(p prepared) runner.Layer {
	return runner.Layer{Digest: p.Digest, Open: func() (io.ReadCloser, error) {
		tar, err := cache.OpenSealed(c.tarPath(p.Key))
		if err != nil {
			_ = os.Remove(c.tarPath(p.Key))
			return nil, fmt.Errorf("%w: %w", cache.ErrDamaged, err)
		}
		return tar, nil
	}}
}

// control returns what a no-op bundle does on the host. Its failure is the host's.
func (b *base) control(on target, image setup) (jsontext.Value, error) {
	version, profile := string(on.host), on.profile
	if on.upgradeFrom != "" {
		version += " after an upgrade from " + string(on.upgradeFrom)
	}
	platform, err := b.platform()
	if err != nil {
		return nil, err
	}
	spec, digests := b.specOf(image), []string{}
	for _, layer := range spec.Layers {
		digests = append(digests, layer.Digest)
	}
	entry := cache.Entry[jsontext.Value]{
		Key:   cache.Key("control", platform.WorkerDigest, digests, profile, image.layers),
		Label: fmt.Sprintf("the control of DSH %s in the %s profile", version, profile),
	}
	return remembered(b.Controller, entry, func() (jsontext.Value, bool, error) {
		b.Progress.Step("DSH "+version, "running the control")
		defer b.Progress.Done("DSH "+version, "")
		s := scenario.Default()
		s.Profile, s.Timeouts.Boot = profile, controlBootLimit
		lifecycle := &wire.Lifecycle{
			Scenario: s, HostVersion: image.host.version(), EarlierHostVersion: image.earlierHost.version(), Canary: rand.Text(), Layers: image.layers,
		}
		result, err := b.prepareJob(&job{spec: spec, session: wire.Session{Job: wire.Job{Lifecycle: lifecycle}}})
		if failure, ok := errors.AsType[preparationError](err); ok {
			if finding, ok := errors.AsType[report.Finding](err); ok && finding.Code.Entry().Kind.BlamesPlugin() {
				failure.error = b.brokenHost(version, profile, finding)
			}
			return nil, false, failure
		}
		return result.Control, !result.Transient, nil
	})
}

func (c *Controller) brokenHost(version, profile string, cause report.Finding) report.Finding {
	fix := "This is not the plugin's fault. Test on another version with --dsh."
	if c.HostResolution == AsOfToday {
		fix = "This is not the plugin's fault: it is what a user who installs this version today gets. Use --host-resolution release for the host as it was released."
	}
	return report.HostBroken.Errorf("DSH %s fails in the %s profile even with a bundle that does nothing, at the stage %s. %s",
		version, profile, cause.Stage, cause.Message).WithFix("%s", fix)
}

func (c *Controller) specOf(image setup) runner.Spec {
	spec := runner.Spec{Layers: []runner.Layer{c.asLayer(image.host)}, UserNamespaces: slices.Contains(image.layers, wire.Bwrap)}
	if image.earlierHost.Host != nil {
		spec.Layers = append(spec.Layers, c.asEarlierLayer(image.earlierHost))
	}
	for _, tar := range image.tars {
		spec.Layers = append(spec.Layers, c.asLayer(tar))
	}
	return spec
}
