package github

// actionlint does not look inside a composite action, so its rules are kept here.

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"
)

const root = "../../.."

type yamlStep struct {
	Name, Uses, Run string
	Env             map[string]string
	With            map[string]any
}

type yamlFile struct {
	Inputs, Outputs map[string]struct{ Description, Default string }
	Runs            struct{ Steps []yamlStep }
	Jobs            map[string]struct{ Steps []yamlStep }
}

func readText(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(root, path))
	must(t, err)
	return string(data)
}

func readYAML(t *testing.T, path string) (file yamlFile) {
	t.Helper()
	must(t, yaml.Unmarshal([]byte(readText(t, path)), &file))
	return file
}

func TestWorkflowsAndAction_KeepTheRules(t *testing.T) {
	paths := []string{"action.yml"}
	for _, dir := range []string{".github/workflows", "examples/workflows"} {
		entries, err := os.ReadDir(filepath.Join(root, dir))
		must(t, err)
		for _, entry := range entries {
			paths = append(paths, dir+"/"+entry.Name())
		}
	}
	known, pinned := readYAML(t, "action.yml").Inputs, regexp.MustCompile(`@[0-9a-f]{40}$`)
	for _, path := range paths {
		file := readYAML(t, path)
		steps := file.Runs.Steps
		for _, job := range file.Jobs {
			steps = append(steps, job.Steps...)
		}
		if len(steps) == 0 {
			t.Errorf("%s: found no steps", path)
		}
		for _, step := range steps {
			ours := step.Uses == "./" || step.Uses == "org/dsh-testkit@v1"
			switch {
			case strings.Contains(step.Run, "${{"):
				t.Errorf("%s: an expression becomes script text in %q", path, step.Run)
			case step.Uses != "" && !ours && !pinned.MatchString(step.Uses):
				t.Errorf("%s: %s is not pinned by commit", path, step.Uses)
			case strings.HasPrefix(step.Uses, "actions/checkout@") && step.With["persist-credentials"] != false:
				t.Errorf("%s: checkout keeps the token", path)
			}
			for input := range step.With {
				if _, ok := known[input]; ours && !ok {
					t.Errorf("%s: the action has no input %s", path, input)
				}
			}
		}
	}
}

func TestAction_MapsEachInputOnceAndTheTokenOnlyToPublish(t *testing.T) {
	action := readYAML(t, "action.yml")
	for name := range action.Inputs {
		var receivers []string
		for _, step := range action.Runs.Steps {
			if step.Env["INPUT_"+strings.ToUpper(strings.ReplaceAll(name, "-", "_"))] == "${{ inputs."+name+" }}" {
				receivers = append(receivers, step.Run)
			}
		}
		want := `exec "$DSH_TEST" github plan`
		if name == "token" {
			want = `exec "$DSH_TEST" github publish`
		}
		wantEqual(t, name, receivers, []string{want})
	}
	wantEqual(t, "uses of a token", len(regexp.MustCompile(`(inputs|github)\.token|secrets\.`).FindAllString(readText(t, "action.yml"), -1)), 2)
}

func TestDocs_TablesMatchTheAction(t *testing.T) {
	action := readYAML(t, "action.yml")
	var want []string
	for name, input := range action.Inputs {
		byDefault := ""
		if input.Default != "" {
			byDefault = "`" + input.Default + "` "
		}
		want = append(want, fmt.Sprintf("| `%s` | %s| %s |", name, byDefault, input.Description))
	}
	for name, output := range action.Outputs {
		want = append(want, fmt.Sprintf("| `%s` | %s |", name, output.Description))
	}
	got := regexp.MustCompile("(?m)^\\| `.*$").FindAllString(readText(t, "docs/action.md"), -1)
	slices.Sort(got)
	slices.Sort(want)
	wantEqual(t, "rows of docs/action.md", strings.Join(got, "\n"), strings.Join(want, "\n"))
}

// A file that reached the binary without changing the hash would let the action run a stale release.
func TestBuildInputs_CoverAllThatTheBinaryIsMadeOf(t *testing.T) {
	lines := func(program string, args ...string) []string {
		command := exec.CommandContext(t.Context(), program, args...)
		command.Dir, command.Stderr = root, t.Output()
		out, err := command.Output()
		must(t, err)
		return strings.Fields(string(out))
	}
	hashed := lines("bash", "-c", "source scripts/action/digests.sh && build_inputs")
	const files = `{{if and .Module .Module.Main}}{{$p := .ImportPath}}` +
		`{{range .GoFiles}}{{$p}}/{{.}} {{end}}{{range .EmbedFiles}}{{$p}}/{{.}} {{end}}{{end}}`
	// Listing each system also finds a module that only one of them needs and go.mod lacks.
	var compiled []string
	for _, system := range []string{"linux", "darwin", "windows"} {
		compiled = append(compiled, lines("env", "GOOS="+system, "go", "list", "-deps", "-f", files, "./cmd/dsh-test")...)
	}
	if len(compiled) == 0 {
		t.Fatal("go list named no files")
	}
	for _, file := range compiled {
		if !slices.Contains(hashed, strings.TrimPrefix(file, "github.com/org/dsh-testkit/")) {
			t.Errorf("%s is in the binary and not in the hash", file)
		}
	}
}
