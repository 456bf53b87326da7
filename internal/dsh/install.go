// Package dsh is the only layer that knows the host: its commands, paths, APIs and error messages.
//
// Nothing here trusts a version number. Each use of the host is first tried by a control run with a no-op bundle.
package dsh

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/org/dsh-testkit/internal/container/pack"
	"github.com/org/dsh-testkit/internal/container/process"
	"github.com/org/dsh-testkit/internal/shared/archive"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/wire"
)

// PackageName is the host's package, and the prefix of the packages that are released with it.
const PackageName = "@deepseek-ai/dsh"

// PnpmVersion is the pnpm behind `dsh plugin`. Version 12 is a native binary, four times as fast to start as 11.
const PnpmVersion = "12.31.0"

// Recipe changes whenever Install would lay the same host out differently, which retires cached hosts.
const Recipe = "3"

// binDir is where the dsh command is, in a toolkit's host folder.
const binDir = "node_modules/.bin"

var (
	forDevelopers     = regexp.MustCompile(`\.([cm]?ts|([cm]?[jt]s|css)\.map|md|pdb)$`)
	undatedPackage    = regexp.MustCompile(`The metadata of (\S+) (?:is missing the "time" field|has no publish time)`)
	lockedHostPackage = regexp.MustCompile(`(?m)^  '(` + PackageName + `[\w.-]*)@([^'(]+)':\n    resolution: \{integrity: ([^,}]+)`)
)

// BinDirs returns the directories of a toolkit that belong on the PATH.
func BinDirs(toolkit string) []string {
	return []string{filepath.Join(toolkit, "pnpm", "bin"), filepath.Join(toolkit, "host", binDir)}
}

// installer puts one host into a toolkit's host folder.
type installer struct {
	runner process.Runner
	env    []string
	dir    string
	spec   wire.HostSpec
	info   *wire.HostInfo
}

// Install puts pnpm and the host into the toolkit directory. Its links are relative, so it can be moved.
func Install(ctx context.Context, runner process.Runner, download pack.Download, upload func() (io.ReadCloser, error),
	env []string, toolkit string, spec wire.HostSpec,
) (*wire.HostInfo, error) {
	info := &wire.HostInfo{Pnpm: PnpmVersion}
	i := &installer{runner: runner, env: env, dir: filepath.Join(toolkit, "host"), spec: spec, info: info}
	if err := writeFiles(i.dir, map[string]string{"package.json": `{"private": true}`}); err != nil {
		return nil, err
	}
	node, err := i.run(ctx, "node", "node", "--print", "[process.versions.node, process.platform, process.arch].join(' ')")
	if err != nil {
		return nil, report.EngineUnavailable.Errorf("Node does not run: %v.", err).WithFix("Use a base image, or for the local runner a PATH, with Node 26.")
	}
	if _, err := fmt.Sscan(node.Stdout, &info.Node, &info.Platform, &info.Arch); err != nil {
		return nil, fmt.Errorf("read Node's version: %w", err)
	}
	if err := installPnpm(ctx, download, filepath.Join(toolkit, "pnpm"), info); err != nil {
		return nil, err
	}
	if err := installCorepack(ctx, download, toolkit); err != nil {
		return nil, err
	}
	if spec.Form == wire.HostRelease {
		return info, i.fromRegistry(ctx)
	}
	build, err := upload()
	if err != nil {
		return nil, err
	}
	defer build.Close()
	if spec.Form == wire.HostWheel {
		return info, i.fromWheel(ctx, build)
	}
	return info, i.fromTarballs(ctx, build)
}

func (i *installer) run(ctx context.Context, step string, argv ...string) (process.Outcome, error) {
	return i.runner.Run(ctx, process.Command{Step: step, Argv: argv, Dir: i.dir, Env: i.env})
}

func (i *installer) broken(format string, args ...any) report.Finding {
	return report.HostBroken.Errorf("DSH %s does not install: %s.", i.spec.Name, fmt.Sprintf(format, args...)).
		WithFix("This is not the plugin's fault. Test on another host with --dsh.")
}

func (i *installer) fromRegistry(ctx context.Context) error {
	i.info.Version = i.spec.Name
	if !i.spec.AsOfRelease {
		_, err := i.addHost(ctx, i.info.Version, "")
		return err
	}
	// The host's packages depend on each other by caret ranges, and today's newest may not fit an old release.
	printed, err := i.addHost(ctx, i.info.Version, "resolutionMode: time-based\n")
	i.info.Undated = undated(i.info.Lock, printed)
	return err
}

// addHost has pnpm install the host's package, and returns what pnpm printed.
func (i *installer) addHost(ctx context.Context, wanted, settings string) (string, error) {
	// By default pnpm passes over what is less than a day old, which would give a new host its previous release's dependencies.
	settings = "dangerouslyAllowAllBuilds: true\nminimumReleaseAge: 0\n" + settings
	if err := writeFiles(i.dir, map[string]string{"pnpm-workspace.yaml": settings}); err != nil {
		return "", err
	}
	outcome, err := i.run(ctx, "install-dsh", "pnpm", "add", "--save-exact", PackageName+"@"+wanted)
	if err != nil {
		return "", err
	}
	if !outcome.OK() {
		return "", i.broken("%s", pnpmCause(outcome.Stderr)).
			WithFix("This is not the plugin's fault. Test on another version with --dsh, or use a registry that serves all of this one.")
	}
	return outcome.Stdout, readLock(filepath.Join(i.dir, "pnpm-lock.yaml"), i.info.Version, i.info)
}

// undated names the packages whose release dates the registry did not give, even in the full metadata that pnpm asks for.
// pnpm takes today's version of each, with a warning. Without the host's own date it does so for all, and only its lockfile shows it.
func undated(lock, output string) []string {
	if !strings.Contains(lock, "\ntime:\n") {
		return []string{PackageName}
	}
	var names []string
	for _, match := range undatedPackage.FindAllStringSubmatch(output, -1) {
		names = append(names, match[1])
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// NeverLoaded picks the TypeScript, source maps, docs and debug symbols of third-party packages: over half of the host's files.
func NeverLoaded(file string) bool {
	return forDevelopers.MatchString(path.Base(file)) && !strings.Contains(file, "/@deepseek-ai/")
}

// installPnpm unpacks the native binary beside the node-gyp that pnpm ships. npm would first look up the binaries of sixteen platforms.
func installPnpm(ctx context.Context, download pack.Download, dir string, info *wire.HostInfo) error {
	native := "exe." + info.Platform + "-" + info.Arch
	if musl, _ := filepath.Glob("/lib/ld-musl-*"); len(musl) > 0 {
		native += "-musl"
	}
	var group errgroup.Group
	for _, name := range []string{"pnpm", "@pnpm/" + native} {
		group.Go(func() error {
			return download(ctx, fmt.Sprintf("/%s/-/%s-%s.tgz", name, path.Base(name), PnpmVersion), func(tarball io.Reader) error {
				unzipped, err := gzip.NewReader(tarball)
				if err != nil {
					return err
				}
				return archive.Extract(unzipped, filepath.Join(dir, path.Base(name)))
			})
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	bin := filepath.Join(dir, "bin")
	return errors.Join(
		os.Rename(filepath.Join(dir, "pnpm", "package"), bin),
		os.Rename(filepath.Join(dir, native, "package", "pnpm"), filepath.Join(bin, "pnpm")),
		os.Chmod(filepath.Join(bin, "pnpm"), 0o755),
	)
}

func readLock(path, version string, info *wire.HostInfo) error {
	lock, err := os.ReadFile(path)
	info.Lock, info.Foreign = string(lock), map[string]int{}
	for _, match := range lockedHostPackage.FindAllStringSubmatch(info.Lock, -1) {
		if match[1] == PackageName {
			info.Integrity = strings.TrimSpace(match[3])
		} else if match[2] != version && !strings.HasPrefix(match[2], "file:") {
			info.Foreign[match[2]]++
		}
	}
	return err
}

func writeFiles(dir string, files map[string]string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			return err
		}
	}
	return nil
}
