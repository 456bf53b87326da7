package judge

import (
	"strings"
	"testing"
)

func TestPattern_MatchesOnTheNextRun(t *testing.T) {
	for _, c := range [][3]string{
		{"tmp/job-*.json", "tmp/job-3f2b8c1e-abcd-4e5f-8a9b-0c1d2e3f4a5b.json", "tmp/job-aaaabbbb-1111-4222-8333-ccccddddeeee.json"},
		{"home/log/*.txt", "home/log/2027-01-02T18:16:30.123Z.txt", "home/log/2028-11-12T01:02:03.004Z.txt"},
		{"tmp/a.*.pid", "tmp/a.41.pid", "tmp/a.1077.pid"},
		{"tmp/session*", "tmp/session1798913790", "tmp/session1798913999"},
		{"tmp/a-*", "tmp/a-x7Kq2B", "tmp/a-Zz01aa"},
		{"tmp/build-*", "tmp/build-abc1234", "tmp/build-0f0f0f0"},
		{"home/a*b*c*", "home/a\nb\u202ec\xff", "home/a\nb\u202ec\xff"},
		{`home/\[id\]\{a\}\*\\`, `home/[id]{a}*\`, `home/[id]{a}*\`},
	} {
		if got := pattern(c[1]); got != c[0] || !covered(c[1], []string{got}) || !covered(c[2], []string{got}) {
			t.Errorf("%q gives %q, want %q", c[1], got, c[0])
		}
	}
}

func TestPattern_LeavesOrdinaryNames(t *testing.T) {
	for name := range strings.FieldsSeq("dsh-home/storages/notes.json data.sqlite3 v2 s3-cache i18next log4js base64url oauth2client sha256sums facade 我的数据 .config") {
		if got := pattern(name); got != name {
			t.Errorf("%s became %s", name, got)
		}
	}
}

func TestCovered_NameOrADirectoryAbove(t *testing.T) {
	for glob, want := range map[string]bool{
		"home/a/b/c": true, "home/a": true, "home/a/": true, "home/*": true, "home/**/c": true, "home/a/b/c/**": true, "home/a/b/c/d": false, "home/b": false, "tmp/**": false,
	} {
		if got := covered("home/a/b/c", []string{glob}); got != want {
			t.Errorf("%s: got %v", glob, got)
		}
	}
}
