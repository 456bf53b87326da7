package pack

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/org/dsh-testkit/internal/shared/wire"
)

// installShims starts a directory that comes first on the PATH of this packing alone, so that `dsh plugin` keeps the pinned pnpm.
// Scripts call Yarn and Bun whatever installed the project; neither is fetched until then.
func (j *job) installShims() error {
	bin := filepath.Join(j.area, "bin")
	if err := os.MkdirAll(bin, 0o755); err != nil {
		return err
	}
	path, _ := j.variable("PATH")
	j.env = append(j.env, "PATH="+bin+":"+path,
		// These guard the author's machine, and here they would only judge the mirror's dates or the image's Node.
		"pnpm_config_minimum_release_age=0", "pnpm_config_trust_policy=off", "pnpm_config_engine_strict=false", "npm_config_engine_strict=false",
		"pnpm_config_verify_deps_before_run=false")
	if _, set := j.variable("COREPACK_INTEGRITY_KEYS"); !set {
		// Mirrors serve no signatures. The gateway checks each tarball against the registry's hash, and Corepack against the project's.
		j.env = append(j.env, "COREPACK_INTEGRITY_KEYS=0")
	}
	if j.project.DevEngines != nil || j.project.plugin.DevEngines != nil {
		j.env = append(j.env, "npm_config_force=true") // or npm refuses to run for another manager or Node
	}
	err := errors.Join(j.use(manager{name: yarn, version: yarn1}), j.use(manager{name: bun, version: bun1}), j.use(j.manager))
	j.hasGit = slices.ContainsFunc(filepath.SplitList(path), func(dir string) bool { return exists(filepath.Join(dir, "git")) })
	if !j.hasGit && slices.Contains(j.Obtainable, wire.GitLayer) {
		// Many scripts swallow the failure and stamp "unknown", so the call itself is the evidence.
		err = errors.Join(err, j.shim("git", `: >"${0%/*}/git-wanted"; echo 'git: not found' >&2; exit 127`))
	}
	return err
}

func (j *job) wantedGit() bool { return exists(filepath.Join(j.area, "bin", "git-wanted")) }

// use makes a manager's name run its version.
func (j *job) use(m manager) error {
	if m.version == "" {
		return os.RemoveAll(filepath.Join(j.area, "bin", m.name))
	}
	var settings string // each Yarn refuses the other's
	switch {
	case m.name == bun:
		version, _, _ := strings.Cut(m.version, "+")
		return errors.Join(j.shim("bunx", `exec bun x "$@"`), j.shim(bun, fmt.Sprintf(`home="${0%%/*}/../bun-%[1]s"; bun="$home/node_modules/.bin/bun"
[ -x "$bun" ] || (mkdir -p "$home" && cd "$home" && npm install --prefix . --no-save --ignore-scripts=false bun@%[1]s) >&2 || exit
BUN_CONFIG_REGISTRY=%[2]s/ exec "$bun" "$@"`, version, j.Registry)))
	case m.isBerry():
		settings = "YARN_NPM_REGISTRY_SERVER=" + j.Registry + " YARN_UNSAFE_HTTP_WHITELIST=127.0.0.1 YARN_ENABLE_IMMUTABLE_INSTALLS=false YARN_ENABLE_TELEMETRY=false "
	case m.name == yarn:
		settings = "YARN_REGISTRY=" + j.Registry + " YARN_IGNORE_ENGINES=true "
	}
	return j.shim(m.name, fmt.Sprintf(`%sexec corepack %s@%s "$@"`, settings, m.name, m.version))
}

func (j *job) shim(name, script string) error {
	return os.WriteFile(filepath.Join(j.area, "bin", name), []byte("#!/bin/sh\n"+script+"\n"), 0o755)
}

func (j *job) variable(name string) (value string, set bool) {
	for _, entry := range slices.Backward(j.env) {
		if value, set = strings.CutPrefix(entry, name+"="); set {
			return value, true
		}
	}
	return "", false
}

// The snapshot's repository has a commit and its trees. This adds the index and the blobs, from the files.
// Settings files lost their credentials on the way, which must not make the tree look dirty.
const completeRepository = `git index-pack .git/` + wire.GitPack + ` && git read-tree HEAD &&
git ls-files -z '*.npmrc' '*.yarnrc' '*.yarnrc.yml' | git update-index -z --assume-unchanged --stdin &&
git -c core.compression=1 add --update`

// openRepository readies Git for the scripts. If it fails, only a script that needs Git will.
func (j *job) openRepository(ctx context.Context) error {
	if !j.hasGit || !exists(filepath.Join(j.root, ".git", wire.GitPack)) {
		return nil
	}
	_, err := j.run(ctx, "git", j.root, "sh", "-c", completeRepository)
	return err
}
