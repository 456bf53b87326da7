package report

import (
	"bytes"
	"encoding/json"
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
	r.fillLists()
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(r)
	return out.Bytes(), err
}

// Decode reads a stored report and checks the fields that decide how it is treated.
func Decode(in io.Reader) (*Report, error) {
	limited := &io.LimitedReader{R: in, N: MaxBytes}
	var r Report
	err := json.NewDecoder(limited).Decode(&r)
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

func (r *Report) fillLists() {
	fill(&r.Scenario.SwitchedOff, &r.Scenario.Allowed, &r.Artifacts)
	fill(&r.Inventory.Rows, &r.Inventory.Services, &r.Inventory.Routes, &r.Inventory.ChangedRows)
	fill(&r.Inventory.Tools)
	fill(&r.Inventory.Slots)
	fill(&r.Findings)
	fill(&r.Stages)
	for _, all := range []map[string]Coverage{r.ObserverCoverage, r.CheckCoverage} {
		for name, coverage := range all {
			fill(&coverage.Limitations)
			all[name] = coverage
		}
	}
	fill(&r.Residue)
	fill(&r.Network)
	for i := range r.Stages {
		fill(&r.Stages[i].Assertions)
		fill(&r.Stages[i].Artifacts)
	}
}

func fill[T any](lists ...*[]T) {
	for _, list := range lists {
		if *list == nil {
			*list = []T{}
		}
	}
}
