package dsh

import (
	"errors"
	"path/filepath"
	"strconv"

	"github.com/org/dsh-testkit/internal/shared/manifest"
)

// executablePath is where, in a toolkit's host folder, a host that is one executable lies beside its helpers.
const executablePath = "runtime/dsh"

// launcher is the host's `dsh` command: a script for Node, or an executable with a Node of its own inside.
type launcher struct {
	path     string
	isScript bool
}

func findLauncher(dir string) (launcher, error) {
	if path, err := filepath.EvalSymlinks(filepath.Join(dir, executablePath)); err == nil {
		return launcher{path: path}, nil
	}
	dir, err := filepath.EvalSymlinks(filepath.Join(dir, "node_modules", PackageName))
	if err != nil {
		return launcher{}, err
	}
	m, err := manifest.Read(filepath.Join(dir, manifest.FileName))
	if err != nil {
		return launcher{}, err
	}
	commands, _ := m.Bin.(map[string]any)
	script, declared := commands["dsh"].(string)
	if !declared {
		return launcher{}, errors.New("it declares no dsh command")
	}
	return launcher{path: filepath.Join(dir, script), isScript: true}, nil
}

func (l launcher) argv(args ...string) []string {
	if l.isScript {
		return append([]string{"node", l.path}, args...)
	}
	return append([]string{l.path}, args...)
}

// withProbe returns the start of a command line, and the variables, that load the probe before the host's first line.
func (l launcher) withProbe(probe string) (argv, env []string) {
	// Starting with a large young generation saves a seventh of a boot in garbage collection.
	const roomyHeap = "--min-semi-space-size=32"
	if l.isScript {
		return []string{"node", roomyHeap, "--import=" + fileURL(filepath.Join(probe, "preload.js")), l.path}, nil
	}
	return []string{l.path}, []string{"NODE_OPTIONS=--require " + strconv.Quote(filepath.Join(probe, "preload.cjs"))}
}
