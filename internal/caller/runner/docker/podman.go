package docker

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/docker/docker/api/types"
	"github.com/docker/docker/api/types/container"

	"github.com/org/dsh-testkit/internal/caller/runner"
)

const podmansOwnProfile = "Podman on another machine cannot read our seccomp profile. Its own applies, which lets every leg make user namespaces."

func isPodman(version types.Version) bool {
	return slices.ContainsFunc(version.Components, func(c types.ComponentVersion) bool { return c.Name == "Podman Engine" })
}

// createOnPodman raises the same walls as createOnDocker, in the terms that Podman takes.
func (r *Runner) createOnPodman(ctx context.Context, imageID string, spec runner.Spec) (container.CreateResponse, error) {
	config, host := hardened(imageID, spec)
	for dir := range host.Tmpfs { // U hands a mount to the container's user; only the memory limit bounds its files
		host.Tmpfs[dir] += ",U"
	}
	host.Tmpfs["/var/tmp"] = "ro" // Podman would mount a writable one
	if spec.UserNamespaces {
		host.SecurityOpt = append(host.SecurityOpt, "unmask=ALL")
	}
	// Podman takes a profile only as a path, and reads it during the call.
	profile, err := writeSeccompProfile(spec)
	defer os.Remove(profile)
	if err != nil {
		return container.CreateResponse{}, err
	}
	withProfile := *host
	withProfile.SecurityOpt = append(slices.Clip(host.SecurityOpt), "seccomp="+profile)
	created, err := r.create(ctx, config, &withProfile)
	if err != nil && strings.Contains(err.Error(), "opening seccomp profile failed") {
		created, err = r.create(ctx, config, host)
		created.Warnings = append(created.Warnings, podmansOwnProfile)
	}
	return created, err
}

func writeSeccompProfile(spec runner.Spec) (path string, err error) {
	profile, err := seccompProfile(spec)
	if err != nil {
		return "", err
	}
	file, err := os.CreateTemp("", "dsh-testkit-seccomp-*.json")
	if err != nil {
		return "", err
	}
	_, err = file.Write(profile)
	return file.Name(), errors.Join(err, file.Close())
}
