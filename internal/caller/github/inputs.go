package github

import (
	"encoding/json/v2"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/org/dsh-testkit/internal/caller/render"
)

const (
	maxNameBytes = 200
	// badInArtifactName is what upload-artifact refuses.
	badInArtifactName = `":<>|*?/\`
	// globCharacters would make upload-artifact read the output path as a pattern.
	globCharacters = "*?["
)

// inputs are the action's inputs, checked.
type inputs struct {
	Plugin, Config, Output, Build string
	Hosts, Nodes, Args            []string
	ArtifactName, CheckName       string
	FromRunID, TimeoutMinutes     int64

	PublishCheck, AllowUserNamespaces, Upload, Cache, Compat bool
}

// input reads one by its name in action.yml, which maps it to a variable with no hyphen.
func (j *job) input(name string) string {
	return j.actions.GetInput(strings.ReplaceAll(name, "-", "_"))
}

func (j *job) listInput(name string) []string {
	return strings.Fields(strings.ReplaceAll(j.input(name), ",", " "))
}

// enabled takes only "true" as yes, in any letter case, as an expression's == does.
func (j *job) enabled(name string, byDefault bool) bool {
	switch value := strings.ToLower(j.input(name)); value {
	case "":
		return byDefault
	case "true":
		return true
	case "false":
	default:
		j.warn(fmt.Sprintf("The input %s is %.40q, which counts as 'false'. Use 'true' or 'false'.", name, value))
	}
	return false
}

func (j *job) readInputs() (inputs, error) {
	in := inputs{
		Plugin:              j.input("plugin"),
		Config:              j.input("config"),
		Output:              j.input("output"),
		Hosts:               j.listInput("dsh-version"),
		Nodes:               j.listInput("node-version"),
		Build:               j.input("build"),
		ArtifactName:        j.input("artifact-name"),
		CheckName:           j.input("check-name"),
		PublishCheck:        j.enabled("publish-junit-check", false),
		AllowUserNamespaces: j.enabled("allow-user-namespaces", false),
		Upload:              j.enabled("upload-artifact", true),
		Compat:              j.enabled("compat", false),
		Cache:               j.enabled("cache", true),
	}
	var runIDErr, timeoutErr error
	in.TimeoutMinutes, timeoutErr = wholeNumber("timeout-minutes", j.input("timeout-minutes"))
	in.FromRunID, runIDErr = wholeNumber("from-run-id", j.input("from-run-id"))
	_, retentionErr := wholeNumber("artifact-retention-days", j.input("artifact-retention-days"))
	argsErr := in.readArgs(j.input("args"), j.input("args-json"))
	return in, errors.Join(runIDErr, timeoutErr, retentionErr, argsErr, in.resolveOutput(), in.checkNames(), in.checkMode())
}

func wholeNumber(name, value string) (int64, error) {
	if value == "" {
		return 0, nil
	}
	n, err := strconv.ParseInt(value, 10, 64)
	// A run id of 0 would read as none, and start a test in a job that was meant only to publish. Only the retention has a use for 0.
	if err != nil || n < 0 || n == 0 && name != "artifact-retention-days" {
		return 0, fmt.Errorf("the input %s is %.40q: give a positive whole number", name, value)
	}
	return n, nil
}

func (in *inputs) readArgs(words, array string) error {
	args := strings.Fields(words)
	if array != "" {
		var fromJSON []string
		if err := json.Unmarshal([]byte(array), &fromJSON); err != nil {
			return fmt.Errorf(`the input args-json must be a JSON array of strings, such as ["--suite", "full"]: %w`, err)
		}
		if len(args) > 0 && len(fromJSON) > 0 {
			return errors.New("the inputs args and args-json are both set: keep one")
		}
		args = append(args, fromJSON...)
	}
	// The later steps must know the run directory, so --output moves to the input.
	for i := 0; i < len(args); i++ {
		flag, value, joined := strings.Cut(args[i], "=")
		switch {
		case args[i] == "--":
			return errors.New(`the extra arguments hold "--": give the source as the input plugin`)
		case flag != "--output":
			in.Args = append(in.Args, args[i])
		case in.Output != "":
			return errors.New("the run directory is set twice: keep only the input output")
		case joined:
			in.Output = value
		case i+1 < len(args):
			i++
			in.Output = args[i]
		default:
			return errors.New("--output in the extra arguments needs a directory")
		}
	}
	return nil
}

func (in *inputs) resolveOutput() (err error) {
	if in.Output == "" {
		return nil
	}
	if strings.ContainsAny(in.Output, globCharacters) || !isOneLine(in.Output) {
		return fmt.Errorf("the input output is %.200q: give one plain path, with none of %s", in.Output, globCharacters)
	}
	in.Output, err = filepath.Abs(in.Output)
	return err
}

func (in *inputs) checkNames() error {
	switch {
	case strings.ContainsAny(in.ArtifactName, badInArtifactName) || !isOneLine(in.ArtifactName) || len(in.ArtifactName) > maxNameBytes:
		return fmt.Errorf("the input artifact-name is %.200q: give one line of up to %d bytes, with none of %s",
			in.ArtifactName, maxNameBytes, badInArtifactName)
	case strings.ContainsFunc(in.CheckName, unicode.IsControl) || len(in.CheckName) > maxNameBytes:
		return fmt.Errorf("the input check-name is %.200q: give one line of up to %d bytes", in.CheckName, maxNameBytes)
	}
	return nil
}

func (in *inputs) checkMode() error {
	if in.FromRunID != 0 && (in.Compat || in.Plugin != "" || in.Config != "" || in.Output != "" || in.Build != "" || len(in.Hosts)+len(in.Nodes)+len(in.Args) > 0) {
		return errors.New("with from-run-id the action tests nothing: remove plugin, dsh-version, compat, node-version, build, config, output, args and args-json")
	}
	return nil
}

func isOneLine(text string) bool {
	return !strings.ContainsFunc(text, unicode.IsControl) && render.Line(text) == text
}

// commandLine is the run's arguments, after lead. The extra ones come first, so that they can name `batch` or `merge`.
func (in *inputs) commandLine(lead ...string) []string {
	if in.Compat {
		lead = append(lead, "compat")
	}
	args := slices.Concat(lead, in.Args)
	for _, host := range in.Hosts {
		args = append(args, "--dsh="+host)
	}
	for _, major := range in.Nodes {
		args = append(args, "--node="+major)
	}
	if in.Build != "" {
		args = append(args, "--build="+in.Build)
	}
	if in.Config != "" {
		args = append(args, "--config="+in.Config)
	}
	if in.AllowUserNamespaces {
		args = append(args, "--allow-user-namespaces")
	}
	args = append(args, "--output="+in.Output)
	if in.Plugin != "" {
		// After "--" a source is never taken for a flag or a command.
		args = append(args, "--", in.Plugin)
	}
	return args
}
