package manifest

import (
	"regexp"
	"slices"
	"strconv"

	"github.com/Masterminds/semver/v3"
)

// NodeRange is the value of engines.node. One that is empty or no range allows every Node.
type NodeRange string

// NodeRange returns engines.node, or "" for a manifest that is not known.
func (m *Manifest) NodeRange() NodeRange {
	if m == nil {
		return ""
	}
	return NodeRange(m.Engines["node"])
}

// Allows reports whether the range holds an exact version, such as v24.16.0.
func (r NodeRange) Allows(version string) bool {
	allowed, rangeErr := semver.NewConstraint(string(r))
	exact, err := semver.NewVersion(version)
	if rangeErr != nil || err != nil {
		return true
	}
	allowed.IncludePrerelease = true // as npm does for engines
	return allowed.Check(exact)
}

var bound = regexp.MustCompile(`(\d+)(\.\d+)(\.\d+)?`)

// AllowsMajor reports whether the range holds some release of a major version.
func (r NodeRange) AllowsMajor(major int) bool {
	name := strconv.Itoa(major)
	// What a range holds of a major lies at one of its ends, or beside one of the range's own bounds.
	candidates := []string{name, name + ".999.0"}
	for _, match := range bound.FindAllStringSubmatch(string(r), -1) {
		if version, err := semver.NewVersion(match[0]); err == nil && match[1] == name {
			candidates = append(candidates, version.String(), version.IncPatch().String(), version.IncMinor().String())
		}
	}
	return slices.ContainsFunc(candidates, r.Allows)
}
