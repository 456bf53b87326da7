// Package scaffold writes the files of `dsh-test init`.
package scaffold

import (
	"bytes"
	"cmp"
	"embed"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"text/template"

	"github.com/org/dsh-testkit/internal/caller/source"
	"github.com/org/dsh-testkit/internal/shared/manifest"
	"github.com/org/dsh-testkit/internal/shared/scenario"
	"github.com/org/dsh-testkit/internal/shared/textfile"
)

//go:embed templates
var templates embed.FS

var (
	unsafeInFileName = regexp.MustCompile(`[^\pL\pN_]+`)
	// What YAML reads as the same text without quotes, in a list too.
	plainScalar = regexp.MustCompile(`^([A-Za-z][\w./-]*|\d+\.\d+\.\d+[\w.-]*)$`)
	yamlKeyword = regexp.MustCompile(`(?i)^(true|false|null|yes|no|on|off|y|n)$`)
)

// Project is a plugin and the repository around it.
type Project struct {
	// Dir is the plugin's directory from the root, and Branch the repository's default branch.
	Dir, Branch string

	root, dir string
	manifest  *manifest.Manifest
	force     bool
}

// Written is one file and what was done with it.
type Written struct{ Path, Action string }

// Open finds where the files go. It refuses a conflict that it can already see, so that no run is wasted.
func Open(plugin *source.Source, repoRoot string, force bool) (*Project, error) {
	p := &Project{dir: plugin.Path, manifest: plugin.Manifest, force: force}
	var err error
	if p.root, err = source.Real(cmp.Or(repoRoot, source.RepositoryRoot(p.dir), p.dir)); err != nil {
		return nil, fmt.Errorf("--repo-root: %w", err)
	}
	switch p.Dir = source.Relative(p.root, p.dir); {
	case !filepath.IsLocal(p.Dir):
		return nil, fmt.Errorf("--repo-root %s does not hold the plugin, %s", p.root, p.dir)
	case strings.Contains(p.Dir, "${{"):
		return nil, fmt.Errorf("a workflow would read the path %q as an expression; rename the directory", p.Dir)
	}
	p.Branch = defaultBranch(p.root)
	_, err = p.plan(Facts{}, false)
	return p, err
}

func defaultBranch(root string) string {
	git := func(args ...string) string {
		out, _ := exec.Command("git", append([]string{"-C", root}, args...)...).Output() // no git, or no repository, gives ""
		name, _, _ := strings.Cut(string(out), "\n")
		return strings.TrimPrefix(name, "origin/")
	}
	return cmp.Or(
		git("symbolic-ref", "--short", "refs/remotes/origin/HEAD"),
		git("branch", "--list", "--format=%(refname:short)", "main", "master"),
		git("symbolic-ref", "--short", "HEAD"), "main")
}

type target struct {
	name, action string
	content      []byte
}

// plan renders the files and decides what to do with each.
func (p *Project) plan(facts Facts, withScenario bool) ([]target, error) {
	workflow := ".github/workflows/dsh-testkit"
	if p.Dir != "." { // each plugin of a monorepo has its own
		workflow += "-" + strings.Trim(unsafeInFileName.ReplaceAllString(p.Dir, "-"), "-")
	}
	files := [][2]string{
		{path.Join(p.Dir, scenario.FileName), "scenario.yaml.tmpl"},
		{workflow + ".yml", "workflow.yml.tmpl"},
		{workflow + ".nightly.yml", "nightly.yml.tmpl"},
		{".agents/skills/dsh-testkit/SKILL.md", "SKILL.md"},
	}
	if !withScenario {
		files = files[1:]
	}
	parsed, err := template.New("").Delims("<<", ">>").Funcs(template.FuncMap{"yaml": asYAML}).ParseFS(templates, "templates/*")
	if err != nil {
		return nil, err
	}
	var targets []target
	var conflicts []error
	for _, file := range files {
		var content bytes.Buffer
		if err := parsed.ExecuteTemplate(&content, file[1], struct {
			*Project
			Facts
		}{p, facts}); err != nil {
			return nil, err
		}
		action, err := p.actionFor(file[0], content.Bytes())
		targets, conflicts = append(targets, target{file[0], action, content.Bytes()}), append(conflicts, err)
	}
	return targets, errors.Join(conflicts...)
}

func (p *Project) actionFor(name string, content []byte) (string, error) {
	full := filepath.Join(p.root, name)
	for step := full; step != p.root; step = filepath.Dir(step) {
		if info, err := os.Lstat(step); err == nil && (info.Mode()&fs.ModeSymlink != 0 || info.IsDir() == (step == full)) {
			return "", fmt.Errorf("%s is a link or is in the way of %s, so nothing was written", source.Display(step), name)
		}
	}
	existing, err := textfile.Read(full, scenario.MaxBytes)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "created", nil
	case err == nil && bytes.Equal(bytes.ReplaceAll(existing, []byte("\r\n"), []byte("\n")), content):
		return "unchanged", nil
	case p.force:
		return "replaced", nil
	}
	return "", fmt.Errorf("%s exists and differs, so nothing was written; --force replaces it", source.Display(full))
}

// Write writes all the files or, when one conflicts, none.
func (p *Project) Write(facts Facts) ([]Written, error) {
	targets, err := p.plan(facts, true)
	if err != nil {
		return nil, err
	}
	var written []Written
	for _, t := range targets {
		full := filepath.Join(p.root, t.name)
		if t.action != "unchanged" {
			if err := errors.Join(os.MkdirAll(filepath.Dir(full), 0o755), os.WriteFile(full, t.content, 0o644)); err != nil {
				return written, err
			}
		}
		written = append(written, Written{full, t.action})
	}
	return written, nil
}

// asYAML writes a value on one line. JSON is YAML, and keeps a plugin's text from becoming anything else.
func asYAML(value any) (string, error) {
	if text, ok := value.(string); ok && plainScalar.MatchString(text) && !yamlKeyword.MatchString(text) {
		return text, nil
	}
	// To YAML the two separators that JavaScript escapes are line breaks too.
	text, err := json.Marshal(value, json.Deterministic(true), jsontext.EscapeForJS(true), jsontext.AllowInvalidUTF8(true))
	return string(text), err
}
