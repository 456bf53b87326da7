package worker

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/org/dsh-testkit/internal/container/observe"
	"github.com/org/dsh-testkit/internal/dsh"
	"github.com/org/dsh-testkit/internal/shared/scenario"
	"github.com/org/dsh-testkit/internal/shared/wire"
)

// environment is the worker's own directories, its environment and its way out.
type environment struct {
	link *wire.Client
	wire.Job
	watched observe.Roots
	// gateway is the address at which package managers find the registry and everything finds the proxy.
	gateway string
	runner  *runner
}

func openEnvironment(link *wire.Client) (*environment, error) {
	e := &environment{link: link, Job: link.Job}
	// Many users' homes have a space or Chinese letters in their names.
	home, aboveDSHHome := "张 三", "李 四"
	if job := e.Lifecycle; job == nil || job.Scenario.Checks.Use == scenario.Off {
		home, aboveDSHHome = "user", "moved"
	}
	e.watched = observe.Roots{dshHome: e.dir(aboveDSHHome + "/" + dsh.DefaultHome), "workspace": e.dir("workspace"), userHome: e.dir(home), "tmp": e.Temp}
	for _, dir := range append(slices.Collect(maps.Values(e.watched)), e.dir("testkit"), e.dir("packages"), e.dir("tooling/home"), e.dir("tooling/tmp")) {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return nil, err
		}
	}
	if err := os.Symlink(home, e.dir("home")); err != nil { // where the image's list of users has it
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	e.gateway = "http://" + listener.Addr().String()
	go e.relay(listener)
	e.runner = &runner{link: link, limit: 15 * 60_000}
	return e, e.writeCertificates()
}

func (e *environment) dir(name string) string { return filepath.Join(e.Root, name) }

// relay carries each local connection to the controller's gateway.
func (e *environment) relay(listener net.Listener) {
	const mostConnections = 256 // each costs the controller memory
	slots := make(chan struct{}, mostConnections)
	for {
		slots <- struct{}{}
		local, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer func() { <-slots }()
			defer local.Close()
			remote, err := e.link.DialGateway()
			if err != nil {
				return
			}
			go func() {
				_, _ = io.Copy(remote, local)
				_ = remote.Close()
			}()
			_, _ = io.Copy(local, remote)
		}()
	}
}

// download implements pack.Download.
func (e *environment) download(ctx context.Context, path string, consume func(io.Reader) error) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, e.gateway+path, nil)
	if err != nil {
		return err
	}
	response, err := new(http.Transport).RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		traffic, _ := e.link.Enter("") // without a controller there is no report either
		return registryFailure(cmp.Or(traffic.Fault, "The registry does not have "+path))
	}
	return consume(response.Body)
}

// writeCertificates joins the caller's CA bundle to the image's. Tunnels are end to end, so tools in here must trust it.
func (e *environment) writeCertificates() error {
	bundle := slices.Clone(e.CA)
	public, _ := filepath.Glob("/usr/share/ca-certificates/mozilla/*.crt")
	for _, path := range public {
		certificate, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		bundle = append(append(bundle, '\n'), certificate...)
	}
	return errors.Join(os.WriteFile(e.dir("testkit/extra-ca.pem"), e.CA, 0o644), os.WriteFile(e.dir("testkit/ca.pem"), bundle, 0o644))
}

// userEnv is the environment of installs and of the host: their home and temp directory are watched.
func (e *environment) userEnv() []string { return e.env(e.watched[userHome], e.Temp) }

// toolEnv is the environment of packing and preparing, which happen on no user's machine.
func (e *environment) toolEnv() []string {
	env := e.env(e.dir("tooling/home"), e.dir("tooling/tmp"))
	return append(env, "CI=true", "pnpm_config_strict_dep_builds=false")
}

func (e *environment) env(home, temp string) []string {
	registry, tooling := e.gateway+"/", e.dir("tooling")
	env := []string{
		"PATH=" + strings.Join(append(dsh.BinDirs(e.Toolkit), os.Getenv("PATH")), ":"),
		"HOME=" + home, "TMPDIR=" + temp, "LANG=C.UTF-8", "SHELL=/bin/bash", "NODE_DISABLE_COMPILE_CACHE=1", "GIT_TERMINAL_PROMPT=0",
		// Stores and caches stay out of the watched directories. The gateway does the retrying.
		"npm_config_registry=" + registry, "npm_config_cache=" + tooling + "/npm", "npm_config_fetch_retries=0",
		"npm_config_audit=false", "npm_config_fund=false", "npm_config_update_notifier=false",
		"npm_config_nodedir=" + nodePrefix(),
		"pnpm_config_registry=" + registry, "pnpm_config_store_dir=" + tooling + "/pnpm-store", "pnpm_config_cache_dir=" + tooling + "/pnpm-cache",
		"pnpm_config_state_dir=" + tooling + "/pnpm-state", "pnpm_config_fetch_retries=0", "pnpm_config_fetch_timeout=600000", "pnpm_config_update_notifier=false",
		"COREPACK_HOME=" + tooling + "/corepack", "COREPACK_NPM_REGISTRY=" + e.gateway, "COREPACK_ENABLE_DOWNLOAD_PROMPT=0",
		"COREPACK_ENABLE_PROJECT_SPEC=0", "COREPACK_DEFAULT_TO_LATEST=0",
		"NO_PROXY=127.0.0.1,localhost,::1", "no_proxy=127.0.0.1,localhost,::1",
	}
	if len(e.CA) > 0 {
		env = append(env, "NODE_EXTRA_CA_CERTS="+e.dir("testkit/extra-ca.pem"))
	}
	if e.Isolated {
		env = append(env, "NODE_USE_ENV_PROXY=1", "GIT_SSL_CAINFO="+e.dir("testkit/ca.pem"), "CURL_CA_BUNDLE="+e.dir("testkit/ca.pem"))
		for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"} {
			env = append(env, name+"="+e.gateway)
		}
	}
	return append(env, e.Env...)
}

// nodePrefix is where node-gyp finds Node's headers without a download.
func nodePrefix() string {
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if node, err := filepath.EvalSymlinks(filepath.Join(dir, "node")); err == nil {
			return filepath.Dir(filepath.Dir(node))
		}
	}
	return ""
}
