// Package manifest reads the parts of package.json that decide how a plugin is packed and tested.
package manifest

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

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
	Engines                             map[string]string
	Repository                          any
	Bin, Browser                        any
	// Pnpm holds the settings of pnpm 10 and before.
	Pnpm map[string]any
	// BundleDependencies is a list of names, or true for all dependencies.
	BundleDependencies any
	Private            bool
	text               []byte
}

// Error is a fault in a manifest, with its line where it has one.
type Error struct {
	Line  int
	Cause string
}

func (e *Error) Error() string { return fmt.Sprintf("%s:%d: %s", FileName, max(e.Line, 1), e.Cause) }

// Read parses the manifest at path.
func Read(path string) (*Manifest, error) {
	raw, err := textfile.ReadRaw(path, MaxBytes)
	if err != nil {
		return nil, err
	}
	return Parse(raw)
}

// Parse reads a manifest as it was saved.
func Parse(raw []byte) (*Manifest, error) {
	if textfile.IsUTF16(raw) {
		return nil, &Error{1, "it is saved as UTF-16, which npm and the host cannot read; save it as UTF-8 without a byte-order mark"}
	}
	text, err := textfile.Decode(raw)
	if err != nil {
		return nil, err
	}
	var fields map[string]jsontext.Value
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](json.Unmarshal(text, &fields, likeNode)); ok {
		line := 1 + bytes.Count(text[:min(int(syntax.ByteOffset), len(text))], []byte("\n"))
		return nil, &Error{line, fmt.Sprintf("not valid JSON: %v", syntax.Err)}
	}
	m := &Manifest{text: text}
	for name, field := range map[string]any{
		"name": &m.Name, "version": &m.Version, "main": &m.Main, "packageManager": &m.PackageManager, "private": &m.Private,
		"files": &m.Files, "scripts": &m.Scripts, "engines": &m.Engines, "publishConfig": &m.PublishConfig, "pnpm": &m.Pnpm,
		"dependencies": &m.Dependencies, "devDependencies": &m.DevDependencies,
		"peerDependencies": &m.PeerDependencies, "optionalDependencies": &m.OptionalDependencies,
		"exports": &m.Exports, "workspaces": &m.Workspaces, "devEngines": &m.DevEngines, "bin": &m.Bin, "browser": &m.Browser,
		"bundleDependencies": &m.BundleDependencies,
	} {
		readField(fields[name], field)
	}
	if m.BundleDependencies == nil {
		_ = json.Unmarshal(fields["bundledDependencies"], &m.BundleDependencies, likeNode)
	}
	return m, nil
}

var (
	likeNode = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	// A comment such as "//": ["..."] among the scripts must not hide those after it.
	skipNonText = json.WithUnmarshalers(json.UnmarshalFromFunc(func(decoder *jsontext.Decoder, _ *string) error {
		if decoder.PeekKind() == '"' {
			return errors.ErrUnsupported
		}
		return decoder.SkipValue()
	}))
)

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
	decoder := jsontext.NewDecoder(bytes.NewReader(m.text), likeNode)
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

// Field reads a top-level field that belongs to some other program, as leniently as the rest.
func (m *Manifest) Field(name string, into any) {
	var fields map[string]jsontext.Value
	_ = json.Unmarshal(m.text, &fields, likeNode) // Parse has checked it
	readField(fields[name], into)
}

func readField(value jsontext.Value, into any) {
	_ = json.Unmarshal(value, into, likeNode, json.MatchCaseInsensitiveNames(true), skipNonText)
}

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

// Targets returns the files that `exports` and `bin` point at, under any condition, without patterns.
func (m *Manifest) Targets() []string {
	files := slices.DeleteFunc(stringsIn([]any{m.Exports, m.Bin}), func(file string) bool { return strings.Contains(file, "*") })
	for i, file := range files {
		files[i] = path.Clean(file)
	}
	slices.Sort(files)
	return slices.Compact(files)
}

// DevEngine returns the first entry of a kind in devEngines, such as "runtime".
func (m *Manifest) DevEngine(kind string) (name, version string) {
	engines, _ := m.DevEngines.(map[string]any)
	first := engines[kind]
	if list, ok := first.([]any); ok && len(list) > 0 {
		first = list[0]
	}
	engine, _ := first.(map[string]any)
	name, _ = engine["name"].(string)
	version, _ = engine["version"].(string)
	return name, version
}

// Bundled returns the dependencies that travel inside the tarball.
func (m *Manifest) Bundled() []string {
	if m.BundleDependencies == true {
		return slices.Sorted(maps.Keys(m.Dependencies))
	}
	return slices.DeleteFunc(stringsOf(m.BundleDependencies), func(name string) bool { return m.Dependencies[name] == "" })
}

// RuntimeDependencies returns the ranges of all that an install of the package fetches.
func (m *Manifest) RuntimeDependencies() map[string]string {
	all := map[string]string{}
	maps.Copy(all, m.Dependencies)
	maps.Copy(all, m.OptionalDependencies)
	return all
}

// AllDependencies returns the ranges of all four sections.
func (m *Manifest) AllDependencies() map[string]string {
	all := map[string]string{}
	for _, section := range []map[string]string{m.PeerDependencies, m.DevDependencies, m.RuntimeDependencies()} {
		maps.Copy(all, section)
	}
	return all
}

// stringsIn collects the strings at any depth of a JSON value.
func stringsIn(value any) []string {
	switch value := value.(type) {
	case map[string]any:
		return stringsIn(slices.Collect(maps.Values(value)))
	case []any:
		var all []string
		for _, item := range value {
			all = append(all, stringsIn(item)...)
		}
		return all
	}
	return stringsOf(value)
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
