package dsh

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/suggest"
)

// ConfigRow is one row of the assembled config.
type ConfigRow struct {
	ID, Module string
	// Bundle is the package that inserted it.
	Bundle string
	// Digest covers its settings, to tell when a patch has changed them.
	Digest string
}

// Key identifies the row across runs. The host gives a row without an id a random one.
func (r ConfigRow) Key() string {
	if r.ID == "" {
		return r.Module
	}
	return r.ID
}

// Config is the profile as the host assembles it.
type Config struct {
	Rows     []ConfigRow
	warnings string
}

var (
	bundleHeading = regexp.MustCompile(`^# == ([^,\s]+)`)
	ignoredEntry  = regexp.MustCompile(`(?m)^dsh: \[(\S+)\] (patch.*)$`)
	quotedID      = regexp.MustCompile(`"([^"]+)"`)
)

// Assemble asks the host for the config that it would boot. plugin is blamed when that fails.
func (h *Host) Assemble(ctx context.Context, step string, plugin *facts.Package) (*Config, error) {
	outcome, err := h.run(ctx, step, "--profile", h.Profile, "--dump-config")
	if err != nil {
		return nil, err
	}
	if !outcome.OK() {
		return nil, h.diagnosePatch(plugin, outcome.Stderr)
	}
	var document yaml.Node // nodes, since values carry !!js tags
	if err := yaml.Unmarshal([]byte(outcome.Stdout), &document); err != nil || len(document.Content) == 0 {
		return nil, report.PatchInvalid.Errorf("The host's --dump-config printed no YAML list: %v.", err)
	}
	config := &Config{warnings: outcome.Stderr}
	lines, read, bundle := strings.Split(outcome.Stdout, "\n"), 0, ""
	for _, node := range document.Content[0].Content {
		for ; read < min(node.Line, len(lines)); read++ {
			if heading := bundleHeading.FindStringSubmatch(lines[read]); heading != nil {
				bundle = heading[1]
			}
		}
		config.add(node, bundle)
	}
	return config, nil
}

func (c *Config) add(node *yaml.Node, bundle string) {
	fields := map[string]*yaml.Node{"id": {}, "name": {}, "group": {}, "config": {}}
	for i := 0; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
		fields[node.Content[i].Value] = node.Content[i+1]
	}
	row := ConfigRow{ID: fields["id"].Value, Module: fields["name"].Value, Bundle: bundle}
	if fields["group"].Value != "true" {
		var settings strings.Builder
		flatten(node, &settings)
		row.Digest = report.Digest([]byte(settings.String()))
		c.Rows = append(c.Rows, row)
		return
	}
	c.Rows = append(c.Rows, row)
	for _, child := range fields["config"].Content {
		c.add(child, bundle)
	}
}

func flatten(node *yaml.Node, into *strings.Builder) {
	fmt.Fprintf(into, "%s %q %d\n", node.Tag, node.Value, len(node.Content))
	for _, child := range node.Content {
		flatten(child, into)
	}
}

// Keys lists the keys of all rows.
func (c *Config) Keys() []string {
	keys := make([]string, len(c.Rows))
	for i, row := range c.Rows {
		keys[i] = row.Key()
	}
	return keys
}

// Trial is one plugin in one assembled profile. Its methods judge what the probe reports.
type Trial struct {
	*Host
	Plugin *facts.Package
	Config *Config
	// Rows are the rows that the plugin inserts, and ChangedRows the keys of others' that it changes.
	Rows        []ConfigRow
	ChangedRows []string

	duplicates []string
}

// NewTrial sorts the config's rows into the baseline's and the plugin's.
func (h *Host) NewTrial(plugin *facts.Package, config *Config) *Trial {
	t := &Trial{Host: h, Plugin: plugin, Config: config}
	seen := map[string]bool{}
	for _, row := range config.Rows {
		switch known, isKnown := h.Baseline.Rows[row.Key()]; {
		case row.ID != "" && seen[row.ID]:
			t.duplicates = append(t.duplicates, row.ID)
		case !isKnown:
			t.Rows = append(t.Rows, row)
		case known.Digest != row.Digest:
			t.ChangedRows = append(t.ChangedRows, row.Key())
		}
		seen[row.ID] = true
	}
	return t
}

// CheckConfig returns the warnings about the plugin's patch, and an error when the host cannot boot it.
func (t *Trial) CheckConfig() ([]report.Finding, error) {
	var findings []report.Finding
	for _, match := range ignoredEntry.FindAllStringSubmatch(t.Config.warnings, 20) {
		if match[1] != t.Plugin.Name {
			continue
		}
		finding := report.PatchIgnored.Warnf("The host skipped an entry of the patch: %s.", strings.TrimPrefix(match[2], "patch: ")).At(t.atRow(""))
		if id := quotedID.FindStringSubmatch(match[2]); id != nil {
			finding = finding.At(t.atRow(id[1]))
			if near := suggest.Close(id[1], t.Config.Keys()); near != "" && near != id[1] {
				finding = finding.WithFix("Did you mean the row %q? A new row belongs under `insert`.", near)
			}
		}
		findings = append(findings, finding)
	}
	if len(t.duplicates) > 0 {
		return findings, t.nameTaken("row", t.duplicates[0], t.atRow(t.duplicates[0]))
	}
	if len(t.Rows)+len(t.ChangedRows) > 0 {
		return findings, nil
	}
	if excluded := t.excludingPeers(t.Plugin); len(excluded) > 0 {
		return findings, report.BundleSkipped.Errorf("DSH %s left the plugin's rows out, and the peer range of %s excludes that version.", t.Version, excluded[0]).
			At(t.Plugin.AtKey("peerDependencies", excluded[0]))
	}
	empty := report.PatchEmpty.Errorf("The patch adds no row and changes none in the %s profile, so the plugin does nothing.", t.Profile).At(t.atRow(""))
	if len(findings) > 0 {
		empty = empty.At(findings[0].Position())
		empty.Message += " " + findings[0].Message
	}
	return []report.Finding{empty}, nil
}

// Owns reports whether a row of the running host is one that the plugin inserted.
func (t *Trial) Owns(row LiveRow) bool {
	return slices.ContainsFunc(t.Rows, func(own ConfigRow) bool { return own.ID == row.ID || own.ID == "" && own.Module == row.Name })
}

// atRow finds the line of a row's id or module in the plugin's patch.
func (t *Trial) atRow(value string) report.Position {
	patches := t.Plugin.Patches()
	if len(patches) == 0 {
		return t.Plugin.AtKey("dsh")
	}
	setting := regexp.MustCompile(`\b(id|name)["']?:\s*["']?` + regexp.QuoteMeta(strings.ToValidUTF8(value, "")) + `(["',}\s]|$)`)
	for _, patch := range patches {
		if text := setting.Find(t.Plugin.Read(patch)); value != "" && text != nil {
			return t.Plugin.AtText(patch, string(text))
		}
	}
	return t.Plugin.At(patches[0], 1)
}
