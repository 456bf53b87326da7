// Package docker runs each worker in a hardened, disposable container. It is the only package that imports the Docker client.
package docker

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json/v2"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/docker/cli/cli/config"
	"github.com/docker/cli/cli/connhelper"
	"github.com/docker/docker/api/types"
	"github.com/docker/docker/client"

	"github.com/org/dsh-testkit/internal/caller/runner"
)

// Config says which engine and base image to use.
type Config struct {
	Getenv func(string) string
	// BaseImage is "" for the default.
	BaseImage string
	// Node is the major version of Node in the default base image, or 0 for the default.
	Node int
	// Lock serialises the building of one image among goroutines and processes.
	Lock func(ctx context.Context, key string) (unlock func(), err error)
	// Progress reports slow work.
	Progress func(doing string)
}

// Runner starts workers on one engine. Describe comes first.
type Runner struct {
	Config
	api    *client.Client
	baseID string
	// worker is the path of the Linux binary, and workerDigest its hash.
	worker, workerDigest string
	// version is asked for once, and early, since an engine takes a while to answer.
	version    func() (types.Version, error)
	background sync.WaitGroup
}

// New returns a runner. It does not contact the engine.
func New(config Config) *Runner { return &Runner{Config: config} }

// Connect reaches the engine that the docker command would.
func (r *Runner) Connect(ctx context.Context) error {
	options, err := r.endpoint()
	if err == nil {
		r.api, err = client.NewClientWithOpts(append(options, client.WithAPIVersionNegotiation())...)
	}
	if err != nil {
		return fmt.Errorf("the Docker settings are not usable: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	ping, err := r.api.Ping(ctx)
	if err != nil {
		return fmt.Errorf("no Docker engine answers at %s: %w", r.api.DaemonHost(), err)
	}
	r.api.NegotiateAPIVersionPing(ping)
	return nil
}

// Describe finds the base image and the worker's binary.
func (r *Runner) Describe(ctx context.Context) (runner.Platform, error) {
	platform := runner.Platform{Name: "docker", Isolated: true}
	if err := r.Connect(ctx); err != nil {
		return platform, err
	}
	r.background.Go(func() { _, _ = r.Sweep(ctx) }) // what cannot be swept now is tried again by the next run
	r.version = sync.OnceValues(func() (types.Version, error) { return r.api.ServerVersion(ctx) })
	r.background.Go(func() { _, _ = r.version() }) // Start reports the error
	name, base, err := r.baseImage(ctx)
	if err != nil {
		return platform, err
	}
	if r.worker, err = findWorker(base.Architecture); err != nil {
		return platform, err
	}
	r.baseID = base.ID
	r.workerDigest, err = runner.FileDigest(r.worker)
	platform.Image, platform.Arch, platform.WorkerDigest = name, base.Architecture, r.workerDigest
	// Under containerd the id is that of the index, which all architectures share.
	platform.Identity = path.Join(base.ID, base.Architecture, base.Variant)
	return platform, err
}

// Close waits for the work that goes on in the background.
func (r *Runner) Close() { r.background.Wait() }

// Capacity returns how many legs the engine's CPUs and memory carry at once.
func (r *Runner) Capacity(ctx context.Context) int {
	const memoryPerLeg = 1 << 30
	info, err := r.api.Info(ctx)
	if err != nil {
		return 1
	}
	// One more than the CPUs, since a leg spends part of its time waiting.
	return max(min(info.NCPU+1, int(info.MemTotal/memoryPerLeg)), 1)
}

// Version names the engine.
func (r *Runner) Version(ctx context.Context) (string, error) {
	version, err := r.api.ServerVersion(ctx)
	product := "Docker"
	if isPodman(version) {
		product = "Podman"
	}
	return fmt.Sprintf("%s %s (API %s) at %s", product, version.Version, version.APIVersion, r.api.DaemonHost()), err
}

func (r *Runner) configDir() string { return cmp.Or(r.Getenv("DOCKER_CONFIG"), config.Dir()) }

// endpoint follows DOCKER_HOST, else the chosen Docker context.
func (r *Runner) endpoint() ([]client.Opt, error) {
	host, certificates := r.Getenv("DOCKER_HOST"), r.Getenv("DOCKER_CERT_PATH")
	dir := r.configDir()
	if certificates == "" && r.Getenv("DOCKER_TLS_VERIFY") != "" {
		certificates = dir
	}
	file, _ := config.Load(dir) // the docker command also goes on past a damaged one
	if name := cmp.Or(r.Getenv("DOCKER_CONTEXT"), file.CurrentContext, "default"); host == "" && name != "default" {
		id := fmt.Sprintf("%x", sha256.Sum256([]byte(name)))
		var meta struct {
			Endpoints struct {
				Docker struct{ Host string } `json:"docker"`
			}
		}
		if err := readJSON(filepath.Join(dir, "contexts", "meta", id, "meta.json"), &meta); err != nil {
			return nil, fmt.Errorf("the Docker context %q cannot be read: %w", name, err)
		}
		host, certificates = meta.Endpoints.Docker.Host, filepath.Join(dir, "contexts", "tls", id, "docker")
	}
	options := []client.Opt{client.WithHost(cmp.Or(host, client.DefaultDockerHost)), client.WithVersion(r.Getenv("DOCKER_API_VERSION"))}
	if strings.HasPrefix(host, "ssh://") {
		helper, err := connhelper.GetConnectionHelper(host)
		if err != nil {
			return nil, err
		}
		return append(options[1:], client.WithHost(helper.Host), client.WithDialContext(helper.Dialer)), nil
	}
	if ca, cert := existing(certificates, "ca.pem"), existing(certificates, "cert.pem"); strings.HasPrefix(host, "tcp://") && ca+cert != "" {
		options = append(options, client.WithTLSClientConfig(ca, cert, existing(certificates, "key.pem")))
	}
	return options, nil
}

func existing(dir, name string) string {
	path := filepath.Join(dir, name)
	if _, err := os.Stat(path); dir == "" || err != nil {
		return ""
	}
	return path
}

func readJSON(path string, into any) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}
