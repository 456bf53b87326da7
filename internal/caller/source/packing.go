package source

import (
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/org/dsh-testkit/internal/shared/manifest"
)

// npm's own lists, as paths from the package's root.
var (
	alwaysPacked = regexp.MustCompile(`(?i)^(readme|copying|licen[cs]e)(\.[^/]*[^~$/])?$`)
	neverPacked  = regexp.MustCompile(`^(package-lock\.json|yarn\.lock|pnpm-lock\.yaml|bun\.lockb)$|(^|/)\.npmrc$`)
	litter       = regexp.MustCompile(`(^|/)(\.npmignore|\.gitignore|\.DS_Store|npm-debug\.log|\._[^/]*|\.[^/]*\.swp|[^/]*\.orig)$`)
)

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
	if neverPacked.MatchString(name) {
		return false
	}
	for _, file := range p.manifest.AlwaysPacked() {
		if file = path.Clean(file); name == file || isDir && strings.HasPrefix(file, name+"/") {
			return true
		}
	}
	if !isDir && (alwaysPacked.MatchString(name) || slices.Contains(p.manifest.Files, name)) {
		return true
	}
	if litter.MatchString(name) || p.ignored.exclude(parts, isDir) {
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
