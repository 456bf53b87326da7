package source

import (
	"bufio"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/go-git/go-git/v5/plumbing/format/gitignore"
	"github.com/go-git/go-git/v5/plumbing/format/index"

	"github.com/org/dsh-testkit/internal/manifest"
	"github.com/org/dsh-testkit/internal/textfile"
)

// rules are the patterns of ignore files, least specific first. Paths are split, and start at the repository's root.
type rules []gitignore.Pattern

// with adds the patterns of a file that governs the directory at domain.
func (r rules) with(file string, domain []string) rules {
	text, _ := textfile.Read(file, maxSettingsBytes)
	r = slices.Clip(r)
	for line := range strings.Lines(string(text)) {
		if line = strings.TrimRight(line, "\r\n"); strings.TrimSpace(line) != "" && !strings.HasPrefix(line, "#") {
			r = append(r, gitignore.ParsePattern(line, domain))
		}
	}
	return r
}

func (r rules) exclude(parts []string, isDir bool) bool {
	return gitignore.NewMatcher(r).Match(parts, isDir)
}

// gitRulesAbove collects the user's, the repository's and the parent directories' patterns for dir.
func gitRulesAbove(repository, dir string) rules {
	var r rules
	if home, err := os.UserHomeDir(); err == nil {
		r = r.with(filepath.Join(home, ".config", "git", "ignore"), nil)
	}
	r = r.with(filepath.Join(gitDir(repository), "info", "exclude"), nil)
	parts := split(Relative(repository, dir))
	for depth := range parts {
		r = r.with(filepath.Join(repository, filepath.Join(parts[:depth]...), ".gitignore"), parts[:depth])
	}
	return r
}

func split(relative string) []string {
	if relative == "." {
		return nil
	}
	return strings.Split(relative, "/")
}

// gitDir follows the .git file of a linked work tree or a submodule.
func gitDir(repository string) string {
	dir := filepath.Join(repository, ".git")
	text, _ := textfile.Read(dir, maxSettingsBytes)
	target, isLink := strings.CutPrefix(strings.TrimSpace(string(text)), "gitdir: ")
	switch {
	case !isLink:
		return dir
	case filepath.IsAbs(target):
		return target
	}
	return filepath.Join(repository, target)
}

// trackedPaths lists the committed files and their directories, which no pattern makes ignored.
func trackedPaths(repository string) map[string]bool {
	tracked := map[string]bool{}
	file, err := os.Open(filepath.Join(gitDir(repository), "index"))
	if err != nil {
		return tracked
	}
	defer file.Close()
	var staged index.Index
	_ = index.NewDecoder(bufio.NewReader(file)).Decode(&staged) // the entries come before any extension that it does not know
	for _, entry := range staged.Entries {
		for name := entry.Name; name != "." && !tracked[name]; name = path.Dir(name) {
			tracked[name] = true
		}
	}
	return tracked
}

// packing answers whether npm would pack a path of one package.
type packing struct {
	depth    int // of the package's directory
	manifest *manifest.Manifest
	ignored  rules
}

// enter applies a directory's ignore file. A `files` list overrides the one at the package's root.
func (p packing) enter(dir string, parts []string) packing {
	if p.manifest == nil || p.manifest.Files != nil && len(parts) == p.depth {
		return p
	}
	file := filepath.Join(dir, ".npmignore")
	if !exists(file) {
		file = filepath.Join(dir, ".gitignore")
	}
	p.ignored = p.ignored.with(file, parts)
	return p
}

// packs reports whether npm would pack the file or, for a directory, might pack something in it.
func (p packing) packs(parts []string, isDir bool) bool {
	if p.manifest == nil {
		return false
	}
	name := path.Join(parts[p.depth:]...)
	if main := path.Clean(p.manifest.Main); name == main || isDir && strings.HasPrefix(main, name+"/") {
		return true
	}
	if p.ignored.exclude(parts, isDir) {
		return false
	}
	listed := p.manifest.Files == nil
	for _, entry := range p.manifest.Files {
		glob, excludes := strings.CutPrefix(entry, "!")
		glob = strings.Trim(path.Clean(glob), "/")
		if glob == "." || doublestar.MatchUnvalidated(glob, name) || doublestar.MatchUnvalidated(glob+"/**", name) {
			listed = !excludes
		} else if isDir && !excludes && mayMatchBelow(glob, name) {
			listed = true
		}
	}
	return listed
}

func mayMatchBelow(glob, dir string) bool {
	globs, names := strings.Split(glob, "/"), strings.Split(dir, "/")
	for i, name := range names {
		if i < len(globs) && globs[i] == "**" {
			return true
		}
		if i >= len(globs)-1 || !doublestar.MatchUnvalidated(globs[i], name) {
			return false
		}
	}
	return true
}
