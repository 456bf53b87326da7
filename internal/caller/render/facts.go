package render

// This file words the facts that several projections show. Its results are still untrusted text.

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/scenario"
	"github.com/org/dsh-testkit/internal/shared/words"
)

// Headline gives the verdict and the number of findings as one safe line, such as "failed: 1 error, 2 warnings".
func Headline(r *report.Report) string {
	return Line(joinPresent(": ", verdictName(r.Verdict), findingCounts(r.Findings)))
}

// LegName names a leg by its axes. The result is untrusted text.
func LegName(axes report.Axes) string { return joinPresent(" ", AxisNames(axes)...) }

// AxisNames words each of a leg's axes, with "" for one that it lacks. The results are untrusted text.
func AxisNames(axes report.Axes) []string {
	numbered := func(name string, number int) string {
		if number == 0 {
			return ""
		}
		return fmt.Sprint(name, " ", number)
	}
	return []string{axes.Plugin, axes.DSH, numbered("Node", axes.Node), axes.Sandbox, numbered("attempt", axes.Attempt)}
}

func legNames(legs []report.Axes) []string { return mapped(legs, LegName) }

func verdictName(v report.Verdict) string { return strings.ReplaceAll(string(v), "_", " ") }

func findingCounts(findings []report.Finding) string {
	warnings := 0
	for _, f := range findings {
		if f.Severity == report.Warning {
			warnings++
		}
	}
	var parts []string
	if errors := len(findings) - warnings; errors > 0 {
		parts = append(parts, words.Count(errors, "error"))
	}
	if warnings > 0 {
		parts = append(parts, words.Count(warnings, "warning"))
	}
	return strings.Join(parts, ", ")
}

// axis lists the distinct values that the legs have on one axis, in order of appearance.
func axis(r *report.Report, value func(report.Axes) string) []string {
	var values []string
	seen := map[string]bool{"": true}
	for _, leg := range r.Legs {
		if v := value(leg.Axes); !seen[v] {
			seen[v] = true
			values = append(values, v)
		}
	}
	return values
}

func pluginOf(a report.Axes) string  { return a.Plugin }
func hostOf(a report.Axes) string    { return a.DSH }
func backendOf(a report.Axes) string { return a.Sandbox }

// isBatch reports whether the legs are of several plugins, so that the root's stages and inventory speak for only one.
func isBatch(r *report.Report) bool { return len(axis(r, pluginOf)) > 0 }

func subjectName(r *report.Report) string {
	switch {
	case isBatch(r):
		return "batch of " + words.Count(len(axis(r, pluginOf)), "plugin")
	case r.Subject.PackageName == "":
		return cmp.Or(r.Subject.Input, r.Scenario.Name, "plugin")
	}
	return joinPresent(" ", r.Subject.PackageName, r.Subject.PackageVersion)
}

// field is a labelled list of names.
type field struct {
	label  string
	values []string
}

// present drops empty values, and the fields that have none left.
func present(fields ...field) []field {
	var kept []field
	for _, f := range fields {
		f.values = slices.DeleteFunc(slices.Clone(f.values), func(v string) bool { return v == "" })
		if len(f.values) > 0 {
			kept = append(kept, f)
		}
	}
	return kept
}

func setting(r *report.Report) []field {
	hosts, backends := axis(r, hostOf), axis(r, backendOf)
	if len(hosts) == 0 {
		hosts = []string{r.DSH.Version}
	}
	if len(backends) == 0 {
		backends = []string{r.Environment.Sandbox}
	}
	return present(
		field{"updated from", []string{r.Subject.UpdateFrom}},
		field{"DSH", hosts},
		field{"Node", nodes(r)},
		field{"profile", []string{r.Scenario.Profile}},
		field{"sandbox", backends},
	)
}

// nodes lists the major versions of Node, unless the default is the only one.
func nodes(r *report.Report) []string {
	majors := axis(r, func(a report.Axes) string { return strconv.Itoa(a.Node) })
	if majors = slices.DeleteFunc(majors, func(major string) bool { return major == "0" }); len(majors) > 0 {
		return majors
	}
	if major := r.Environment.NodeMajor(); major != 0 && major != scenario.DefaultNode {
		return []string{strconv.Itoa(major)}
	}
	return nil
}

// caveats are what a reader must know before trusting the verdict.
func caveats(r *report.Report) []string {
	var notes []string
	if r.Shard != nil {
		notes = append(notes, fmt.Sprintf(
			"This result is partial: shard %d of %d. Join the shards with `dsh-test merge`.", r.Shard.Index, r.Shard.Total))
	}
	if len(axis(r, pluginOf)) > 1 {
		notes = append(notes, "The coverage shown is one plugin's. Each leg's report has its own, with its stages and inventory.")
	}
	if r.Scenario.Case != "" {
		notes = append(notes, fmt.Sprintf("Only the stages up to %s were asked for.", r.Scenario.Case))
	}
	if r.Subject.Mutable {
		notes = append(notes, "The source is mutable: the same input may give other bytes later.")
	}
	if r.Environment.UnsafeLocal {
		notes = append(notes, "The plugin ran on the caller's machine, with no container.")
	}
	return notes
}

func inventory(inv report.Inventory) []field {
	return present(
		field{"rows", inv.Rows},
		field{"services", inv.Services},
		field{"tools", mapped(inv.Tools, func(t report.Tool) string { return t.Name })},
		field{"routes", inv.Routes},
		field{"commands", inv.Commands},
		field{"RPC methods", inv.RPCMethods},
		field{"skills", inv.Skills},
		field{"providers", inv.ModelProviders},
		field{"presets", inv.Presets},
		field{"changed rows", inv.ChangedRows},
		field{"slots", mapped(inv.Slots, slotName)},
	)
}

func usage(r *report.Report) []field {
	return present(field{"usage", slices.DeleteFunc([]string{r.UsageLine()}, func(line string) bool { return line == "" })}, field{"unused", r.UnusedNames(3)})
}

func slotName(slot report.Slot) string {
	name := joinPresent("/", slot.Name, slot.ID)
	if !slot.Rendered {
		name += " (not drawn)"
	}
	return name
}

func relaxations(r *report.Report) []field {
	return present(field{"switched off", r.Scenario.SwitchedOff}, field{"allowed", r.Scenario.Allowed})
}

// watcher is an observer or a check.
type watcher struct {
	name string
	report.Coverage
}

func (w watcher) off() bool { return w.Mode == "off" }

// idle reports whether it had nothing to look at, as opposed to being unable to look.
func (w watcher) idle() bool { return !w.Available && strings.HasPrefix(w.reason(), report.NotRun) }

func (w watcher) reason() string {
	if len(w.Limitations) == 0 {
		return "no reason was recorded"
	}
	return w.Limitations[0]
}

func watchers(r *report.Report) []watcher {
	var all []watcher
	add := func(kind string, coverage map[string]report.Coverage) {
		for _, name := range slices.Sorted(maps.Keys(coverage)) {
			all = append(all, watcher{name + " " + kind, coverage[name]})
		}
	}
	add("observer", r.ObserverCoverage)
	add("check", r.CheckCoverage)
	return all
}

// unavailable labels the watchers that could not look with the reason, which several often share.
func unavailable(r *report.Report) []field {
	var gaps []field
	for _, w := range watchers(r) {
		if w.Available || w.off() || w.idle() {
			continue
		}
		if i := slices.IndexFunc(gaps, func(gap field) bool { return gap.label == w.reason() }); i >= 0 {
			gaps[i].values = append(gaps[i].values, w.name)
		} else {
			gaps = append(gaps, field{w.reason(), []string{w.name}})
		}
	}
	return gaps
}

// tallies gives a summary's counts: verdicts by exit code, finding codes by frequency.
func tallies(summary *report.Summary) []field {
	if summary == nil {
		return nil
	}
	var verdicts []string
	for _, v := range report.Verdicts {
		if n := summary.Verdicts[v]; n > 0 {
			verdicts = append(verdicts, fmt.Sprintf("%d %s", n, verdictName(v)))
		}
	}
	codes := slices.SortedFunc(maps.Keys(summary.Codes), func(a, b report.Code) int {
		return cmp.Or(cmp.Compare(summary.Codes[b], summary.Codes[a]), cmp.Compare(a, b))
	})
	return present(
		field{"legs", verdicts},
		field{"codes", mapped(codes, func(c report.Code) string { return fmt.Sprintf("%d %s", summary.Codes[c], c) })},
	)
}

func agreement(repeats *report.Repeatability) string {
	outcome := "they agree"
	if !repeats.Consistent {
		outcome = "they disagree"
	}
	if repeats.CompletedRuns < 2 {
		outcome = "too few to compare"
	}
	return fmt.Sprintf("%d of %d completed; %s", repeats.CompletedRuns, repeats.RequestedRuns, outcome)
}

func wallTimeMs(r *report.Report) int64 { return max(0, r.EndedAt.Sub(r.StartedAt).Milliseconds()) }

func duration(ms int64) string {
	switch {
	case ms < 1000:
		return fmt.Sprintf("%dms", ms)
	case ms < 59_950:
		return fmt.Sprintf("%.1fs", float64(ms)/1000)
	}
	seconds := (ms + 500) / 1000
	return fmt.Sprintf("%dm%02ds", seconds/60, seconds%60)
}

// listed joins the first few values, each through show, and counts the rest.
func listed(values []string, most int, show func(string) string) string {
	return words.List(mapped(values, show), most)
}

func joinPresent(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

func mapped[T any](items []T, text func(T) string) []string {
	out := make([]string, len(items))
	for i, item := range items {
		out[i] = text(item)
	}
	return out
}
