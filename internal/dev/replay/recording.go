package replay

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/org/dsh-testkit/internal/container/facts"
)

// Recordings is a folder with the facts of each case, and under controls/ those of the controls that they share.
// A case's file is the run's facts.jsonl after one more line, which names its control.
type Recordings string

const extension = ".jsonl.gz"

func (r Recordings) file(name string) string { return filepath.Join(string(r), name+extension) }

// Save stores the facts in a run directory. A run without any, such as a matrix or a usage error, has no recording.
// private are paths of the recording machine, which the facts must not hold.
func (r Recordings) Save(name, runDir string, private ...string) error {
	own, err := os.ReadFile(filepath.Join(runDir, facts.File))
	if errors.Is(err, fs.ErrNotExist) {
		return os.RemoveAll(r.file(name))
	} else if err != nil {
		return err
	}
	control, err := os.ReadFile(filepath.Join(runDir, facts.ControlFile))
	if err != nil {
		return err
	}
	for _, path := range private {
		if bytes.Contains(own, []byte(path)) || bytes.Contains(control, []byte(path)) {
			return fmt.Errorf("the facts of %s hold the path %s", name, path)
		}
	}
	controlName := fmt.Sprintf("controls/%.6x", sha256.Sum256(control))
	return errors.Join(r.write(controlName, control), r.write(name, fmt.Appendf(nil, "%q\n%s", controlName, own)))
}

func (r Recordings) write(name string, text []byte) error {
	var packed bytes.Buffer
	zip, _ := gzip.NewWriterLevel(&packed, gzip.BestCompression)
	_, _ = zip.Write(text) // a Buffer takes every write
	if err := errors.Join(zip.Close(), os.MkdirAll(filepath.Dir(r.file(name)), 0o755)); err != nil {
		return err
	}
	return os.WriteFile(r.file(name), packed.Bytes(), 0o644)
}

func (r Recordings) lines(name string) ([][]byte, error) {
	file, err := os.Open(r.file(name))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	zip, err := gzip.NewReader(file)
	if err != nil {
		return nil, err
	}
	text, err := io.ReadAll(zip)
	return slices.Collect(bytes.Lines(text)), err
}

// open returns the name of a recording's control, and the lines that follow it.
func (r Recordings) open(name string) (control string, rest [][]byte, err error) {
	lines, err := r.lines(name)
	if err != nil {
		return "", nil, err
	} else if len(lines) < 2 {
		return "", nil, fmt.Errorf("the recording of %s is empty", name)
	}
	err = json.Unmarshal(lines[0], &control)
	return control, lines[1:], err
}

// Names lists the cases that have a recording.
func (r Recordings) Names() []string { return r.names("*") }

func (r Recordings) names(pattern string) []string {
	names, _ := fs.Glob(os.DirFS(string(r)), pattern+extension) // the pattern is valid
	for i := range names {
		names[i] = strings.TrimSuffix(names[i], extension)
	}
	return names
}

// Load reads the recording of a case.
func (r Recordings) Load(name string) (*Attempt, error) {
	control, own, err := r.open(name)
	if err != nil {
		return nil, err
	}
	controls, err := r.lines(control)
	if err != nil {
		return nil, err
	}
	a := &Attempt{}
	return a, errors.Join(json.Unmarshal(own[0], &a.Setting, facts.Encoding), decode(own[1:], &a.Records), decode(controls, &a.Control))
}

func decode(lines [][]byte, into *[]facts.Record) error {
	*into = make([]facts.Record, len(lines))
	for i, line := range lines {
		if err := json.Unmarshal(line, &(*into)[i], facts.Encoding); err != nil {
			return err
		}
	}
	return nil
}

// Prune removes the recordings of all but the named cases, and the controls that none is left to use.
func (r Recordings) Prune(cases []string) error {
	used := slices.Clone(cases)
	for _, name := range r.Names() {
		control, _, err := r.open(name)
		if err != nil {
			return err
		} else if slices.Contains(cases, name) {
			used = append(used, control)
		}
	}
	for _, name := range append(r.Names(), r.names("controls/*")...) {
		if !slices.Contains(used, name) {
			if err := os.Remove(r.file(name)); err != nil {
				return err
			}
		}
	}
	return nil
}
