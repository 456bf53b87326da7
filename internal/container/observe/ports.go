package observe

import (
	"fmt"
	"net"
	"slices"
	"strconv"

	"github.com/prometheus/procfs"

	"github.com/org/dsh-testkit/internal/container/facts"
)

// ListeningPorts lists the TCP ports on which the given processes listen.
func ListeningPorts(pids []int) ([]facts.Port, error) {
	const listening = 0x0a
	proc, err := procfs.NewDefaultFS()
	if err != nil {
		return nil, err
	}
	sockets, err := proc.NetTCP() //nolint:staticcheck // its successor, netlink, needs a kernel module that a container cannot load
	if err != nil {
		return nil, err
	}
	version6, _ := proc.NetTCP6() //nolint:staticcheck // as above; absent where IPv6 is off
	var descriptors []string
	for _, pid := range pids {
		if process, err := proc.Proc(pid); err == nil {
			targets, _ := process.FileDescriptorTargets()
			descriptors = append(descriptors, targets...)
		}
	}
	var ports []facts.Port
	for _, socket := range append(sockets, version6...) {
		if socket.St == listening && slices.Contains(descriptors, fmt.Sprintf("socket:[%d]", socket.Inode)) {
			address := net.JoinHostPort(socket.LocalAddr.String(), strconv.FormatUint(socket.LocalPort, 10))
			ports = append(ports, facts.Port{Address: address, Exposed: !socket.LocalAddr.IsLoopback()})
		}
	}
	return ports, nil
}
