package pack

import (
	"cmp"
	"encoding/json/v2"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/org/dsh-testkit/internal/shared/manifest"
)

const (
	namePart    = `(` + manifest.NamePattern + `)`
	versionPart = `(\d+\.\d+\.\d+(?:-[\w.-]*\w)?)`
)

// Each matches a name and a version that has an integrity hash.
var pinPatterns = map[string]*regexp.Regexp{
	"pnpm-lock.yaml": regexp.MustCompile(`(?m)^  ['"]?/?` + namePart + `[@/]` + versionPart + `.*:\n\s+resolution:\s*\{?\s*integrity`),
	"yarn.lock":      regexp.MustCompile(`(?m)^"?` + namePart + `@.*:\n  version:? "?` + versionPart + `"?\n(?:  .*\n)*?  (?:integrity|checksum)`),
	"bun.lock":       regexp.MustCompile(`\["` + namePart + `@` + versionPart + `", .*"sha\d+-`),
}

// locked returns the versions that the project's lockfiles pin with an integrity hash, by name. Those existed once.
func (p *project) locked() map[string][]string {
	pinned := map[string][]string{}
	add := func(name, version string) {
		if !slices.Contains(pinned[name], version) {
			pinned[name] = slices.Sorted(slices.Values(append(pinned[name], version)))
		}
	}
	for _, lock := range lockfiles {
		if pattern := pinPatterns[lock.file]; pattern != nil {
			for _, match := range pattern.FindAllStringSubmatch(p.read(lock.file), -1) {
				add(match[1], match[2])
			}
		} else if lock.manager == npm {
			var top npmLock
			_ = json.Unmarshal([]byte(p.read(lock.file)), &top) // a broken one pins what came before the fault
			top.each(add)
		}
	}
	return pinned
}

// npmLock is package-lock.json, or an entry of it. Version 1 nests Dependencies; later ones list Packages by path.
type npmLock struct {
	Name         string             `json:"name"`
	Version      string             `json:"version"`
	Integrity    string             `json:"integrity"`
	Packages     map[string]npmLock `json:"packages"`
	Dependencies map[string]any     `json:"dependencies"`
}

func (l npmLock) each(add func(name, version string)) {
	for path, entry := range l.Packages {
		if _, name, ok := strings.CutLast(path, "node_modules/"); ok && entry.Integrity != "" {
			add(cmp.Or(entry.Name, name), entry.Version)
		}
	}
	for name, value := range l.Dependencies {
		entry, _ := value.(map[string]any)
		if version, ok := entry["version"].(string); ok && entry["integrity"] != nil {
			add(name, version)
			nested, _ := entry["dependencies"].(map[string]any)
			npmLock{Dependencies: nested}.each(add)
		}
	}
}

// lockedRuntime narrows locked to what the plugin and its siblings name as dependencies or peers.
func (p *project) lockedRuntime(plugin *member) map[string][]string {
	wanted := map[string]string{}
	for _, member := range append(p.siblingsOf(plugin, (*member).fetched), plugin) {
		maps.Copy(wanted, member.PeerDependencies)
		maps.Copy(wanted, member.fetched())
	}
	if len(wanted) == 0 {
		return nil
	}
	pinned := p.locked()
	maps.DeleteFunc(pinned, func(name string, _ []string) bool { _, isWanted := wanted[name]; return !isWanted })
	return pinned
}
