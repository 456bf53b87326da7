//go:build e2e

package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/org/dsh-testkit/internal/shared/report"
)

const (
	newestWheel = "pypi:latest"
	// wheelVersion is a host that has dropped session.events, and that enforces a plugin's ranges.
	wheelVersion = "pypi:0.2.1rc2"
)

func TestWheel_SupportsEveryDefaultCheck(t *testing.T) {
	t.Parallel()
	r := call{args: []string{"../../../examples/hello-plugin", "--dsh", newestWheel}}.expect(t, 0)
	if len(r.Findings) > 0 || strings.Contains(r.terminal, "unavailable") {
		t.Errorf("a sound plugin has findings or gaps:\n%s", r.terminal)
	}
	for _, name := range []string{"turn", "sessions", "toggle"} {
		if !r.CheckCoverage[name].Available {
			t.Errorf("%s: %+v", name, r.CheckCoverage[name])
		}
	}
	if !strings.HasPrefix(r.DSH.Source, "pypi:") || strings.HasPrefix(r.DSH.Version, "pypi:") || !strings.Contains(r.read("evidence/host-lock.yaml"), "sha256: ") {
		t.Errorf("the wheel is not identified: %+v", r.DSH)
	}
}

func TestCompat_FindsARealBreak(t *testing.T) {
	t.Parallel()
	args := []string{"compat", "../../../examples/outgrown-plugin", "--dsh", hostVersion, "--dsh", wheelVersion}
	r := call{args: args}.expect(t, 1).has(report.CallFailed, "first breaks", `"engines": {"dsh": "`+hostVersion+`"}`)
	want := []report.HostAPI{{Kind: report.Member, Name: "session.events"}}
	if found := r.Compat.Breaks; len(found) != 1 || found[0].Fails != wheelVersion || !slices.Equal(found[0].Gone, want) {
		t.Errorf("got the breaks %+v", found)
	}
	if badge := r.read("badge.json"); !strings.Contains(badge, `"red"`) {
		t.Errorf("got the badge %s", badge)
	}
}

func TestCompat_TriesAHostThatTheRangeExcludes(t *testing.T) {
	t.Parallel()
	narrow := plugin("dsh-narrow", "", `"engines": {"dsh": "`+hostVersion+`"}`).inTemp(t)
	r := call{dir: narrow, args: []string{"compat", "--dsh", hostVersion, "--dsh", wheelVersion}}.expect(t, 0)
	if r.Compat.Range != ">="+hostVersion || !slices.Equal(r.codes(), []report.Code{report.PeerExcludesHost}) {
		t.Errorf("the range is not widened, or the exemption is charged to the plugin:\n%s", r.terminal)
	}
	call{dir: narrow, args: []string{"--dsh", wheelVersion}}.expect(t, 1).has(report.BundleSkipped, "engines.dsh")
}

// notebook keeps notes in the file that the expression names. Its scenario first looks for what an earlier boot wrote.
func notebook(file string) files {
	return plugin("dsh-notebook", "").with("index.js", `import fs from 'node:fs'
export const inject = ['tools']
export function apply(ctx) {
  const file = ctx.dshHomePath(`+file+`)
  const tool = (name, execute) => ctx.tools.register({
    name, description: name, parameters: { type: 'object', properties: {} }, execute,
    output: { schema: { type: 'string' }, render: (_args, text) => [{ type: 'text', text }] },
  })
  tool('read_notes', async () => (fs.existsSync(file) ? fs.readFileSync(file, 'utf8') : 'no notes'))
  tool('add_note', async () => (fs.appendFileSync(file, 'buy milk\n'), 'added'))
}
`).with("dsh-testkit.yaml", `schemaVersion: 1
exercise:
  - {tool: read_notes, expect: {contains: buy milk}}
  - {tool: add_note}
allow: {residue: [dsh-home/notes-*]}
`)
}

func TestUpgrade_KeepsASoundPluginsData(t *testing.T) {
	t.Parallel()
	args := []string{"--upgrade-host-from", hostVersion, "--dsh", wheelVersion}
	r := call{dir: notebook(`'notes-all.txt'`).inTemp(t), args: args}.expect(t, 0).says("upgraded DSH from " + hostVersion)
	if len(r.Findings) > 0 || !r.CheckCoverage["sessions"].Available {
		t.Errorf("what the hosts do is charged to the plugin, or no session was opened:\n%s", r.terminal)
	}
}

func TestUpgrade_FindsLostData(t *testing.T) {
	t.Parallel()
	namedAfterTheLauncher := notebook("`notes-${process.argv[1].length}.txt`")
	args := []string{"--upgrade-host-from", hostVersion, "--dsh", wheelVersion}
	r := call{dir: namedAfterTheLauncher.inTemp(t), args: args}.expect(t, 1).has(report.WrongAnswer, "no notes")
	if r.Findings[0].Stage != report.Update {
		t.Errorf("the loss is found at the stage %s", r.Findings[0].Stage)
	}
}

func TestUpgrade_FindsDataThatThePluginResets(t *testing.T) {
	t.Parallel()
	resets := plugin("dsh-resets", `const [stamp, notes] = ['notes-host.id', 'notes-all.txt'].map((name) => ctx.dshHomePath(name))
const host = String(process.argv[1].length)
if (!fs.existsSync(stamp)) fs.writeFileSync(notes, 'remember the groceries')
else if (fs.readFileSync(stamp, 'utf8') !== host) fs.writeFileSync(notes, '')
fs.writeFileSync(stamp, host)`).with("dsh-testkit.yaml", "schemaVersion: 1\nallow: {residue: [dsh-home/notes-*]}\n")
	args := []string{"--upgrade-host-from", hostVersion, "--dsh", wheelVersion}
	call{dir: resets.inTemp(t), args: args}.expect(t, 1).has(report.DataLost, "upgrade of the host destroyed dsh-home/notes-all.txt")
}
