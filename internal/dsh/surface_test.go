package dsh

import (
	"slices"
	"testing"

	"github.com/org/dsh-testkit/internal/shared/report"
)

func TestMentions_InPlainAndMinifiedCode(t *testing.T) {
	var m Mentions
	m.Scan("import fs, { readFile } from 'node:fs'\nimport {\n  defineTool,\n  ToolError as Refusal,\n} from '@deepseek-ai/dsh-tools'\n" +
		"export const inject = ['tools', 'webServer']\nctx.on('session/event', () => ctx.agents?.list(agent.session?.events))\nsocket.on('close', end)\n")
	m.Scan(`import{Session as e}from"@deepseek-ai/dsh-session";t.slots.register({id:"a",name:"settings.section"},n);t.get("llm")`)
	for kind, want := range map[report.APIKind][]string{
		report.Export:   {"@deepseek-ai/dsh-session#Session", "@deepseek-ai/dsh-tools#ToolError", "@deepseek-ai/dsh-tools#defineTool"},
		report.Event:    {"session/event"},
		report.PageSlot: {"settings.section"},
		report.Service:  {"agents", "llm", "on", "tools", "webServer"},
	} {
		if got := m.names(kind); !slices.Equal(got, want) {
			t.Errorf("%s: got %q", kind, got)
		}
	}
	if members := m.names(report.Member); !slices.Contains(members, "session.events") || !slices.Contains(members, "agents.list") || slices.Contains(members, "settings.section") {
		t.Errorf("got the members %q", members)
	}
}
