package scenario

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func findAmong(t *testing.T, files map[string]string) (string, error) {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return Find(dir)
}

func TestFind_RefusesANameThatIsNearlyRight(t *testing.T) {
	for _, name := range []string{
		"dsh-testkit.yml", "dsh-testkit.json", ".dsh-testkit.yaml", ".dsh-testkit.yml", "dsh_testkit.yaml", "DSH-Testkit.yaml", "dsh-testkit.YAML",
		"dshtestkit.yaml", "dsh-test-kit.yaml", "dsh-testkit.yaml.txt", "dsh-testkit.config.json", ".dsh-testkitrc", "dsh-testkit.toml", "dsh-test.yaml",
	} {
		if _, err := findAmong(t, map[string]string{name: header}); !strings.Contains(fmt.Sprint(err), name+" would be ignored") {
			t.Errorf("%s gives %v", name, err)
		}
	}
}

func TestFind_PassesOverWhatIsNoScenario(t *testing.T) {
	for name, text := range map[string]string{
		"dsh-testkit.json": `{"schemaVersion": 1, "verdict": "passed"}`, "dsh_testkit.json": "", "dsh-test.yml": "- insert: []", "dsh-testkit.full.yaml": header,
	} {
		if path, err := findAmong(t, map[string]string{name: text}); path != "" || err != nil {
			t.Errorf("%s gives %q, %v", name, path, err)
		}
	}
	if path, err := findAmong(t, map[string]string{FileName: header, "dsh-testkit.json": header}); filepath.Base(path) != FileName || err != nil {
		t.Errorf("beside another, the right name gives %q, %v", path, err)
	}
}
