package controller

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/Masterminds/semver/v3"

	"github.com/org/dsh-testkit/internal/caller/compat"
	"github.com/org/dsh-testkit/internal/dsh"
	"github.com/org/dsh-testkit/internal/shared/report"
)

// Comparison turns a plan of one plugin into a search for the hosts that it works on.
type Comparison struct {
	// Hosts are the candidates; with none, every published one is.
	Hosts []string
	// All runs every candidate, instead of bisecting.
	All bool
}

// search is a comparison in progress.
type search struct {
	*run
	plugin *Plugin
	found  *report.Compat
	// offered holds the API that the plugin names, by host.
	offered map[string][]report.HostAPI
}

// compare runs hosts round by round, until the search is over or the run itself goes wrong.
func (r *run) compare() (*report.Report, string, error) {
	s := &search{run: r, plugin: r.Plugins[0], found: &report.Compat{}, offered: map[string][]report.HostAPI{}}
	if err := s.listCandidates(); err != nil {
		return nil, "", err
	}
	if err := r.createOutput(); err != nil {
		return nil, "", err
	}
	s.declare(dsh.RangesOf(s.plugin.Subject.Manifest).Texts())
	for goesOn := true; goesOn; {
		names := compat.Next(s.found.Hosts, r.Comparison.All)
		if _, err := r.runLegs(s.legsOn(names)); err != nil {
			return nil, r.Dir, err
		}
		goesOn = len(names) > 0
		for _, name := range names {
			settled, err := s.record(name)
			if err != nil {
				return nil, r.Dir, err
			}
			goesOn = goesOn && settled
		}
	}
	compat.Conclude(s.found, s.offered)
	r.Compat, r.Run.Command = s.found, s.plugin.Command(Matrix{Hosts: r.Comparison.Hosts, Nodes: s.plugin.Scenario.Node, Sandboxes: s.plugin.Scenario.Sandbox})
	joined, err := r.join(0)
	return joined, r.Dir, err
}

func (s *search) listCandidates() (err error) {
	if err := s.resolveSources(s.plugin); err != nil {
		return err
	}
	if s.plugin.nodes, err = s.chooseNodes(s.plugin); err != nil {
		return err
	}
	b := s.baseFor(s.plugin.nodes[0])
	names, err := s.candidateNames(b)
	if err != nil {
		return err
	}
	versions := map[string]*semver.Version{}
	for _, name := range names {
		if versions[string(name)] != nil {
			continue
		}
		version, err := b.versionOf(name)
		if err != nil {
			return err
		}
		versions[string(name)] = version
		s.found.Hosts = append(s.found.Hosts, report.CompatHost{Name: string(name), Version: version.Original(), Outcome: report.Untried})
	}
	slices.SortStableFunc(s.found.Hosts, func(a, b report.CompatHost) int { return versions[a.Name].Compare(versions[b.Name]) })
	return nil
}

// candidateNames gives the named hosts, or else npm's releases and the wheels.
func (s *search) candidateNames(b *base) (names []HostName, err error) {
	for _, wanted := range s.Comparison.Hosts {
		name, err := b.exactHost(HostName(wanted))
		if err != nil {
			return nil, inputOf("--dsh: ", err)
		}
		names = append(names, name)
	}
	if len(names) > 0 {
		return names, nil
	}
	releases, _, err := s.versions(dsh.PackageName)
	if err != nil {
		return nil, err
	}
	for _, release := range newestFirst(releases) {
		names = append(names, HostName(release.Original()))
	}
	wheels, err := b.wheels()
	if finding, ok := errors.AsType[report.Finding](err); ok && finding.Code == report.PipMissing {
		s.found.Unlisted, err = "The wheels are not among the candidates, since pip3 is not on the PATH.", nil
	}
	if names = append(names, wheels...); err == nil && len(names) == 0 {
		err = report.RegistryUnavailable.Errorf("The registry has no release of %s.", dsh.PackageName)
	}
	return names, err
}

// versionOf installs a build to ask it, since its path says nothing.
func (b *base) versionOf(name HostName) (*semver.Version, error) {
	if version := name.Version(); version != nil {
		return version, nil
	}
	host, err := b.host(name)
	if err != nil {
		return nil, err
	}
	version, err := semver.NewVersion(host.Host.Version)
	if err != nil {
		return nil, fmt.Errorf("read the version of DSH %s: %w", name, err)
	}
	return version, nil
}

func (s *search) declare(ranges []string) {
	s.found.Declared = ranges
	for i, host := range s.found.Hosts {
		s.found.Hosts[i].Declared = dsh.InRanges(host.Version, ranges...)
	}
}

func (s *search) indexOf(name string) int {
	return slices.IndexFunc(s.found.Hosts, func(host report.CompatHost) bool { return host.Name == name })
}

// legsOn picks some hosts' legs out of those of all candidates, so that each has the same place whichever round runs it.
func (s *search) legsOn(names []string) []*leg {
	s.plugin.hosts = nil
	for _, host := range s.found.Hosts {
		s.plugin.hosts = append(s.plugin.hosts, hostChoice{Version: host.Name})
	}
	return slices.DeleteFunc(expand(s.Plan), func(l *leg) bool { return !slices.Contains(names, l.DSH) })
}

// record takes a host's outcome from its worst leg, and reports whether it has one.
func (s *search) record(name string) (settled bool, err error) {
	var worst *leg
	for _, l := range s.done {
		if l.DSH == name && (worst == nil || report.Worse(worst.Verdict, l.Verdict) != worst.Verdict) {
			worst = l
		}
	}
	if worst == nil { // an interrupt came first
		return false, nil
	}
	result, err := report.Load(filepath.Join(s.Dir, worst.Report))
	if err != nil {
		return false, err
	}
	if result.Subject.SourceDigest != "" { // only the tarball's manifest is sure to be known, and final
		s.declare(result.Subject.HostRanges)
	}
	host, cause := &s.found.Hosts[s.indexOf(name)], compat.FirstError(result)
	host.Outcome, host.Code, host.Cause = compat.Outcome(result), cause.Code, cause.Message
	s.offered[name] = result.Inventory.HostAPI
	return host.Outcome != report.Untried, nil
}
