package pack

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/container/process"
	"github.com/org/dsh-testkit/internal/shared/archive"
	"github.com/org/dsh-testkit/internal/shared/wire"
)

type files map[string]string

func (f files) writeTo(t *testing.T, dir string) string {
	t.Helper()
	for name, text := range f {
		check(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	return dir
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// effect is what a command does. It fails if it prints something.
type effect struct {
	writes, removes, prints string
	err                     error
}

// fakeRunner packs a directory whole, and gives other commands the effect of the longest key that they start with.
type fakeRunner struct {
	process.Runner
	t       *testing.T
	effects map[string]effect
	ran     []string
	steps   []string
	env     []string
}

func (r *fakeRunner) Run(_ context.Context, command process.Command) (process.Outcome, error) {
	argv := command.Argv
	if argv[0] == "env" {
		argv = argv[2:]
	}
	line, out := strings.Join(argv, " "), ""
	if at := slices.Index(argv, "--pack-destination"); at > 0 {
		line, out = argv[0]+" pack", argv[at+1]
	} else if argv[0] == "sh" {
		_, line, _ = strings.Cut(argv[2], "set --; ")
	}
	if slices.Contains(r.steps, command.Step) {
		r.t.Errorf("the step %s would overwrite its own log", command.Step)
	}
	r.ran, r.steps, r.env = append(r.ran, line), append(r.steps, command.Step), command.Env
	var key string
	for prefix := range r.effects {
		if strings.HasPrefix(line, prefix) && len(prefix) > len(key) {
			key = prefix
		}
	}
	does := r.effects[key]
	if does.removes != "" {
		check(r.t, os.RemoveAll(filepath.Join(command.Dir, does.removes)))
	}
	if does.writes != "" {
		files{does.writes: ""}.writeTo(r.t, command.Dir)
	}
	switch {
	case line == "npm view a versions --json":
		return process.Outcome{Stdout: `["1.0.0-rc.1", "7.0.0"]`}, nil
	case line == "node --version":
		return process.Outcome{Stdout: "v26.1.0\n"}, nil
	case does.prints != "" || does.err != nil:
		return process.Outcome{Status: process.Status{Code: 1}, Stderr: does.prints}, does.err
	case out != "":
		return process.Outcome{}, archive.WriteTarball(filepath.Join(out, "a.tgz"), command.Dir)
	}
	return process.Outcome{}, nil
}

// packWith packs a tree in which the plugin is at request.Source.Subdir. The registry has no version 99.
func packWith(t *testing.T, tree files, request Request, effects map[string]effect, obtainable ...wire.Layer) (*facts.Package, *fakeRunner, error) {
	t.Helper()
	source, runner := tree.writeTo(t, t.TempDir()), &fakeRunner{t: t, effects: effects}
	packer := &Packer{
		Dir: t.TempDir(), Env: []string{"PATH=/nowhere"}, Runner: runner, Registry: "http://gateway.test", PnpmVersion: "12.0.0", Obtainable: obtainable,
		Upload: func(string) (io.ReadCloser, error) {
			var stream strings.Builder
			out := archive.NewWriter(&stream)
			check(t, out.AddTree(".", source, nil))
			check(t, out.Close())
			return io.NopCloser(strings.NewReader(stream.String())), nil
		},
		Download: func(_ context.Context, path string, _ func(io.Reader) error) error {
			if strings.Contains(path, "-99.") {
				return os.ErrNotExist
			}
			return nil
		},
	}
	request.Step, request.Source.Kind, request.Source.Upload = "package", wire.Directory, "source"
	pkg, err := packer.Pack(t.Context(), request)
	return pkg, runner, err
}

func plugin(fields ...string) string {
	return `{"name": "x", "version": "1.0.0", "main": "lib/index.js"` + strings.Join(append([]string{""}, fields...), ", ") + "}"
}
