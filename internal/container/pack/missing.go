package pack

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	// pnpm 12 wraps its messages at 80 columns, at a space or after a hyphen or slash.
	wrappedWord = regexp.MustCompile(`(\w[-/])\n {4,}([^\s-])`)
	wrappedLine = regexp.MustCompile(`\n {4,}`)
	address     = regexp.MustCompile(`https?://[^\s"']+`)
	saysAbsent  = regexp.MustCompile(`[\s_(]404\b|: Not found`)
	metadataURL = regexp.MustCompile(`^https?://[^/]+/` + namePart + `(?:/` + versionPart + `)?$`)

	// Each matches a name, and a version or range.
	absentVersions = []*regexp.Regexp{
		regexp.MustCompile(`No matching version found for ` + namePart + `@(.+?)(?: while| published| inside|\.?(?:\n|$))`),
		regexp.MustCompile(namePart + `@` + versionPart + ` could not be checked against`),
		regexp.MustCompile(`Couldn't find any versions for "` + namePart + `" that matches "(.+?)"`),
		regexp.MustCompile(namePart + `@npm:(\S+): (?:No candidates found|Package not found|The remote server failed)`),
	}
	absentForBun = regexp.MustCompile(`No version matching "(.+?)" found for specifier "` + namePart + `"`)
)

// MissingSpecs lists what the output of npm, pnpm, Yarn, Bun or Corepack says that the registry lacks.
// Each is name@version, name@range, or a name alone where the whole package is missing.
func MissingSpecs(output string) []string {
	output = strings.NewReplacer("\r", "", "%2f", "/", "%2F", "/", "%40", "@").Replace(output)
	output = wrappedLine.ReplaceAllString(wrappedWord.ReplaceAllString(output, "$1$2"), " ")
	var specs []string
	for _, pattern := range absentVersions {
		for _, match := range pattern.FindAllStringSubmatch(output, -1) {
			specs = append(specs, match[1]+"@"+match[2])
		}
	}
	for _, match := range absentForBun.FindAllStringSubmatch(output, -1) {
		specs = append(specs, match[2]+"@"+match[1])
	}
	for line := range strings.Lines(output) {
		if !saysAbsent.MatchString(line) {
			continue
		}
		for _, url := range address.FindAllString(line, -1) {
			if match := tarballAddress.FindStringSubmatch(url); match != nil {
				specs = append(specs, match[1]+"@"+strings.TrimPrefix(strings.TrimSuffix(match[2], ".tgz"), path.Base(match[1])+"-"))
			} else if match := metadataURL.FindStringSubmatch(strings.TrimRight(url, ":;,.)")); match != nil {
				specs = append(specs, strings.TrimSuffix(match[1]+"@"+match[2], "@"))
			}
		}
	}
	slices.Sort(specs)
	return slices.Compact(specs)
}

// SplitSpec takes a result of MissingSpecs apart.
func SplitSpec(spec string) (name, wanted string) {
	name, wanted, _ = strings.Cut(spec[1:], "@")
	return spec[:1] + name, wanted
}
