// Package manifest reads the parts of package.json that decide how a plugin is packed and tested.
package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"encoding/json/jsontext"

	"github.com/Masterminds/semver/v3"

	"github.com/org/dsh-testkit/internal/shared/textfile"
)

// FileName is the manifest's name in a package.
const FileName = "package.json"

// MaxBytes bounds a manifest.
const MaxBytes = 4 << 20

// NamePattern matches a package name, including the capitals of old ones.
const NamePattern = `(?:@\w[\w.-]*/\w|[A-Za-z0-9])[\w.-]*`

var validName = regexp.MustCompile(`^` + NamePattern + `$`)

// Manifest is a package.json. A field of an unexpected type is left empty, as npm is lenient too.
type Manifest struct {
	Name, Version, Main, PackageManager string
	Files                               []string
	Scripts                             map[string]string
	Dependencies, DevDependencies       map[string]string
	PeerDependencies                    map[string]string
	OptionalDependencies                map[string]string
	PublishConfig                       map[string]any
	Exports, Workspaces, DevEngines     any
	Engines                             struct{ Node any }
	Bin, Browser                        any
	DSH                                 struct {
		Bundle struct{ Patch any }
		Client any
	}
	text []byte
}

// Error is a fault in a manifest, with its line where it has one.
type Error struct {
	Line  int
	Cause string
}

func (e *Error) Error() string { return fmt.Sprintf("%s:%d: %s", FileName, max(e.Line, 1), e.Cause) }

// Read parses the manifest at path.
func Read(path string) (*Manifest, error) {
	text, err := textfile.Read(path, MaxBytes)
	if err != nil {
		return nil, err
	}
	return Parse(text)
}

// Parse reads decoded text.
func Parse(text []byte) (*Manifest, error) {
	m := &Manifest{text: text}
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, m)); ok {
		line := 1 + bytes.Count(text[:max(syntax.Offset-1, 0)], []byte("\n"))
		return nil, &Error{line, "not valid JSON: " + syntax.Error()}
	}
	return m, nil
}

// CheckPackable reports what npm would refuse to pack.
func (m *Manifest) CheckPackable() error {
	for _, field := range [][2]string{{"name", m.Name}, {"version", m.Version}} {
		if field[1] == "" {
			return &Error{m.LineOf(field[0]), fmt.Sprintf("it needs a %q, as text in quotes", field[0])}
		}
	}
	if !validName.MatchString(m.Name) {
		return &Error{m.LineOf("name"), fmt.Sprintf("the name %.80q is not a valid package name", m.Name)}
	}
	if _, err := semver.NewVersion(m.Version); err != nil {
		return &Error{m.LineOf("version"), fmt.Sprintf("the version %.80q is not a valid version, such as 1.0.0", m.Version)}
	}
	return nil
}

// LineOf returns the line of the last key, or 0. The first is a top-level key, and each other lies somewhere inside the one before it.
func (m *Manifest) LineOf(keys ...string) int {
	decoder := jsontext.NewDecoder(bytes.NewReader(m.text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for within := 0; len(keys) > 0; {
		token, err := decoder.ReadToken()
		depth := decoder.StackDepth()
		kind, position := decoder.StackIndex(depth)
		if err != nil || depth <= within {
			return 0
		}
		if isKey := kind == '{' && position%2 == 1; isKey && token.String() == keys[0] && (within > 0 || depth == 1) {
			keys, within = keys[1:], depth
		}
	}
	return 1 + bytes.Count(m.text[:decoder.InputOffset()], []byte("\n"))
}

// Patches returns the bundle's patch files. Newer hosts take a list.
func (m *Manifest) Patches() []string {
	patches := stringsOf(m.DSH.Bundle.Patch)
	for i, patch := range patches {
		patches[i] = path.Clean(patch)
	}
	return patches
}

// HasClient reports whether the package declares a browser half.
func (m *Manifest) HasClient() bool { return m.DSH.Client != nil }

// Export returns the file behind a subpath such as "." or "./client", or "".
func (m *Manifest) Export(subpath string) string {
	target := m.Exports
	if table, ok := target.(map[string]any); ok && (subpath != "." || table["."] != nil) {
		target = table[subpath]
	} else if subpath != "." {
		return ""
	}
	for conditions, ok := target.(map[string]any); ok; conditions, ok = target.(map[string]any) {
		target = nil
		for _, condition := range []string{"default", "node", "import"} {
			if conditions[condition] != nil {
				target = conditions[condition]
			}
		}
	}
	switch file, ok := target.(string); {
	case ok:
		return path.Clean(file)
	case subpath != ".":
		return ""
	case m.Main != "":
		return path.Clean(m.Main)
	}
	return "index.js"
}

// AlwaysPacked returns the files that npm packs because a field names them, whatever `files` and ignore files say.
func (m *Manifest) AlwaysPacked() []string {
	bins := m.Bin
	if table, ok := bins.(map[string]any); ok {
		bins = slices.Collect(maps.Values(table))
	}
	return slices.Concat([]string{m.Main}, stringsOf(bins), stringsOf(m.Browser))
}

// WorkspaceGlobs returns the patterns of an npm or Yarn workspace root.
func (m *Manifest) WorkspaceGlobs() []string {
	if table, ok := m.Workspaces.(map[string]any); ok {
		return stringsOf(table["packages"])
	}
	return stringsOf(m.Workspaces)
}

// PeersExcluding returns the peers with the prefix whose range excludes the version. Prereleases match ranges.
func (m *Manifest) PeersExcluding(prefix string, version *semver.Version) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(m.PeerDependencies)), func(name string) bool {
		allowed, err := semver.NewConstraint(m.PeerDependencies[name])
		if err != nil || !strings.HasPrefix(name, prefix) {
			return true
		}
		allowed.IncludePrerelease = true
		return allowed.Check(version)
	})
}

func stringsOf(value any) []string {
	items, isList := value.([]any)
	if !isList {
		items = []any{value}
	}
	var list []string
	for _, item := range items {
		if text, ok := item.(string); ok {
			list = append(list, text)
		}
	}
	return list
}
