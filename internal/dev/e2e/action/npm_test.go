//go:build e2e

package action

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"testing/fstest"
)

// program takes the binary's place, so that the test chooses its exit code and sees its signals.
const program = `#!/usr/bin/env bash
[[ $1 == wait ]] || { echo "$2"; exit "$1"; }
trap 'exit 41' INT
trap 'exit 42' TERM
echo waiting
for _ in {1..600}; do sleep 0.05; done
`

func TestNpmPackage_PassesArgumentsExitCodesAndSignals(t *testing.T) {
	dir := t.TempDir()
	must(t, copyInto(dir, root, "scripts/release", "LICENSE", "README.md"))
	must(t, os.WriteFile(filepath.Join(dir, "dsh-test"), []byte(program), 0o755))
	must(t, os.WriteFile(filepath.Join(dir, "windows.zip"), zipOf(t, fstest.MapFS{"dsh-test.exe": {}}), 0o644))
	_, err := shell(dir, `
		mkdir dist user
		for arch in amd64 arm64; do
			for os in linux darwin; do tar -czf "dist/dsh-test_$1_${os}_$arch.tar.gz" dsh-test; done
			cp windows.zip "dist/dsh-test_$1_windows_$arch.zip"
		done
		bash scripts/release/pack-npm.sh "$1"
		npm install --prefix user --offline --ignore-scripts --no-audit \
			./dist/npm/*.tgz "./dist/npm/platforms/dsh-test-$(node -p 'process.platform + "-" + process.arch')-$1.tgz"`, version)
	must(t, err)
	installed := filepath.Join(dir, "user/node_modules/.bin/dsh-test")

	failing := exec.CommandContext(t.Context(), installed, "5", "two words")
	out, _ := failing.Output()
	wantEqual(t, "output and exit code", []any{string(out), failing.ProcessState.ExitCode()}, []any{"two words\n", 5})

	for signal, code := range map[syscall.Signal]int{syscall.SIGINT: 41, syscall.SIGTERM: 42} {
		waiting := exec.CommandContext(t.Context(), installed, "wait")
		stdout, err := waiting.StdoutPipe()
		must(t, err)
		must(t, waiting.Start())
		_, err = bufio.NewReader(stdout).ReadString('\n')
		must(t, err)
		must(t, waiting.Process.Signal(signal))
		_ = waiting.Wait()
		wantEqual(t, signal.String(), waiting.ProcessState.ExitCode(), code)
	}

	_, err = shell(dir, "rm -r user/node_modules/dsh-test-*")
	must(t, err)
	alone := exec.CommandContext(t.Context(), installed)
	out, _ = alone.CombinedOutput()
	wantInOrder(t, string(out), "optional dependencies")
	wantEqual(t, "exit code with no platform package", alone.ProcessState.ExitCode(), 3)
}
