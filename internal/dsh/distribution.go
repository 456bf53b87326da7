package dsh

import (
	"regexp"
	"strings"

	"github.com/Masterminds/semver/v3"
)

// WheelProject is the Python package in which DeepSeek publishes the host as one executable.
const WheelProject = "deepseek-harness-runtime-bin"

var wheelVersion = regexp.MustCompile(`^(\d+\.\d+\.\d+)(?:(a|b|rc)(\d+))?(\.post\d+)?$`)

// VersionOfWheel gives the release that a wheel's version stands for: 0.2.1rc2 is 0.2.1-rc.2.
// It is nil for a development build, such as the placeholder that reserved the name.
func VersionOfWheel(version string) *semver.Version {
	match := wheelVersion.FindStringSubmatch(version)
	if match == nil {
		return nil
	}
	text := match[1]
	if match[2] != "" {
		text += "-" + map[string]string{"a": "alpha", "b": "beta", "rc": "rc"}[match[2]] + "." + match[3]
	}
	parsed, _ := semver.StrictNewVersion(text + strings.Replace(match[4], ".", "+", 1))
	return parsed
}
