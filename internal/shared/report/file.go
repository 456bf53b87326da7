package report

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"io"
	"os"
	"slices"
)

// FileName is the report's name in a run directory.
const FileName = "report.json"

// MaxBytes bounds a report that is read back, since one from a fork's artifact is untrusted.
const MaxBytes = 64 << 20

// Encode returns the report as it is stored. Lists are never null, so that readers need no special case.
func (r *Report) Encode() ([]byte, error) {
	text, err := json.Marshal(r, json.Deterministic(true), jsontext.WithIndent("  "), jsontext.EscapeForJS(true), jsontext.AllowInvalidUTF8(true))
	return append(text, '\n'), err
}

// Decode reads a stored report and checks the fields that decide how it is treated.
func Decode(in io.Reader) (*Report, error) {
	limited := &io.LimitedReader{R: in, N: MaxBytes}
	var r Report
	err := json.UnmarshalRead(limited, &r)
	switch {
	case err != nil && limited.N == 0:
		return nil, fmt.Errorf("the report is larger than %d MiB", MaxBytes>>20)
	case err != nil:
		return nil, fmt.Errorf("not a report: %w", err)
	case r.SchemaVersion != SchemaVersion:
		return nil, fmt.Errorf("the report has schemaVersion %d, and this dsh-test reads %d", r.SchemaVersion, SchemaVersion)
	case !slices.Contains(Verdicts, r.Verdict):
		return nil, fmt.Errorf("the report has the unknown verdict %.40q", r.Verdict)
	}
	return &r, nil
}

// Load reads the report at path.
func Load(path string) (*Report, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	r, err := Decode(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return r, nil
}
