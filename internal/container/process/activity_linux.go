package process

import (
	"os"
	"slices"
	"time"

	"github.com/prometheus/procfs"
)

// SampleActivity looks at all of the worker's descendants.
func SampleActivity() Activity {
	var activity Activity
	all := readTree().below(os.Getpid())
	for _, stat := range all {
		activity.CPU += time.Duration(stat.CPUTime() * float64(time.Second))
		activity.PIDs = append(activity.PIDs, stat.PID)
	}
	// The main threads have been read already, and mostly settle it.
	activity.Runnable = slices.ContainsFunc(all, isRunnable) || slices.ContainsFunc(all, hasRunnableThread)
	return activity
}

// isRunnable counts a wait for the disk too, since that is as slow as the machine is busy.
func isRunnable(stat procfs.ProcStat) bool { return stat.State == "R" || stat.State == "D" }

func hasRunnableThread(process procfs.ProcStat) bool {
	threads, _ := procfs.AllThreads(process.PID) // it may have ended
	return slices.ContainsFunc(threads, func(thread procfs.Proc) bool {
		stat, err := thread.Stat()
		return err == nil && isRunnable(stat)
	})
}
