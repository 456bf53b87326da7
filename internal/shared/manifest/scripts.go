package manifest

import (
	"regexp"
	"slices"
)

// The scripts that a release runs besides those of PackScripts.
const (
	BuildScript   = "build"
	PublishScript = "prepublishOnly"
)

var scriptCall = regexp.MustCompile(`\b(?:npm|pnpm|yarn|bun|node|run-[sp]|npm-run-all)\s[^&|;]*`)

var scriptName = regexp.MustCompile(`\s([\w:.-]+)`)

// PackScripts lists the package's scripts that `npm pack` runs.
func (m *Manifest) PackScripts() []string {
	return slices.DeleteFunc([]string{"prepack", "prepare", "postpack"}, func(name string) bool { return m.Scripts[name] == "" })
}

// Reached returns those of the scripts that exist, and all others that they run by name.
func (m *Manifest) Reached(scripts ...string) []string {
	var reached []string
	for queue := slices.Clone(scripts); len(queue) > 0; queue = queue[1:] {
		name := queue[0]
		if m.Scripts[name] == "" || slices.Contains(reached, name) {
			continue
		}
		reached, queue = append(reached, name), append(queue, "pre"+name, "post"+name)
		for _, call := range scriptCall.FindAllString(m.Scripts[name], -1) {
			for _, match := range scriptName.FindAllStringSubmatch(call, -1) {
				queue = append(queue, match[1])
			}
		}
	}
	return reached
}

// Builds reports whether one of the scripts runs `build`, or the same command.
func (m *Manifest) Builds(scripts ...string) bool {
	return slices.ContainsFunc(m.Reached(scripts...), func(name string) bool { return m.Scripts[name] == m.Scripts[BuildScript] })
}
