package dsh

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"
	"go.yaml.in/yaml/v4"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/container/process"
	"github.com/org/dsh-testkit/internal/shared/words"
)

var (
	bundleHeading   = regexp.MustCompile(`^# == ([^,\s]+)`)
	ignoredEntry    = regexp.MustCompile(`(?m)^dsh: \[(\S+)\] (patch.*)$`)
	quotedID        = regexp.MustCompile(`"([^"]+)"`)
	yamlErrorAtLine = regexp.MustCompile(`YAMLException: (.+?) \((\d+):\d+\)`)
)

// Assemble asks the host for the config that it would boot. plugins are those installed, the newest last.
func (h *Host) Assemble(ctx context.Context, step string, plugins []*facts.Plugin) (facts.Config, error) {
	outcome, err := h.Runner.Run(ctx, h.command(step, "--profile", h.Profile, "--dump-config"))
	if err != nil {
		return facts.Config{}, err
	}
	config := h.readConfig(outcome, plugins[len(plugins)-1])
	config.HostCopies = h.hostCopies(config.Rows, plugins)
	return config, nil
}

func (h *Host) readConfig(outcome process.Outcome, plugin *facts.Plugin) (config facts.Config) {
	var document yaml.Node // nodes, since values carry !!js tags
	if err := yaml.Unmarshal([]byte(outcome.Stdout), &document); !outcome.OK() || err != nil || len(document.Content) == 0 {
		return facts.Config{Failure: h.patchFailure(plugin.Bundle.Patches, outcome.Stderr)}
	}
	lines, read, bundle := strings.Split(outcome.Stdout, "\n"), 0, ""
	for _, node := range document.Content[0].Content {
		for ; read < min(node.Line, len(lines)); read++ {
			if heading := bundleHeading.FindStringSubmatch(lines[read]); heading != nil {
				bundle = heading[1]
			}
		}
		config.Rows = append(config.Rows, rowsOf(node, bundle)...)
	}
	for _, match := range ignoredEntry.FindAllStringSubmatch(outcome.Stderr, 20) {
		config.Ignored = append(config.Ignored, facts.IgnoredEntry{Bundle: match[1], Reason: strings.TrimPrefix(match[2], "patch: "), ID: lastGroup(quotedID, match[2])})
	}
	return config
}

// rowsOf returns a row, and after it those of a group.
func rowsOf(node *yaml.Node, bundle string) []facts.ConfigRow {
	fields := map[string]*yaml.Node{"id": {}, "name": {}, "group": {}, "config": {}}
	for i := 0; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
		fields[node.Content[i].Value] = node.Content[i+1]
	}
	rows := []facts.ConfigRow{{ID: fields["id"].Value, Module: fields["name"].Value, Bundle: bundle}}
	if fields["group"].Value != "true" {
		digest := xxhash.New()
		flatten(node, digest)
		rows[0].Digest = fmt.Sprintf("%x", digest.Sum64())
		return rows
	}
	for _, child := range fields["config"].Content {
		rows = append(rows, rowsOf(child, bundle)...)
	}
	return rows
}

func flatten(node *yaml.Node, into io.Writer) {
	fmt.Fprintf(into, "%s %q %d\n", node.Tag, node.Value, len(node.Content))
	for _, child := range node.Content {
		flatten(child, into)
	}
}

func (h *Host) patchFailure(patches []string, stderr string) *facts.PatchFailure {
	failure := &facts.PatchFailure{
		Patch:       patches[max(slices.IndexFunc(patches, func(file string) bool { return strings.Contains(stderr, file) }), 0)],
		Reason:      h.Tidy(cmp.Or(lastGroup(thrownError, stderr), words.Excerpt(stderr), "it printed no config")),
		ListRefused: strings.Contains(stderr, "ERR_INVALID_ARG_TYPE") && strings.Contains(stderr, "Array"),
	}
	if match := yamlErrorAtLine.FindStringSubmatch(stderr); match != nil {
		failure.Reason = match[1]
		failure.Line, _ = strconv.Atoi(match[2])
	}
	return failure
}

// hostCopies lists the packages in the profile that replace one which the host's rows, or Cordis itself, are loaded from.
func (h *Host) hostCopies(rows []facts.ConfigRow, plugins []*facts.Plugin) []string {
	names := []string{hostScope + "cordis"}
	for _, row := range rows {
		if isHostModule(row.Module) && !slices.ContainsFunc(plugins, func(p *facts.Plugin) bool { return p.Name == row.Bundle }) {
			names = append(names, packagePrefix.FindString(row.Module))
		}
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool {
		_, err := os.Stat(filepath.Join(h.InstallDir(), name))
		return err != nil
	})
}
