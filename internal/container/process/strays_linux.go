package process

import (
	"cmp"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/prometheus/procfs"
)

// The kernel offers no event for the end of a process that is not one's own child.
const pollInterval = 5 * time.Millisecond

// tree maps each live process to its children.
type tree map[int][]procfs.ProcStat

func readTree() tree {
	processes, _ := procfs.AllProcs()
	t := tree{}
	for _, process := range processes {
		if stat, err := process.Stat(); err == nil && stat.State != "Z" {
			t[stat.PPID] = append(t[stat.PPID], stat)
		}
	}
	return t
}

func (t tree) below(pid int) []procfs.ProcStat {
	var found []procfs.ProcStat
	for _, child := range t[pid] {
		found = append(append(found, child), t.below(child.PID)...)
	}
	return found
}

// strays lists the descendants that are neither below a running command nor in its session.
func strays() []procfs.ProcStat {
	children.Lock()
	defer children.Unlock()
	t := readTree()
	var found []procfs.ProcStat
	for _, child := range t[os.Getpid()] {
		if children.running[child.Session] == nil {
			found = append(append(found, child), t.below(child.PID)...)
		}
	}
	return found
}

// Strays lists the processes that outlived their command, once those that are already ending have had the grace period.
func Strays(grace time.Duration) []Stray {
	left := strays()
	for deadline := time.Now().Add(grace); len(left) > 0 && time.Now().Before(deadline); left = strays() {
		time.Sleep(pollInterval)
	}
	list := make([]Stray, len(left))
	for i, stat := range left {
		var argv []string
		if process, err := procfs.NewProc(stat.PID); err == nil {
			argv, _ = process.CmdLine()
		}
		list[i] = Stray{PID: stat.PID, Command: cmp.Or(strings.Join(argv, " "), stat.Comm)}
	}
	return list
}

// KillStrays ends every process that outlived its command.
func KillStrays() { killUntilGone(strays) }

// KillAll ends every descendant of the worker, for good: nothing starts after it.
func KillAll() {
	children.Lock()
	children.ended = true
	children.Unlock()
	killUntilGone(func() []procfs.ProcStat { return readTree().below(os.Getpid()) })
}

func killUntilGone(list func() []procfs.ProcStat) {
	const patience = 3 * time.Second
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(pollInterval) {
		left := list()
		if len(left) == 0 {
			return
		}
		for _, stat := range left {
			// Every command has a session of its own, so the group holds only our descendants; it catches those being forked.
			if stat.PGRP > 1 && stat.PGRP != syscall.Getpgrp() {
				_ = syscall.Kill(-stat.PGRP, syscall.SIGKILL)
			}
			_ = syscall.Kill(stat.PID, syscall.SIGKILL)
		}
	}
}

// Family returns the ids of the command and its descendants.
func (p *Process) Family() []int {
	family := []int{p.pid}
	for _, stat := range readTree().below(p.pid) {
		family = append(family, stat.PID)
	}
	return family
}

// Descendants returns the ids of all of the worker's.
func Descendants() (pids []int) {
	for _, stat := range readTree().below(os.Getpid()) {
		pids = append(pids, stat.PID)
	}
	return pids
}

// KillTrees ends those strays that are, or descend from, one of the processes.
func KillTrees(pids []int) {
	if len(pids) == 0 {
		return
	}
	t := readTree()
	for _, stray := range strays() {
		if slices.Contains(pids, stray.PID) {
			for _, stat := range append(t.below(stray.PID), stray) {
				_ = syscall.Kill(stat.PID, syscall.SIGKILL)
			}
		}
	}
}
