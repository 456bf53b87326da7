package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"time"
)

var actionSteps = []string{"plan", "run", "report", "finish"}

// timeAction runs the action's own steps as a runner would, on a warm cache, and prints the median of each.
func (b *bench) timeAction() {
	samples := map[string][]time.Duration{}
	for range rounds {
		b.time(whole(func(dir string) {
			workspace := filepath.Join(dir, "plugin")
			smallPlugin(workspace)
			writeFiles(dir, map[string]string{"outputs": "", "summary": ""})
			env := []string{
				"GITHUB_OUTPUT=" + filepath.Join(dir, "outputs"), "GITHUB_STEP_SUMMARY=" + filepath.Join(dir, "summary"),
				"GITHUB_WORKSPACE=" + workspace, "RUNNER_TEMP=" + dir, "DSH_TESTKIT_STATE=" + filepath.Join(dir, "dsh-testkit", "use-1"),
				"INPUT_DSH_VERSION=" + hostVersion, "INPUT_CACHE=true",
			}
			for _, step := range actionSteps {
				start := time.Now()
				run(workspace, env, b.binary, "github", step)
				samples[step] = append(samples[step], time.Since(start))
			}
		}))
	}
	for _, step := range actionSteps {
		fmt.Printf("| the action's step `%s` | %d |\n", step, median(samples[step]).Milliseconds())
	}
}

func median(samples []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(samples))[len(samples)/2]
}
