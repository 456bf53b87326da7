package dsh

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/org/dsh-testkit/internal/shared/manifest"
)

// gitInstall matches the host's install command with a Git spec, whose groups are the repository's name and the ref.
var gitInstall = regexp.MustCompile(`\bplugin\b.*\badd +(?:-\S+ +)*["']?((?:github:|gitlab:|bitbucket:|(?:git\+)?https://(?:github|gitlab|gitee)\.com/|git\+https://[\w.-]+/)` +
	`[\w.-]+/([\w.-]+?)(?:\.git)?(?:#([\w./:&-]+))?)(?:["'` + "`" + `\s]|$)`)

// GitInstallIn finds where a README tells users to install the package from the head of its Git repository.
func GitInstallIn(readme []byte, m *manifest.Manifest) (spec string, line int) {
	repository := strings.ToLower(fmt.Sprint(m.Repository))
	for text := range strings.Lines(string(readme)) {
		line++
		match := gitInstall.FindStringSubmatch(text)
		if match == nil {
			continue
		}
		name := strings.ToLower(match[2])
		isOwn := name == strings.ToLower(path.Base(m.Name)) || regexp.MustCompile(`[/:]`+regexp.QuoteMeta(name)+`(\.git|[^\w.-]|$)`).MatchString(repository)
		// A tag or another branch may well have the built files that the head lacks.
		if ref, _, _ := strings.Cut(match[3], "path:"); isOwn && slices.Contains([]string{"", "main", "master"}, strings.TrimSuffix(ref, "&")) {
			return match[1], line
		}
	}
	return "", 0
}
