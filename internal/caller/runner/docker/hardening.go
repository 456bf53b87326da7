package docker

import (
	"context"
	_ "embed"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"os"

	"github.com/docker/docker/api/types/container"

	"github.com/org/dsh-testkit/internal/caller/runner"
)

// The owned root must not lie under /tmp, and the host's temp directory must, or bwrap's private /tmp would not show.
const (
	workDir = "/work"
	tempDir = "/tmp"
)

// Limits on one container. Files count against memory, so the two file systems together stay below it.
const (
	memoryBytes         = 6 << 30
	workSize, workFiles = "4g", 1_000_000
	tempSize, tempFiles = "512m", 200_000
	maxTasks            = 1024
	maxCPUs             = 4
)

// defaultProfile is Docker's default seccomp profile. A test keeps it current.
//
//go:embed seccomp-default.json
var defaultProfile []byte

// seccompProfile returns the default, with the calls that bwrap needs where the spec allows them.
func seccompProfile(spec runner.Spec) ([]byte, error) {
	if !spec.UserNamespaces {
		return defaultProfile, nil
	}
	var profile struct {
		Rules []any          `json:"syscalls"`
		Rest  jsontext.Value `json:",embed"`
	}
	if err := json.Unmarshal(defaultProfile, &profile); err != nil {
		return nil, err
	}
	profile.Rules = append(profile.Rules, map[string]any{"names": []string{"clone", "mount", "pivot_root", "umount2", "unshare"}, "action": "SCMP_ACT_ALLOW"})
	return json.Marshal(profile)
}

// containerUser is the caller, or an unprivileged user when the caller is root or has no number.
func containerUser() (uid, gid int) {
	const unprivileged = 65532
	if uid, gid = os.Getuid(), os.Getgid(); uid <= 0 {
		return unprivileged, unprivileged
	} else if gid == 0 {
		gid = unprivileged
	}
	return uid, gid
}

// hardened returns the settings that all engines take.
func hardened(imageID string, spec runner.Spec) (*container.Config, *container.HostConfig) {
	uid, gid := containerUser()
	const mount = "rw,exec,nosuid,nodev,mode=0755,size="
	config := &container.Config{
		Image: imageID, User: fmt.Sprintf("%d:%d", uid, gid), WorkingDir: "/",
		Entrypoint: []string{"/" + workerPath}, Cmd: []string{runner.WorkerArgument}, Env: []string{runner.WorkerVariable + "=1"},
		// With StdinOnce the worker sees the end of its stream when the controller dies, and ends itself.
		OpenStdin: true, StdinOnce: true, AttachStdin: true, AttachStdout: true, AttachStderr: true,
		Healthcheck: &container.HealthConfig{Test: []string{"NONE"}},
	}
	const period = 100_000 // microseconds
	host := &container.HostConfig{
		AutoRemove: true, ReadonlyRootfs: true, NetworkMode: "none", IpcMode: container.IPCModePrivate,
		CapDrop: []string{"ALL"}, SecurityOpt: []string{"no-new-privileges"},
		// The worker is the init process. Docker's own would hold the stream open to any process of the same user, through /proc/1/fd.
		Init: new(false),
		// The default driver would store the raw stream on the daemon's disk.
		LogConfig: container.LogConfig{Type: "none"},
		Tmpfs:     map[string]string{workDir: mount + workSize, tempDir: mount + tempSize},
		Resources: container.Resources{
			Memory: memoryBytes, MemorySwap: memoryBytes, PidsLimit: new(int64(maxTasks)), CPUPeriod: period, CPUQuota: maxCPUs * period,
			Ulimits: []*container.Ulimit{{Name: "core"}},
		},
	}
	if spec.UserNamespaces { // the engine's AppArmor profile denies every mount
		host.SecurityOpt = append(host.SecurityOpt, "apparmor=unconfined")
	}
	return config, host
}

// createOnDocker adds the settings that only Docker takes.
func (r *Runner) createOnDocker(ctx context.Context, imageID string, spec runner.Spec) (container.CreateResponse, error) {
	config, host := hardened(imageID, spec)
	uid, gid := containerUser()
	for dir, files := range map[string]int{workDir: workFiles, tempDir: tempFiles} {
		host.Tmpfs[dir] += fmt.Sprintf(",uid=%d,gid=%d,nr_inodes=%d", uid, gid, files)
	}
	if spec.UserNamespaces {
		profile, err := seccompProfile(spec)
		if err != nil {
			return container.CreateResponse{}, err
		}
		host.SecurityOpt = append(host.SecurityOpt, "seccomp="+string(profile))
		// Newer hosts mount a new /proc, which the kernel refuses while parts of the old one are masked.
		host.MaskedPaths, host.ReadonlyPaths = []string{}, []string{}
	}
	return r.create(ctx, config, host)
}
