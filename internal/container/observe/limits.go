package observe

import (
	"errors"
	"os"
	"regexp"
	"syscall"
)

// Counters of the container's control group, in version 2 and version 1.
var limitCounters = []struct {
	resource, file string
	hit            *regexp.Regexp
}{
	{"memory", "memory.events", regexp.MustCompile(`(?m)^oom [1-9]`)},
	{"memory", "memory/memory.oom_control", regexp.MustCompile(`(?m)^oom_kill [1-9]`)},
	{"processes", "pids.events", regexp.MustCompile(`(?m)^max [1-9]`)},
	{"processes", "pids/pids.events", regexp.MustCompile(`(?m)^max [1-9]`)},
}

// Exhausted names a resource whose limit the container has hit, or returns "". dirs are its writable file systems.
func Exhausted(dirs ...string) string {
	for _, dir := range dirs {
		if isFull(dir) {
			return "disk"
		}
	}
	for _, counter := range limitCounters {
		if text, _ := os.ReadFile("/sys/fs/cgroup/" + counter.file); counter.hit.Match(text) {
			return counter.resource
		}
	}
	return ""
}

func isFull(dir string) bool {
	file, err := os.CreateTemp(dir, "")
	if err == nil {
		defer os.Remove(file.Name())
		defer file.Close()
		_, err = file.Write(make([]byte, 1<<20))
	}
	return errors.Is(err, syscall.ENOSPC)
}
