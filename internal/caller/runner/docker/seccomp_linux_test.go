package docker

import (
	"encoding/json/v2"
	"errors"
	"reflect"
	"testing"

	"github.com/moby/profiles/seccomp"
	"github.com/opencontainers/runtime-spec/specs-go"

	"github.com/org/dsh-testkit/internal/caller/runner"
	"github.com/org/dsh-testkit/internal/dev/golden"
)

// The profile is generated, and not built at run time, because its library compiles only for Linux.
func TestDefaultProfile_IsDockers(t *testing.T) {
	text, err := json.Marshal(seccomp.DefaultProfile())
	must(t, err)
	golden.Check(t, "seccomp-default.json", append(text, '\n'))
}

func TestSeccompProfile_AddsOnlyWhatBwrapCalls(t *testing.T) {
	text, err := seccompProfile(runner.Spec{UserNamespaces: true})
	must(t, err)
	var got, want seccomp.Seccomp
	must(t, errors.Join(json.Unmarshal(text, &got), json.Unmarshal(defaultProfile, &want)))
	want.Syscalls = append(want.Syscalls, &seccomp.Syscall{LinuxSyscall: specs.LinuxSyscall{
		Names: []string{"clone", "mount", "pivot_root", "umount2", "unshare"}, Action: specs.ActAllow,
	}})
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %s", text)
	}
}
