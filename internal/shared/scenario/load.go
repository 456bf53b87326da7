package scenario

import (
	"encoding/json/v2"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/org/dsh-testkit/internal/shared/textfile"
)

// MaxBytes bounds a scenario file.
const MaxBytes = 1 << 20

// File is a scenario and where each of its values stands.
type File struct {
	Scenario
	Path  string
	Lines Lines
}

// Lines maps a dotted key, such as "expect.tools.0", to its line.
type Lines map[string]int

// Of returns the line of the key or of its nearest parent, or 0.
func (l Lines) Of(key string) int {
	for key != "" {
		if line, ok := l[key]; ok {
			return line
		}
		key = key[:max(strings.LastIndexByte(key, '.'), 0)]
	}
	return 0
}

// Load reads and validates a YAML or JSON scenario. Each line of its error is one problem, with its place.
func Load(path string) (*File, error) {
	text, err := textfile.Read(path, MaxBytes)
	if err != nil {
		return nil, fmt.Errorf("cannot read the scenario: %w", err)
	}
	return Parse(path, text)
}

// Parse is Load for text that is already in memory.
func Parse(path string, text []byte) (*File, error) {
	file := &File{Scenario: base(), Path: path, Lines: Lines{}}
	document, err := file.readYAML(text)
	if err == nil {
		err = file.join(schemaProblems(document))
	}
	if err != nil {
		return nil, errors.Join(file.lookAlike(text), err)
	}
	asJSON, err := json.Marshal(document)
	if err == nil {
		err = json.Unmarshal(asJSON, &file.Scenario)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	file.complete()
	if problems := file.ruleProblems(); len(problems) > 0 {
		return nil, file.join(problems)
	}
	return file, nil
}

// Errorf words a problem with the value at a dotted key.
func (f *File) Errorf(key, format string, args ...any) error {
	return f.errorAt(f.Lines.Of(key), format, args...)
}

func (f *File) errorAt(line int, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %s", f.Path, max(line, 1), fmt.Sprintf(format, args...))
}

// problems maps a dotted key to what is wrong there.
type problems map[string]string

func (f *File) join(found problems) error {
	const most = 20
	keys := slices.Sorted(maps.Keys(found))
	slices.SortStableFunc(keys, func(a, b string) int { return f.Lines.Of(a) - f.Lines.Of(b) })
	var errs []error
	for _, key := range keys[:min(len(keys), most)] {
		errs = append(errs, f.Errorf(key, "%s", found[key]))
	}
	return errors.Join(errs...)
}
