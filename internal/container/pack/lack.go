package pack

import (
	"cmp"
	"context"
	"io"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/shared/manifest"
	"github.com/org/dsh-testkit/internal/shared/wire"
)

// Programs that a GitHub runner or an author's machine has, and that no devDependency brings.
const (
	toolchainPrograms = `git|make|python3?|g\+\+|gcc|c\+\+|cc|curl`
	systemPrograms    = toolchainPrograms + `|cargo|rustc|rustup|wasm-pack|go|tinygo|java|mvn|gradle|dotnet|swiftc?|xcrun|clang|cmake|zig|emcc|pip3?|uv|ruby|php|deno|` +
		`docker|gh|jq|yq|rsync|zip|unzip|7z|xz|wget|openssl|pwsh|powershell|cmd|zsh|ffmpeg|protoc|just|mise|dsh`
)

var (
	programMissing = regexp.MustCompile(`(?m)(?:^|[\s'"‘])(` + systemPrograms + `)['"’]?:? (?:(?:command )?not found|ENOENT|No such file)|command not found: (` + systemPrograms + `)$`)
	needsToolchain = regexp.MustCompile(`gyp ERR!|git executable|Git must be installed`)
	inToolchain    = regexp.MustCompile(`^(` + toolchainPrograms + `)$`)
	networkFailure = regexp.MustCompile(`ENOTFOUND|EAI_AGAIN|ENETUNREACH|ETIMEDOUT|ECONNRESET|fetch failed|Could not resolve host|CONNECT tunnel failed|tunneling socket|` +
		`Proxy response \(\d+\)|error sending request|Could not read from remote repository|could not read Username|ssh: not found|code E40[135]\b|ENEEDAUTH|FETCH_40[13]`)
	nodeMismatch   = regexp.MustCompile(`node: bad option|NODE_MODULE_VERSION|code EBAD(DEV)?ENGINES?|ERR_PNPM_(UNSUPPORTED_ENGINE|BAD_RUNTIME)|ERR_UNKNOWN_BUILTIN_MODULE`)
	historyMissing = regexp.MustCompile(`(?i)fatal: (not a git repo|no names found|no (annotated )?tags? |bad (object|revision)|ambiguous argument|unable to read|no upstream|needed a single)|no such remote`)
	fileMissing    = regexp.MustCompile(`ENOENT|No such file|Cannot find|Cannot read file|Could not resolve|not found|does not exist`)
)

// findLack records what a failed command shows that it lacked, and the layer that has it.
func (j *job) findLack(ctx context.Context, failed *failure, output string) (err error) {
	program := programMissing.FindStringSubmatch(output)
	outside := j.project.linksOutside(j.root)
	var missing []string
	if failed.Step == facts.RestoreDeps || saysInstallFailed.MatchString(output) { // a script may quote a 404 of any server
		missing = MissingSpecs(output)
	}
	switch {
	case j.wantedGit():
		failed.Lack, failed.Lacked = facts.LacksProgram, []string{"git"}
		j.pkg.Packing.Needs = wire.GitLayer
	case len(missing) > 0:
		failed.Lack, failed.Lacked, err = j.sortMissing(ctx, missing)
	case program != nil || needsToolchain.MatchString(output) && slices.Contains(j.Obtainable, wire.Toolchain):
		name := "make"
		if program != nil {
			name = cmp.Or(program[1], program[2])
		}
		failed.Lack, failed.Lacked = facts.LacksProgram, []string{name}
		if inToolchain.MatchString(name) && slices.Contains(j.Obtainable, wire.Toolchain) {
			j.pkg.Packing.Needs = wire.Toolchain
		}
	case networkFailure.MatchString(output):
		failed.Lack = facts.LacksNetwork
	case historyMissing.MatchString(output):
		failed.Lack = facts.LacksHistory
	case len(outside) > 0 || j.Source.Partial && fileMissing.MatchString(output):
		failed.Lack, failed.Lacked = facts.LacksFiles, outside
	default:
		err = j.checkNode(ctx, failed, nodeMismatch.MatchString(output))
	}
	return err
}

var saysInstallFailed = regexp.MustCompile(`npm (error|ERR!) code E(404|TARGET)|ERR_PNPM_|Server answered with HTTP 404`)

// sortMissing says what shows that the missing versions exist. An install names only the first that it meets, so the other pins are looked up.
func (j *job) sortMissing(ctx context.Context, specs []string) (facts.PackLack, []string, error) {
	locked, declared := j.project.locked(), j.project.declared()
	lack := facts.LacksIndirect
	for _, spec := range specs {
		name, wanted := SplitSpec(spec)
		switch direct, isDirect := declared[name]; {
		case slices.ContainsFunc(locked[name], func(version string) bool { return wanted == "" || inRange(version, wanted) }):
			lack = facts.LacksLocked
		case isDirect && (wanted == "" || wanted == direct):
			if listed, err := j.listsFrom(ctx, name, direct); !listed {
				return facts.LacksDeclared, []string{name + "@" + direct}, err
			}
		}
	}
	if lack != facts.LacksLocked {
		return lack, specs, nil
	}
	for _, name := range slices.Sorted(maps.Keys(j.project.plugin.AllDependencies())) {
		for _, version := range locked[name] {
			if j.Download(ctx, "/"+name+"/-/"+path.Base(name)+"-"+version+".tgz", func(io.Reader) error { return nil }) != nil && ctx.Err() == nil {
				specs = append(slices.DeleteFunc(specs, func(spec string) bool { return spec == name }), name+"@"+version)
			}
		}
	}
	slices.Sort(specs)
	return lack, slices.Compact(specs), nil
}

var lowestVersion = regexp.MustCompile(versionPart + `|\d+(\.\d+)?`)

// listsFrom reports whether the registry names the lowest version of a range, or a later one. Mirrors often keep only some.
func (j *job) listsFrom(ctx context.Context, name, wanted string) (bool, error) {
	lowest, err := semver.NewVersion(lowestVersion.FindString(wanted))
	if err != nil {
		return false, nil
	}
	outcome, err := j.run(ctx, "versions", j.area, npm, "view", name, "versions", "--json")
	return outcome.OK() && slices.ContainsFunc(lowestVersion.FindAllString(outcome.Stdout, -1), func(text string) bool {
		version, err := semver.NewVersion(text)
		return err == nil && !version.LessThan(lowest)
	}), err
}

// checkNode blames the image's Node where the output does, or where the project declares that it is built on another.
func (j *job) checkNode(ctx context.Context, failed *failure, isBlamed bool) error {
	ranges := []manifest.NodeRange{j.project.NodeRange(), j.project.plugin.NodeRange()}
	if name, wanted := j.project.DevEngine("runtime"); name == "node" {
		ranges = append(ranges, manifest.NodeRange(wanted))
	}
	if !isBlamed && cmp.Or(ranges...) == "" {
		return nil
	}
	outcome, err := j.run(ctx, "node", j.area, "node", "--version")
	version := strings.TrimPrefix(strings.TrimSpace(outcome.Stdout), "v")
	if isBlamed || slices.ContainsFunc(ranges, func(allowed manifest.NodeRange) bool { return !allowed.Allows(version) }) {
		failed.Lack, failed.Lacked = facts.LacksNode, []string{version}
	}
	return err
}

func inRange(version, wanted string) bool {
	allowed, err := semver.NewConstraint(wanted)
	parsed, versionErr := semver.NewVersion(version)
	return err == nil && versionErr == nil && allowed.Check(parsed)
}
