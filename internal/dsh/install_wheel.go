package dsh

import (
	"archive/zip"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/org/dsh-testkit/internal/container/process"
	"github.com/org/dsh-testkit/internal/shared/words"
)

const (
	// wheelRuntime holds the executable, and the helpers that it looks for beside itself under their own names.
	wheelRuntime     = "deepseek_harness_runtime/runtime"
	executablePrefix = "deepseek-harness-sdk-runtime-"
)

// fromWheel unpacks the executable, and asks it for its version and its Node's.
func (i *installer) fromWheel(ctx context.Context, wheel io.Reader) error {
	runtime := filepath.Join(i.dir, filepath.Dir(executablePath))
	if err := i.unpackWheel(wheel, runtime); err != nil {
		return err
	}
	name := executablePrefix + i.info.Platform + "-" + i.info.Arch
	if _, err := os.Stat(filepath.Join(runtime, name)); err != nil {
		return i.broken("the wheel has no dsh command for %s on %s", i.info.Platform, i.info.Arch)
	}
	bin := filepath.Join(i.dir, binDir)
	err := errors.Join(os.Symlink(name, filepath.Join(i.dir, executablePath)),
		writeFiles(bin, nil), os.Symlink("../../"+executablePath, filepath.Join(bin, "dsh")))
	if err != nil {
		return err
	}
	version, err := i.askExecutable(ctx, "dsh-version")
	if err != nil {
		return err
	}
	i.info.Version = version
	if err := writeFiles(i.dir, map[string]string{"node-version.cjs": "require('node:fs').writeSync(1, process.versions.node)\nprocess.exit()\n"}); err != nil {
		return err
	}
	i.info.Node, err = i.askExecutable(ctx, "dsh-node", "NODE_OPTIONS=--require "+strconv.Quote(filepath.Join(i.dir, "node-version.cjs")))
	return err
}

// askExecutable returns the version that `dsh --version` prints.
func (i *installer) askExecutable(ctx context.Context, step string, env ...string) (string, error) {
	argv := []string{filepath.Join(i.dir, executablePath), "--version"}
	outcome, err := i.runner.Run(ctx, process.Command{Step: step, Argv: argv, Dir: i.dir, Env: slices.Concat(i.env, env)})
	if err != nil {
		return "", err
	}
	version := strings.TrimSpace(outcome.Stdout)
	if _, err := semver.StrictNewVersion(version); err != nil || !outcome.OK() {
		return "", i.broken("`dsh --version` gives no version, but %q", words.Excerpt(outcome.Stdout+outcome.Stderr))
	}
	return version, nil
}

func (i *installer) unpackWheel(wheel io.Reader, runtime string) error {
	file, err := os.Create(filepath.Join(i.dir, "host.whl")) // a zip is read from its end
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	digest := sha256.New()
	size, err := io.Copy(io.MultiWriter(file, digest), wheel)
	if err != nil {
		return err
	}
	i.info.Integrity = "sha256-" + base64.StdEncoding.EncodeToString(digest.Sum(nil))
	i.info.Lock = fmt.Sprintf("wheel:\n  bytes: %d\n  sha256: %x\n", size, digest.Sum(nil))
	packed, err := zip.NewReader(file, size)
	if err != nil {
		return i.broken("it is no wheel (%v)", err)
	}
	files, _ := fs.Sub(packed, wheelRuntime) // the name is valid
	if err = os.CopyFS(runtime, files); errors.Is(err, fs.ErrNotExist) || errors.Is(err, zip.ErrChecksum) {
		return i.broken("the wheel does not hold a whole %s (%v)", wheelRuntime, err)
	}
	return err
}
