package scenario

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/textfile"
)

// misnamed matches what an author may take for FileName. Without "kit" the name alone does not show that it is ours.
var misnamed = regexp.MustCompile(`(?i)^\.?dsh[-_. ]?test([-_. ]?kit)?(?:rc|(?:rc|[-_.]config)?\.(?:ya?ml|json[c5]?|toml)(?:\.txt|\.ya?ml)?)$`)

// Find returns the path of a directory's scenario, or "" when it has none.
// One under a name that is nearly right is an error, since to pass it over would drop its checks.
func Find(dir string) (string, error) {
	entries, err := os.ReadDir(dir) // a look-up by name would ignore letter case on some systems only
	if err != nil {
		return "", fmt.Errorf("cannot look for a scenario: %w", err)
	}
	if slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return entry.Name() == FileName }) {
		return filepath.Join(dir, FileName), nil
	}
	for _, entry := range entries {
		if path := filepath.Join(dir, entry.Name()); isMisnamed(path) {
			return "", fmt.Errorf("%s would be ignored: rename it to %s, which may hold YAML or JSON, or name it with --config", path, FileName)
		}
	}
	return "", nil
}

func isMisnamed(path string) bool {
	name := misnamed.FindStringSubmatch(filepath.Base(path))
	if name == nil {
		return false
	}
	text, err := textfile.Read(path, MaxBytes)
	_, notReport := report.Decode(bytes.NewReader(text))
	// `dsh-test --json > dsh-testkit.json` makes a file that is empty at first, and then a report.
	return err == nil && len(text) > 0 && notReport != nil && (name[1] != "" || bytes.Contains(text, []byte("schemaVersion")))
}
