package judge

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/shared/report"
)

// These find the line of the author's that a finding points at. Each gives an empty position when it knows none.

// at returns the position of an origin in the plugin, and nothing for anyone else's.
func (p *Pass) at(origin *facts.Origin) report.Position {
	switch {
	case !p.isOwn(origin):
		return report.Position{}
	case origin.Dependency != "":
		return p.plugin.AtKey("dependencies", origin.Dependency)
	}
	return p.plugin.AtCode(origin.File, origin.Line, origin.Column)
}

func (p *Pass) isOwn(origin *facts.Origin) bool {
	return origin != nil && origin.Owner == p.plugin.Name
}

// inPlugin turns an installed path into one of the plugin's own.
func (p *Pass) inPlugin(installed string) (file string, ok bool) {
	return strings.CutPrefix(installed, p.plugin.Name+"/")
}

// inStack returns the plugin's topmost line in a failure's stack.
func (p *Pass) inStack(failure facts.Failure) report.Position {
	for _, frame := range failure.Frames {
		if file, ok := p.inPlugin(frame.Path); ok && p.plugin.Packed[file] {
			return p.plugin.AtCode(file, frame.Line, frame.Column)
		}
	}
	return report.Position{}
}

// quote returns the deepest error, preferring one with the plugin on its stack, and the plugin's line.
func (p *Pass) quote(failures []facts.Failure) (string, report.Position) {
	for _, failure := range failures {
		if at := p.inStack(failure); at.File != "" {
			return failure.Sentence(), at
		}
	}
	if len(failures) == 0 {
		return "no error was given", report.Position{}
	}
	return failures[0].Sentence(), report.Position{}
}

// atName finds a quoted name in the plugin's entry file.
func (p *Pass) atName(name string) report.Position {
	return p.plugin.AtText(p.plugin.Entry(), "'"+name+"'", `"`+name+`"`)
}

// atRow finds the line of a row's id or module in the plugin's patch.
func (p *Pass) atRow(value string) report.Position {
	patches := p.plugin.Bundle.Patches
	setting := regexp.MustCompile(`\b(id|name)["']?:\s*["']?` + regexp.QuoteMeta(strings.ToValidUTF8(value, "")) + `(["',}\s]|$)`)
	for _, patch := range patches {
		if text := setting.Find(p.plugin.Read(patch)); value != "" && text != nil {
			return p.plugin.AtText(patch, string(text))
		}
	}
	return p.plugin.At(patches[0], 1)
}

// atTool returns the line that registered a tool of the plugin's.
func (p *Pass) atTool(name string) report.Position {
	tool, _ := find(p.inventory.Tools, func(t facts.Tool) bool { return t.Name == name })
	return p.at(tool.Origin)
}

// inScenario returns the position of a dotted key in the scenario file.
func (p *Pass) inScenario(format string, args ...any) report.Position {
	if line := p.ScenarioLines.Of(fmt.Sprintf(format, args...)); line > 0 {
		return report.Position{File: p.ScenarioFile, Line: line}
	}
	return report.Position{}
}
