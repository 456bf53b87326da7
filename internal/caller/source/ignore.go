package source

import (
	"bufio"
	"bytes"
	"cmp"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/format/config"
	"github.com/go-git/go-git/v5/plumbing/format/gitignore"
	"github.com/go-git/go-git/v5/plumbing/format/index"

	"github.com/org/dsh-testkit/internal/shared/textfile"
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
	shared := gitDir(repository)
	if common, err := textfile.Read(filepath.Join(shared, "commondir"), maxSettingsBytes); err == nil { // a linked work tree
		shared = filepath.Join(shared, strings.TrimSpace(string(common)))
	}
	r := rules{}.with(userIgnoreFile(), nil).with(filepath.Join(shared, "info", "exclude"), nil)
	parts := split(Relative(repository, dir))
	for depth := range parts {
		r = r.with(filepath.Join(repository, filepath.Join(parts[:depth]...), ".gitignore"), parts[:depth])
	}
	return r
}

// userIgnoreFile returns core.excludesFile, where many people ignore .env once for all their repositories.
func userIgnoreFile() string {
	home, _ := os.UserHomeDir()
	dir := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git")
	settings := config.New()
	for _, file := range []string{filepath.Join(dir, "config"), filepath.Join(home, ".gitconfig")} {
		text, _ := textfile.Read(file, maxSettingsBytes)
		_ = config.NewDecoder(bytes.NewReader(text)).Decode(settings) // what comes before a fault still counts
	}
	file := cmp.Or(settings.Section("core").Option("excludesFile"), filepath.Join(dir, "ignore"))
	if rest, ok := strings.CutPrefix(file, "~/"); ok {
		return filepath.Join(home, rest)
	}
	return file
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
	for _, name := range trackedFiles(repository) {
		for ; name != "." && !tracked[name]; name = path.Dir(name) {
			tracked[name] = true
		}
	}
	return tracked
}

// trackedFiles reads the index, and those of the submodules.
func trackedFiles(repository string) []string {
	file, err := os.Open(filepath.Join(gitDir(repository), "index"))
	if err != nil {
		return nil
	}
	defer file.Close()
	var staged index.Index
	_ = index.NewDecoder(bufio.NewReader(file)).Decode(&staged) // the entries come before any extension that it does not know
	var names []string
	for _, entry := range staged.Entries {
		if !filepath.IsLocal(entry.Name) || entry.Name == "." {
			continue
		}
		names = append(names, entry.Name)
		if entry.Mode == filemode.Submodule {
			for _, name := range trackedFiles(filepath.Join(repository, entry.Name)) {
				names = append(names, entry.Name+"/"+name)
			}
		}
	}
	return slices.Compact(names) // a conflict has several entries
}
