package source

import (
	"cmp"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/org/dsh-testkit/internal/shared/archive"
	"github.com/org/dsh-testkit/internal/shared/manifest"
	"github.com/org/dsh-testkit/internal/shared/wire"
)

// What a snapshot takes from outside the package's workspace. A larger repository is cut, never refused.
const (
	maxOuterFiles = 20_000
	maxOuterBytes = 128 << 20
)

var (
	neverBuilds = regexp.MustCompile(`^(test|lint|format|typecheck|start|dev|watch)\b`)
	callsGit    = regexp.MustCompile(`(^|[\s(;&|"'` + "`" + `])(git\s|husky\b|lefthook\b)`)
)

// mayRunScripts reports whether packing could run a script of the package's, or of a workspace sibling's.
func mayRunScripts(m *manifest.Manifest) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(m.Scripts)), func(name string) bool { return !neverBuilds.MatchString(name) }) ||
		slices.ContainsFunc(slices.Collect(maps.Values(m.Dependencies)), func(wanted string) bool { return strings.HasPrefix(wanted, "workspace:") })
}

// CallsGit predicts that packing will run Git, which spares the attempt that would find that out.
func (s *Source) CallsGit() bool {
	m := s.Manifest
	if m == nil || s.Path == "" || RepositoryRoot(s.Path) == "" {
		return false
	}
	scripts := m.Reached(append(m.PackScripts(), manifest.PublishScript)...)
	return slices.ContainsFunc(scripts, func(name string) bool { return callsGit.MatchString(m.Scripts[name]) })
}

// addTracked lists the repository's tracked files outside the workspace, those nearest to the top first.
func (s *snapshot) addTracked() {
	names := trackedFiles(s.top)
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(strings.Count(a, "/"), strings.Count(b, "/")) })
	files, size, isPlain := 0, int64(0), map[string]bool{}
	for _, name := range names {
		file := filepath.Join(s.top, filepath.FromSlash(name))
		if inside(s.root, file) || inside(s.skip, file) || slices.ContainsFunc(strings.Split(name, "/"), isNeverSent) {
			continue
		}
		if files++; files > maxOuterFiles {
			s.partial = true
			return
		}
		dir := filepath.Dir(file)
		if _, known := isPlain[dir]; !known { // a folder may have become a link since the index was written
			real, _ := filepath.EvalSymlinks(dir)
			isPlain[dir] = real == dir
		}
		switch info, err := os.Lstat(file); {
		case err != nil || !isPlain[dir] || info.IsDir() || info.Mode()&fs.ModeSymlink != 0 && !s.staysInside(file):
		case size+info.Size() > maxOuterBytes:
			s.partial = true
		default:
			size += info.Size()
			s.names = append(s.names, name)
		}
	}
}

// shallowClone makes the files of a Git directory with one commit, its trees and its tags, or nil where Git cannot read them.
// It copies no file of the checkout's own directory, and no blob: a committed .npmrc is sent only scrubbed.
func shallowClone(repository, revision string) map[string][]byte {
	ask := func(args ...string) string {
		out, _ := gitIn(repository, args...).Output()
		return strings.TrimSpace(string(out))
	}
	if !exists(filepath.Join(repository, ".git")) {
		return nil
	}
	commit := ask("rev-parse", "--verify", "--quiet", revision+"^{commit}")
	if commit == "" {
		return nil
	}
	files := map[string][]byte{"HEAD": []byte(commit + "\n"), "shallow": []byte(commit + "\n"), "refs/heads/.keep": nil}
	if len(commit) == 64 {
		files["config"] = []byte("[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = sha256\n")
	}
	if branch := ask("symbolic-ref", "--quiet", revision); strings.HasPrefix(branch, "refs/heads/") {
		files["HEAD"], files[branch] = []byte("ref: "+branch+"\n"), []byte(commit+"\n")
	}
	tips := []string{commit}
	for line := range strings.Lines(ask("for-each-ref", "--points-at", commit, "--format=%(objectname) %(refname)", "refs/tags")) {
		id, tag, _ := strings.Cut(strings.TrimSpace(line), " ")
		files[tag], tips = []byte(id+"\n"), append(tips, id)
	}
	objects := ask(append([]string{"rev-list", "--objects", "--no-object-names", "--filter=blob:none", "--max-count=1"}, tips...)...)
	packer := gitIn(repository, "pack-objects", "--quiet", "--stdout", "--window=0", "--no-reuse-delta")
	packer.Stdin = strings.NewReader(objects + "\n")
	pack, err := packer.Output()
	if err != nil {
		return nil
	}
	files[wire.GitPack] = pack
	return files
}

func gitIn(repository string, args ...string) *exec.Cmd {
	return exec.Command("git", append([]string{"-C", repository}, args...)...)
}

func addGitDir(out *archive.Writer, files map[string][]byte) error {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if err := out.AddBytes(".git/"+name, files[name]); err != nil {
			return err
		}
	}
	return nil
}
