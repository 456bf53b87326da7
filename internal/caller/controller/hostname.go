package controller

import (
	"regexp"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/org/dsh-testkit/internal/dsh"
	"github.com/org/dsh-testkit/internal/shared/scenario"
	"github.com/org/dsh-testkit/internal/shared/wire"
)

const pypiPrefix = "pypi:"

var publishedHost = regexp.MustCompile(scenario.VersionPattern)

// HostName is a value of --dsh: an npm version, pypi: and a wheel's version, or the path of a build.
type HostName string

// IsPath reports whether it names a build on this machine, which only a flag may.
func (n HostName) IsPath() bool { return !publishedHost.MatchString(string(n)) }

// Form says how the host is packaged.
func (n HostName) Form() wire.HostForm {
	switch _, isPypi := n.pypiVersion(); {
	case isPypi, n.IsPath() && strings.HasSuffix(string(n), ".whl"):
		return wire.HostWheel
	case n.IsPath():
		return wire.HostTarballs
	}
	return wire.HostRelease
}

// Version is the release that the name stands for. It is nil where only the installed host can say.
func (n HostName) Version() *semver.Version {
	if version, isPypi := n.pypiVersion(); isPypi {
		return dsh.VersionOfWheel(version)
	}
	version, _ := semver.StrictNewVersion(string(n))
	return version
}

func (n HostName) pypiVersion() (string, bool) {
	version, found := strings.CutPrefix(string(n), pypiPrefix)
	return version, found && !n.IsPath()
}
