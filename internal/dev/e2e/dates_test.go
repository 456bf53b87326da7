//go:build e2e

package e2e

import (
	"encoding/json/v2"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/org/dsh-testkit/internal/dsh"
	"github.com/org/dsh-testkit/internal/shared/report"
)

// publishAged serves each version as published so many hours ago. Without dated, the metadata has no `time` field.
func (r *registry) publishAged(name, dependencies string, hoursAgo map[string]int, dated bool) {
	var metadata struct {
		Name     string               `json:"name"`
		Tags     map[string]string    `json:"dist-tags"`
		Versions map[string]any       `json:"versions"`
		Time     map[string]time.Time `json:"time,omitzero"`
	}
	for _, version := range slices.Sorted(maps.Keys(hoursAgo)) {
		r.publish(name, files{"package.json": fmt.Sprintf(`{"name": %q, "version": %q, "dependencies": {%s}}`, name, version, dependencies)})
		published, _ := r.answers.Load("/" + name)
		check(r.t, json.Unmarshal(published.([]byte), &metadata)) // which merges maps
		metadata.Time[version] = time.Now().UTC().Add(-time.Duration(hoursAgo[version]) * time.Hour)
	}
	if !dated {
		metadata.Time = nil
	}
	text, err := json.Marshal(metadata)
	check(r.t, err)
	r.answers.Store("/"+name, text)
}

// The real pnpm installs a package that has only the host's name, so each run ends at its control, with the lockfile as evidence.
func TestHostInstall_AsOfAReleaseOfToday(t *testing.T) {
	t.Parallel()
	const library = "@deepseek-ai/library"
	cache := "DSH_TESTKIT_CACHE=" + t.TempDir()
	for i, c := range []struct{ undated, want string }{{"", "1.1.0"}, {dsh.PackageName, "1.2.0"}, {library, "1.2.0"}} {
		mirror, version := newRegistry(t, ""), fmt.Sprintf("9.0.%d", i)
		mirror.publishAged(dsh.PackageName, fmt.Sprintf(`%q: "^1.0.0"`, library), map[string]int{version: 5}, c.undated != dsh.PackageName)
		mirror.publishAged(library, "", map[string]int{"1.0.0": 900, "1.1.0": 6, "1.2.0": 1}, c.undated != library)
		r := call{args: []string{"../../../examples/hello-plugin", "--dsh", version}, env: append(mirror.scopedEnv("@deepseek-ai"), cache)}.expect(t, 3)
		if lock := r.read("evidence/host-lock.yaml"); !strings.Contains(lock, library+"@"+c.want) {
			t.Errorf("%+v: the lockfile is\n%s", c, lock)
		}
		if disclosed := slices.Contains(r.codes(), report.HostUndated); disclosed != (c.undated != "") {
			t.Errorf("%+v:\n%s", c, r.terminal)
		} else if disclosed {
			r.says("no release dates for " + c.undated)
		}
	}
}
