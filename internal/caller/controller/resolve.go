package controller

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/org/dsh-testkit/internal/caller/cache"
	"github.com/org/dsh-testkit/internal/caller/registry"
	"github.com/org/dsh-testkit/internal/caller/source"
	"github.com/org/dsh-testkit/internal/dsh"
	"github.com/org/dsh-testkit/internal/shared/manifest"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/suggest"
	"github.com/org/dsh-testkit/internal/shared/wire"
)

const (
	latest = "latest"
	// Past this many broken releases in a row, something other than the releases is wrong.
	mostPassedOver = 5
)

func (c *Controller) resolveSources(p *Plugin) error {
	for _, s := range p.sources() {
		if err := c.resolveSource(s); err != nil {
			return err
		}
	}
	return nil
}

// resolveSource looks an npm spec up. One that does not exist is bad input.
func (c *Controller) resolveSource(s *source.Source) error {
	if s.Kind != wire.Npm || s.URL != "" {
		return nil
	}
	version := s.Wanted
	if s.Mutable {
		versions, tags, err := c.versions(s.Name)
		if err != nil {
			return err
		}
		version = cmp.Or(tags[cmp.Or(s.Wanted, latest)], newestInRange(versions, s.Wanted), s.Wanted)
	}
	release, err := c.registry.Release(c.ctx, s.Name, version)
	if errors.Is(err, registry.ErrNotFound) {
		return c.checkPublished(s.Name, version)
	} else if err != nil {
		return err
	}
	s.URL, s.Manifest = registry.TarballPath(s.Name, release.Dist.Tarball), release.Manifest
	return nil
}

func (c *Controller) versions(name string) ([]string, map[string]string, error) {
	versions, tags, err := c.registry.Versions(c.ctx, name)
	switch {
	case !errors.Is(err, registry.ErrNotFound):
	case name == dsh.PackageName:
		err = report.RegistryUnavailable.Errorf("The registry does not have the host, %s.", name)
	default:
		err = Invalid(fmt.Errorf("the registry has no package %s", name))
	}
	return versions, tags, err
}

func (c *Controller) checkPublished(name, version string) error {
	versions, _, err := c.versions(name)
	if err != nil || slices.Contains(versions, version) {
		return err
	}
	return Invalid(fmt.Errorf("the registry has no version %q of %s; %s", version, name, suggest.OneOf(version, versions)))
}

func newestFirst(versions []string) []*semver.Version {
	var parsed []*semver.Version
	for _, text := range versions {
		if version, err := semver.StrictNewVersion(text); err == nil {
			parsed = append(parsed, version)
		}
	}
	slices.SortFunc(parsed, func(a, b *semver.Version) int { return b.Compare(a) })
	return parsed
}

func newestInRange(versions []string, wanted string) string {
	allowed, err := semver.NewConstraint(wanted)
	for _, version := range newestFirst(versions) {
		if err == nil && allowed.Check(version) {
			return version.Original()
		}
	}
	return ""
}

// hostChoice is a host version, and why newer ones were not used.
type hostChoice struct {
	Version    string
	PassedOver []string
}

// chooseHosts turns what the scenario says into exact versions.
func (c *Controller) chooseHosts(p *Plugin) ([]hostChoice, error) {
	if len(p.Scenario.DSH.Version) == 0 {
		choice, err := c.newestWorkingHost(p)
		return []hostChoice{choice}, err
	}
	var choices []hostChoice
	for _, wanted := range p.Scenario.DSH.Version {
		name, err := c.baseFor(p.nodes[0]).exactHost(HostName(wanted))
		if err != nil {
			return nil, inputOf(p.VersionAt, err)
		}
		version := string(name)
		if !slices.ContainsFunc(choices, func(known hostChoice) bool { return known.Version == version }) {
			choices = append(choices, hostChoice{Version: version})
		}
	}
	return choices, nil
}

// suitableHosts lists the releases up to `latest` that the plugin's ranges allow, the newest first.
func (c *Controller) suitableHosts(m *manifest.Manifest) ([]string, error) {
	versions, tags, err := c.versions(dsh.PackageName)
	if err != nil {
		return nil, err
	}
	newest, _ := semver.StrictNewVersion(tags[latest])
	var suitable []string
	ranges := dsh.RangesOf(m).Texts()
	for _, version := range newestFirst(versions) {
		if (newest == nil || !version.GreaterThan(newest)) && dsh.InRanges(version.Original(), ranges...) {
			suitable = append(suitable, version.Original())
		}
	}
	if len(suitable) == 0 {
		return nil, Invalid(fmt.Errorf("no DSH release up to %s satisfies the ranges in package.json (%s); widen them, or name a host with --dsh, such as pypi:latest",
			tags[latest], strings.Join(ranges, ", ")))
	}
	return suitable, nil
}

// newestWorkingHost finds one release that works on each of the plugin's Nodes, so that its legs can be compared.
func (c *Controller) newestWorkingHost(p *Plugin) (hostChoice, error) {
	identities, err := c.identities(p.nodes)
	if err != nil {
		return hostChoice{}, err
	}
	ranges := dsh.RangesOf(p.Subject.Manifest).Texts()
	entry := cache.Entry[hostChoice]{
		Key:   cache.Key("choice", identities, c.hostRegistries(), ranges, p.Scenario.Profile, c.HostResolution),
		Label: "the default host for " + cmp.Or(strings.Join(ranges, ", "), "a plugin with no range"), MaxAge: day,
	}
	return remembered(c, entry, func() (choice hostChoice, keep bool, err error) {
		suitable, err := c.suitableHosts(p.Subject.Manifest)
		for _, choice.Version = range suitable[:min(len(suitable), mostPassedOver)] {
			for _, node := range p.nodes {
				if _, err = c.baseFor(node).prepareSetup(target{host: HostName(choice.Version), profile: p.Scenario.Profile}, nil); err != nil {
					break
				}
			}
			broken, ok := errors.AsType[report.Finding](err)
			if !ok || broken.Code != report.HostBroken {
				break
			}
			choice.PassedOver = append(choice.PassedOver, broken.Message)
		}
		return choice, true, err
	})
}
