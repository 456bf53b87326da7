package docker

import (
	"encoding/json"
	"testing"

	"github.com/moby/profiles/seccomp"
	"github.com/opencontainers/runtime-spec/specs-go"

	"github.com/org/dsh-testkit/internal/dev/golden"
)

// The profile is generated, and not built at run time, because its library compiles only for Linux.
func TestUserNamespacesProfile_IsDockersDefaultPlusWhatBwrapCalls(t *testing.T) {
	profile := seccomp.DefaultProfile()
	profile.Syscalls = append(profile.Syscalls, &seccomp.Syscall{LinuxSyscall: specs.LinuxSyscall{
		Names: []string{"clone", "mount", "pivot_root", "umount2", "unshare"}, Action: specs.ActAllow,
	}})
	text, err := json.Marshal(profile)
	if err != nil {
		t.Fatal(err)
	}
	golden.Check(t, "seccomp-userns.json", append(text, '\n'))
}
