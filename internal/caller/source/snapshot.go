package source

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/org/dsh-testkit/internal/shared/archive"
	"github.com/org/dsh-testkit/internal/shared/manifest"
	"github.com/org/dsh-testkit/internal/shared/textfile"
)

const maxLeftOut = 500

// .git can hold the job's token, and the others are made again or are not the plugin's.
func isNeverSent(name string) bool {
	return slices.Contains([]string{".git", ".hg", ".svn", "node_modules", ".dsh-testkit"}, name) || isCredentialFile(name)
}

// snapshot is the list of what a plugin may see of its package, its workspace or its repository.
type snapshot struct {
	// top is the directory that names start at. root, the package or its workspace, is sent whole.
	top, root string
	names     []string
	// head holds the files of the Git directory that scripts get.
	head map[string][]byte
	// partial says that some of the repository outside root was too much to send.
	partial bool
	// builtAt is when the git-ignored entry was written, and editedAt when the package's code last was.
	builtAt, editedAt time.Time
	// leftOut lists the package's git-ignored paths that npm would not pack either.
	leftOut []string
	// ignored lists its git-ignored, uncommitted code that npm would pack.
	ignored []string

	pkg, entry, skip string
	depth            int // of top, in the repository
	tracked          func() map[string]bool
	budget           archive.Budget
}

func listSnapshot(pkg string, m *manifest.Manifest, skip string) (*snapshot, error) {
	root := manifest.WorkspaceRoot(pkg, RepositoryRoot(pkg))
	s := &snapshot{top: root, root: root, pkg: pkg, entry: filepath.Join(pkg, m.Export(".")), skip: skip}
	repository := cmp.Or(RepositoryRoot(root), root)
	s.tracked = sync.OnceValue(func() map[string]bool { return trackedPaths(repository) })
	// A folder that only lies below a work tree, such as a home directory that is one, is no part of that repository.
	inRepository := mayRunScripts(m) && (repository == root || s.tracked()[Relative(repository, pkg)])
	if inRepository {
		s.top, s.head = repository, shallowClone(repository, "HEAD")
	}
	s.depth = len(split(Relative(repository, s.top)))
	err := s.walk(root, split(Relative(repository, root)), gitRulesAbove(repository, root), packing{}, false)
	if err == nil && s.top != root {
		s.addTracked()
	}
	return s, err
}

// walk lists one directory. inIgnored says that it, or one above it, is git-ignored.
func (s *snapshot) walk(dir string, parts []string, git rules, npm packing, inIgnored bool) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == name })
	}
	if dir != s.root && has("report.json") && has("junit.xml") && has("report.md") { // an earlier run's --output
		return nil
	}
	if has(".gitignore") {
		git = git.with(filepath.Join(dir, ".gitignore"), parts)
	}
	if has(manifest.FileName) && (dir == s.root || dir == s.pkg || !inIgnored && !inside(s.pkg, dir)) {
		npm = s.packingOf(dir, parts, npm)
	}
	if has(".gitignore") || has(".npmignore") {
		npm = npm.enter(dir, parts)
	}
	for _, entry := range entries {
		file, child := filepath.Join(dir, entry.Name()), append(slices.Clip(parts), entry.Name())
		if isNeverSent(entry.Name()) || file == s.skip {
			continue
		}
		ignored := inIgnored || git.exclude(child, entry.IsDir())
		if !s.wants(file, child, entry.IsDir(), ignored, npm) {
			if inside(s.pkg, file) && len(s.leftOut) < maxLeftOut {
				s.leftOut = append(s.leftOut, Relative(s.pkg, file))
			}
			continue
		}
		if err := s.add(file, child, entry); err != nil {
			return err
		}
		s.noteTime(file, entry, ignored)
		if ignored && codeFile.MatchString(file) && inside(s.pkg, file) && len(s.ignored) < maxLeftOut && !s.tracked()[path.Join(child...)] {
			s.ignored = append(s.ignored, Relative(s.pkg, file))
		}
		if entry.IsDir() {
			if err := s.walk(file, child, git, npm, ignored); err != nil {
				return err
			}
		}
	}
	return nil
}

// packingOf starts the rules of a package. A workspace's members inherit the root's ignore file, unless they list their files.
func (s *snapshot) packingOf(dir string, parts []string, outer packing) packing {
	m, err := manifest.Read(filepath.Join(dir, manifest.FileName))
	if err != nil || dir == s.root && dir != s.pkg { // a workspace's root is never packed
		return packing{ignored: rules{}.with(filepath.Join(dir, ".gitignore"), parts)}
	}
	inner := packing{depth: len(parts), manifest: m}
	if m.Files == nil && !exists(filepath.Join(dir, ".npmignore")) {
		inner.ignored = outer.ignored
	}
	return inner
}

func (s *snapshot) wants(file string, parts []string, isDir, ignored bool, npm packing) bool {
	name := parts[len(parts)-1]
	isEnv := isEnvFile(name) && !isDir
	switch {
	case !ignored && !isEnv, isDir && inside(file, s.pkg), name == manifest.FileName && filepath.Dir(file) == s.pkg:
		return true
	case s.tracked()[path.Join(parts...)]:
		return true
	case isEnv && ignored:
		return false
	}
	return npm.packs(parts, isDir)
}

func (s *snapshot) add(file string, parts []string, entry fs.DirEntry) error {
	info, err := entry.Info()
	if err != nil {
		return err
	}
	if info.Mode()&fs.ModeSymlink != 0 && !s.staysInside(file) {
		return nil
	}
	s.names = append(s.names, path.Join(parts[s.depth:]...))
	if info.IsDir() {
		return nil
	}
	return s.budget.Spend(info.Size())
}

var codeFile = regexp.MustCompile(`\.([cm]?[jt]sx?|vue|svelte|s?css)$`)

func (s *snapshot) noteTime(file string, entry fs.DirEntry, ignored bool) {
	isEntry, isCode := ignored && file == s.entry, !ignored && codeFile.MatchString(file) && inside(s.pkg, file)
	if !isEntry && !isCode {
		return
	}
	switch info, err := entry.Info(); {
	case err != nil:
	case isCode && info.ModTime().After(s.editedAt):
		s.editedAt = info.ModTime()
	case isEntry && !s.tracked()[Relative(cmp.Or(RepositoryRoot(s.root), s.root), file)]:
		s.builtAt = info.ModTime()
	}
}

// outdated reports whether the entry is left from a build that came before the last edit.
func (s *snapshot) outdated() bool {
	return !s.builtAt.IsZero() && s.editedAt.Sub(s.builtAt) > time.Second
}

func (s *snapshot) staysInside(link string) bool {
	target, err := os.Readlink(link)
	real, realErr := filepath.EvalSymlinks(link)
	return err == nil && realErr == nil && inside(s.top, real) && leadsInside(Relative(s.top, link), target)
}

// leadsInside judges a link by its text. One that leaves the tree and comes back would not come back in the container.
func leadsInside(name, target string) bool {
	return !filepath.IsAbs(target) && filepath.IsLocal(filepath.Join(filepath.Dir(name), target))
}

func (s *snapshot) write(to io.Writer) error {
	out := archive.NewWriter(to)
	for _, name := range s.names {
		if err := s.writeEntry(out, name); err != nil && !errors.Is(err, fs.ErrNotExist) { // an editor's swap file may be gone by now
			return fmt.Errorf("send %s: %w", name, err)
		}
	}
	return errors.Join(addGitDir(out, s.head), out.Close())
}

func (s *snapshot) writeEntry(out *archive.Writer, name string) error {
	file := filepath.Join(s.top, filepath.FromSlash(name))
	scrub := scrubbers[path.Base(name)]
	if scrub == nil {
		return out.Add(name, file)
	}
	// A link stays a link: reading through it would send a file that the list has left out, such as .git/config.
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() {
		return out.Add(name, file)
	}
	text, err := textfile.Read(file, maxSettingsBytes)
	if err != nil {
		return err
	}
	return out.AddBytes(name, scrub(text))
}
