package dsh

import (
	"fmt"
	"testing"

	"github.com/org/dsh-testkit/internal/shared/manifest"
)

func TestBundleOf_NamesTheRangeThatExcludesTheHost(t *testing.T) {
	const narrowPeer = `"peerDependencies": {"@deepseek-ai/dsh-a": "^0.1.0-rc.6", "@deepseek-ai/dsh-b": ">=0.1.5"}`
	for fields, want := range map[string]string{
		`"peerDependencies": {"@deepseek-ai/dsh": "*", "@deepseek-ai/dsh-a": "workspace:*", "@deepseek-ai/dshx": "2", "other": "2"}`: "<nil>",
		narrowPeer: "peer range >=0.1.5 of @deepseek-ai/dsh-b",
		narrowPeer + `, "engines": {"dsh": ">=0.1.0-rc.8"}`:                           "<nil>",
		`"peerDependencies": {"@deepseek-ai/dsh": "*"}, "engines": {"dsh": "^0.2.0"}`: "range ^0.2.0 of engines.dsh",
	} {
		m, err := manifest.Parse([]byte("{" + fields + "}"))
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint((&Host{Version: "0.1.0-rc.8"}).BundleOf(m).Excluding); got != want {
			t.Errorf("%s gives %s", fields, got)
		}
	}
}

func TestVersionOfWheel(t *testing.T) {
	for wheel, want := range map[string]string{"0.2.1rc2": "0.2.1-rc.2", "0.1.2a3": "0.1.2-alpha.3", "1.0.0b10": "1.0.0-beta.10", "1.0.0": "1.0.0", "1.0.0.post1": "1.0.0+post1"} {
		if got := VersionOfWheel(wheel); got == nil || got.Original() != want {
			t.Errorf("%s gives %v", wheel, got)
		}
	}
	if got := VersionOfWheel("0.0.0.dev0"); got != nil {
		t.Errorf("a placeholder gives %s", got)
	}
}
