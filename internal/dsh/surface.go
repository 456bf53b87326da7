package dsh

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/org/dsh-testkit/internal/shared/report"
)

const (
	quote   = "[\"'`]"
	apiName = `([\w$][\w$./:-]{0,99})`
	// mostMentions bounds each kind, since a bundled library has any number.
	mostMentions = 50_000
)

var (
	namedImports = regexp.MustCompile(`(?:import|export)\s*(?:[\w$]+\s*,\s*)?\{([^{}]*)\}\s*from\s*` + quote + `(@deepseek-ai/[\w./-]+)`)
	eventUse     = regexp.MustCompile(`\.(?:on|once|emit|bail|serial|parallel|waterfall)\(\s*` + quote + `([\w-]+/[\w/-]+)` + quote)
	slotUse      = regexp.MustCompile(`(?i)slots\??\.\w+\(\s*(?:\{[^{}]*?\bname\s*:\s*)?` + quote + apiName + quote)
	serviceLists = regexp.MustCompile(`inject["']?\s*[=:(]\s*[\[{][^\]}]*|\.get\(\s*` + quote + `\w+|(?i:ctx)\??\.\w+`)
	memberChain  = regexp.MustCompile(`["']?[\w$]+(?:\??\.[A-Za-z_$][\w$]*)+`)
	identifier   = regexp.MustCompile(`[\w$]+`)
)

// Mentions holds the names in a plugin's scripts that may be the host's. The running host says which are.
type Mentions struct {
	byKind map[report.APIKind]map[string]bool
}

// Scan adds those of one script.
func (m *Mentions) Scan(script string) {
	for _, match := range namedImports.FindAllStringSubmatch(script, -1) {
		for clause := range strings.SplitSeq(match[1], ",") {
			if name := identifier.FindString(clause); name != "" {
				m.add(report.Export, match[2]+"#"+name)
			}
		}
	}
	for kind, use := range map[report.APIKind]*regexp.Regexp{report.Event: eventUse, report.PageSlot: slotUse} {
		for _, match := range use.FindAllStringSubmatch(script, -1) {
			m.add(kind, match[1])
		}
	}
	for _, list := range serviceLists.FindAllString(script, -1) {
		for _, name := range identifier.FindAllString(list, -1)[1:] {
			m.add(report.Service, name)
		}
	}
	for _, chain := range memberChain.FindAllString(script, -1) {
		if chain[0] == '"' || chain[0] == '\'' { // a dotted name in quotes, such as a slot's
			continue
		}
		names := identifier.FindAllString(chain, -1)
		for i, member := range names[1:] {
			m.add(report.Member, names[i]+"."+member)
		}
	}
}

func (m *Mentions) add(kind report.APIKind, name string) {
	if m.byKind == nil {
		m.byKind = map[report.APIKind]map[string]bool{}
	}
	if m.byKind[kind] == nil {
		m.byKind[kind] = map[string]bool{}
	}
	if len(m.byKind[kind]) < mostMentions {
		m.byKind[kind][name] = true
	}
}

func (m *Mentions) names(kind report.APIKind) []string {
	return slices.Sorted(maps.Keys(m.byKind[kind]))
}

// Surface returns those of the mentions that this host has.
func (i *Instance) Surface(ctx context.Context, mentions *Mentions) ([]report.HostAPI, error) {
	request := map[report.APIKind][]string{}
	for _, kind := range report.APIKinds {
		request[kind] = mentions.names(kind)
	}
	return ask[[]report.HostAPI](ctx, i, "surface", request)
}
