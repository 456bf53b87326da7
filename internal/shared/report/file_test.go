package report

import (
	"encoding/json/v2"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
)

// holds reports whether got has all of want. Later versions of dsh-test may add keys, and may lose none.
func holds(got, want any) bool {
	switch want := want.(type) {
	case map[string]any:
		object, _ := got.(map[string]any)
		for key := range want {
			if !holds(object[key], want[key]) {
				return false
			}
		}
		return object != nil
	case []any:
		list, _ := got.([]any)
		for i := range min(len(list), len(want)) {
			if !holds(list[i], want[i]) {
				return false
			}
		}
		return list != nil && len(list) == len(want)
	}
	return reflect.DeepEqual(got, want)
}

// Never edit the file: it stands for the reports that users have stored.
func TestLoad_Version1OpensWhole(t *testing.T) {
	const path = "testdata/version-1.json"
	r, err := Load(path)
	if err != nil {
		t.Fatal(err)
	}
	stored, _ := os.ReadFile(path)
	encoded, _ := r.Encode()
	var got, want map[string]any
	if json.Unmarshal(stored, &want) != nil || json.Unmarshal(encoded, &got) != nil {
		t.Fatal("not JSON")
	}
	for key := range want {
		if !holds(got[key], want[key]) {
			t.Errorf("%s became %v", key, got[key])
		}
	}
}

func TestDecode_Refusals(t *testing.T) {
	for text, want := range map[string]string{
		"": "not a report", `{"schemaVersion": 1, "verdict": "passed"`: "not a report", `{"verdict": "passed"}`: "schemaVersion 0",
		`{"schemaVersion": 2, "verdict": "passed"}`: "schemaVersion 2", `{"schemaVersion": 1, "verdict": "fine"}`: `unknown verdict "fine"`,
	} {
		if _, err := Decode(strings.NewReader(text)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s gives %v, want %s", text, err, want)
		}
	}
}

func TestEncode_ListsAreNeverNull(t *testing.T) {
	for _, stages := range [][]Stage{nil, {{}}} {
		coverage := map[string]Coverage{"a": {}}
		r := Report{Stages: stages, ObserverCoverage: coverage, CheckCoverage: coverage, Subject: Subject{GitCommit: new("")}, DSH: Host{Integrity: new("")}}
		if text, err := r.Encode(); err != nil || strings.Contains(string(text), "null") {
			t.Errorf("got %s, %v", text, err)
		}
	}
}
