package github

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// libraryDelimiter ends each value that go-githubactions writes. It is fixed and public,
// so a value that held it on a line could add outputs of its own.
const libraryDelimiter = "_GitHubActionsFileCommandDelimeter_"

// setOutputs writes the values that are not empty, and refuses any but a single line.
func (j *job) setOutputs(outputs map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(outputs)) {
		value := outputs[name]
		if strings.ContainsAny(value, "\r\n") || strings.Contains(value, libraryDelimiter) {
			return fmt.Errorf("the output %s cannot hold %.200q", name, value)
		}
		if value != "" {
			j.actions.SetOutput(name, value)
		}
	}
	return nil
}
