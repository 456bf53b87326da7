package dsh

import (
	"path"
	"regexp"
	"strings"

	"github.com/org/dsh-testkit/internal/shared/manifest"
)

// A row's module. The patch is not parsed, since it may hold tags and faults that are the host's to judge.
var rowModule = regexp.MustCompile(`(?m)^[^#\n]*?\bname["']?: *["']?([@\w./-]+)`)

// RequiredFiles lists the files of a plugin that the host loads: its patches, the modules that their rows name, and its client.
func RequiredFiles(m *manifest.Manifest, read func(file string) []byte) []string {
	files := Patches(m)
	for _, patch := range Patches(m) {
		for _, match := range rowModule.FindAllSubmatch(read(patch), -1) {
			subpath, isOwn := strings.CutPrefix(string(match[1]), m.Name)
			if !isOwn || subpath != "" && subpath[0] != '/' {
				continue
			}
			if file := m.Export("." + subpath); file != "" {
				files = append(files, file)
			} else if m.Exports == nil {
				files = append(files, path.Clean("."+subpath))
			}
		}
	}
	if client := m.Export("./client"); HasClient(m) && client != "" {
		files = append(files, client)
	}
	return files
}
