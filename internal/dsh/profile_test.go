package dsh

import (
	"reflect"
	"testing"

	"github.com/org/dsh-testkit/internal/container/facts"
)

// pnpmFails is how pnpm's failures come through `dsh plugin add`.
func pnpmFails(code, detail string) string {
	return "Error: " + code + "\n\n  × adding a new package\n  ╰─▶ " + detail + "\n\ndsh: pnpm failed in profile directory /my home/profiles/headless\n"
}

func TestInstallFailure(t *testing.T) {
	noVersion := func(version string) string {
		return pnpmFails("ERR_PNPM_NO_MATCHING_VERSION", "Failed to resolve dependency tree: No matching version found for is-number@"+version+
			" while fetching it from http://127.0.0.1:38711/\n\n  help: The latest release of is-number is \"7.0.0\". Published at 7/4/2018")
	}
	for output, want := range map[string]facts.InstallFailure{
		pnpmFails("ERR_PNPM_IGNORED_BUILDS", "Ignored build scripts: @a/b@file:../b-1.0.0.tgz,\n      esbuild@0.25.0\n  help: Run \"pnpm approve-builds\""): {
			Reason: "Ignored build scripts: @a/b@file:../b-1.0.0.tgz, esbuild@0.25.0", BlockedBuilds: []string{"@a/b", "esbuild"},
		},
		noVersion("7.98.0"): {Reason: "the registry does not have is-number@7.98.0", Missing: []facts.MissingPackage{{Name: "is-number", Version: "7.98.0"}}},
		noVersion("6.5.0"): {
			Reason: "the registry does not have is-number@6.5.0", Missing: []facts.MissingPackage{{Name: "is-number", Version: "6.5.0", Superseded: true}},
		},
		pnpmFails("ERR_PNPM_TARBALL_INTEGRITY", "Bad checksum of http://127.0.0.1:38711/a."): {Reason: "Bad checksum of the registry/a"},
	} {
		if got := testHost.installFailure(output); !reflect.DeepEqual(*got, want) {
			t.Errorf("%s\n got %+v\nwant %+v", output, *got, want)
		}
	}
}
