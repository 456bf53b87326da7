package pack

import (
	"fmt"
	"testing"
)

func projectOf(t *testing.T, tree files) *project {
	t.Helper()
	dir := tree.writeTo(t, t.TempDir())
	return openProject(dir, dir, readMember(dir))
}

func TestManagers_LikeliestFirst(t *testing.T) {
	const lock9 = "lockfileVersion: '9.0'\n"
	for _, c := range []struct {
		tree files
		want manager
	}{
		{files{"package.json": plugin()}, manager{npm, "", ""}},
		{files{"package.json": plugin(`"packageManager": "pnpm@9.1.0+sha512.abc"`)}, manager{pnpm, "9.1.0+sha512.abc", ""}},
		{files{"package.json": plugin(`"packageManager": "pnpm@12.0.0+sha512.abc"`)}, manager{pnpm, "", ""}},
		{files{"package.json": plugin(`"packageManager": "pnpm@9.1.0; rm -rf ."`)}, manager{npm, "", ""}},
		{files{"package.json": plugin(`"devEngines": {"packageManager": [{"name": "pnpm", "version": "^11"}]}`)}, manager{pnpm, pnpm11, ""}},
		{files{"package.json": plugin(`"scripts": {"prepack": "pnpm build"}`)}, manager{pnpm, "", ""}},
		{files{"package.json": plugin(), "pnpm-lock.yaml": lock9}, manager{pnpm, "", "pnpm-lock.yaml"}},
		{files{"package.json": plugin(), "pnpm-lock.yaml": "lockfileVersion: '6.0'"}, manager{pnpm, pnpm8, "pnpm-lock.yaml"}},
		{files{"package.json": plugin(`"pnpm": {"overrides": {}}`), "pnpm-lock.yaml": lock9}, manager{pnpm, pnpm10, "pnpm-lock.yaml"}},
		{files{"package.json": plugin(), "pnpm-lock.yaml": lock9, ".npmrc": "auto-install-peers=false"}, manager{pnpm, pnpm10, "pnpm-lock.yaml"}},
		{files{"package.json": plugin(`"engines": {"pnpm": "9.x"}`), "pnpm-lock.yaml": lock9}, manager{pnpm, pnpm9, "pnpm-lock.yaml"}},
		{files{"package.json": plugin(`"scripts": {"build": "bun build a"}`), "package-lock.json": "", "bun.lock": ""}, manager{bun, bun1, "bun.lock"}},
		{files{"package.json": plugin(), "yarn.lock": "# yarn lockfile v1"}, manager{yarn, yarn1, "yarn.lock"}},
		{files{"package.json": plugin(), "yarn.lock": "\r\n__metadata:\r\n  version: 6\r\n"}, manager{yarn, yarn3, "yarn.lock"}},
	} {
		if got := projectOf(t, c.tree).managers("12.0.0")[0]; got != c.want {
			t.Errorf("%q gives %+v, want %+v", c.tree, got, c.want)
		}
	}
}

func TestLocked_OnlyWhatHasAHash(t *testing.T) {
	for _, tree := range []files{
		{"package-lock.json": `{"packages": {"": {}, "node_modules/b/node_modules/@s/a": {"version": "1.0.0-rc.1", "integrity": "x"}, "node_modules/b": {"version": "1.0.0"}}}`},
		{"package-lock.json": `{"dependencies": {"@s/a": {"version": "1.0.0-rc.1", "integrity": "x"}, "b": {"version": "1.0.0"}}}`},
		{"pnpm-lock.yaml": "packages:\n  '@s/a@1.0.0-rc.1':\n    resolution:\n      {\n        integrity: x\n  b@1.0.0:\n    resolution: {tarball: x}\n"},
		{"pnpm-lock.yaml": "packages:\n  /@s/a@1.0.0-rc.1(b@2.0.0):\n    resolution: {integrity: x}\n"},
		{"yarn.lock": "b@1:\n  version \"1.0.0\"\n\n\"@s/a@^1\":\n  version \"1.0.0-rc.1\"\n  resolved \"x\"\n  integrity x\n"},
		{"yarn.lock": "\"@s/a@npm:^1\":\n  version: 1.0.0-rc.1\n  dependencies:\n    b: 1\n  checksum: x\n"},
		{"bun.lock": `"@s/a": ["@s/a@1.0.0-rc.1", "", {}, "sha512-x"],`},
	} {
		if got := fmt.Sprint(projectOf(t, tree).locked()); got != "map[@s/a:[1.0.0-rc.1]]" {
			t.Errorf("%q pins %s", tree, got)
		}
	}
}

func TestMissingSpecs(t *testing.T) {
	for output, want := range map[string]string{
		"npm error 404 Not Found - GET http://127.0.0.1:4/@s%2fa - Not found":                                                "[@s/a]",
		"npm error notarget No matching version found for @s/a@>=1.0.0-rc.1 <2.\n":                                           "[@s/a@>=1.0.0-rc.1 <2]",
		"  ╰─▶ Tarball server returned HTTP 404 for http://127.0.0.1:4/@s/a-\n      b/-/a-b-1.0.0-rc.6.tgz\n":                "[@s/a-b@1.0.0-rc.6]",
		"  ╰─▶ Failed to resolve dependency tree: No matching version found for\n      a@^9 while fetching it from http://r": "[a@^9]",
		"  ╰─▶ 2 lockfile entries failed verification:\n        @s/a@9.1.0-rc.1 could not be checked against minimumReleaseAge (version not present in registry manifest)\n" +
			"        b@9.0.0 could not be checked against minimumReleaseAge (version not present in registry manifest)": "[@s/a@9.1.0-rc.1 b@9.0.0]",
		" ERR_PNPM_FETCH_404  GET http://127.0.0.1:4/a/-/a-9.0.0.tgz: Not Found - 404":                   "[a@9.0.0]",
		`error Couldn't find any versions for "a" that matches "^9"`:                                     "[a@^9]",
		"➤ YN0082: │ a@npm:^9: No candidates found":                                                      "[a@^9]",
		`error: No version matching "^9" found for specifier "a" (but package exists)`:                   "[a@^9]",
		"Server answered with HTTP 404 when performing the request to http://127.0.0.1:4/pnpm/9.99.0; f": "[pnpm@9.99.0]",
		"GET http://127.0.0.1:404/a/-/a-9.0.0.tgz: 500\nfetched http://127.0.0.1:4/b":                    "[]",
	} {
		if got := fmt.Sprint(MissingSpecs(output)); got != want {
			t.Errorf("%q gives %s, want %s", output, got, want)
		}
	}
}
