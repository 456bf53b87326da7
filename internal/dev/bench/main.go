// Command bench times dsh-test beside two references, in one run. docs/performance.md explains the rows.
package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	hostVersion = "0.1.0-rc.8"
	rounds      = 5
)

type bench struct {
	binary, root string
	floor        time.Duration
}

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: go run ./internal/dev/bench BINARY, with Node 26 first on the PATH")
	}
	b := &bench{binary: must(filepath.Abs(os.Args[1])), root: must(os.MkdirTemp("", "dsh-testkit-bench-"))}
	defer os.RemoveAll(b.root)
	references := b.setUpReferences()

	fmt.Println("| Run | Seconds | Times the floor |\n|---|---|---|")
	b.compare(rounds, []row{
		{"floor", references.floor},
		{"warm run", b.product(smallPlugin)},
		{"warm run, deeper checks off", b.product(withoutChecks)},
		{"with a client", b.product(withClient)},
		{"typical: a client, a 3 s timer, stored data", b.product(typicalPlugin)},
		{"`--suite full`", b.product(smallPlugin, "--suite", "full")},
		{"from scratch", whole(references.scratch)},
		{"first run", b.firstRun},
	})
	for _, large := range largePlugins {
		b.print(large.name, b.time(b.product(large.write)))
	}
	fmt.Println("\n| Command | Milliseconds |\n|---|---|")
	for name, args := range map[string][]string{"`--help`": {"--help"}, "a refused scenario": {"--config", b.badScenario()}} {
		took := b.medians(20, whole(func(string) { _ = exec.Command(b.binary, args...).Run() }))[0]
		fmt.Printf("| %s | %d |\n", name, took.Milliseconds())
	}
	b.timeAction()
}

// A job sets up in an empty directory, and returns the part to time.
type job func(dir string) func()

type row struct {
	name string
	job  job
}

// compare prints the rows against the first.
func (b *bench) compare(count int, rows []row) {
	var jobs []job
	for _, r := range rows {
		jobs = append(jobs, r.job)
	}
	times := b.medians(count, jobs...)
	b.floor = times[0]
	for i, r := range rows {
		b.print(r.name, times[i])
	}
}

func (b *bench) product(write func(dir string), flags ...string) job {
	return func(dir string) func() {
		write(filepath.Join(dir, "plugin"))
		return func() { b.test(dir, nil, flags...) }
	}
}

func (b *bench) firstRun(dir string) func() {
	smallPlugin(filepath.Join(dir, "plugin"))
	return func() { b.test(dir, []string{"DSH_TESTKIT_CACHE=" + filepath.Join(dir, "cache")}) }
}

func (b *bench) test(dir string, env []string, flags ...string) {
	run(filepath.Join(dir, "plugin"), env, append([]string{b.binary, ".", "--dsh", hostVersion, "--output", filepath.Join(dir, "out")}, flags...)...)
}

// whole is a job with no set-up.
func whole(timed func(dir string)) job {
	return func(dir string) func() { return func() { timed(dir) } }
}

func (b *bench) time(j job) time.Duration {
	dir := must(os.MkdirTemp(b.root, ""))
	timed := j(dir)
	run(dir, nil, "sync") // or this job would pay for the writes of the last
	start := time.Now()
	timed()
	return time.Since(start)
}

// medians runs the jobs in turn, so that all see the same machine. A first round that fills a cache falls outside the median.
func (b *bench) medians(count int, jobs ...job) []time.Duration {
	samples := make([][]time.Duration, len(jobs))
	for range count {
		for i, j := range jobs {
			samples[i] = append(samples[i], b.time(j))
		}
	}
	medians := make([]time.Duration, len(jobs))
	for i := range jobs {
		medians[i] = median(samples[i])
	}
	return medians
}

func (b *bench) print(name string, took time.Duration) {
	fmt.Printf("| %s | %.2f | %.2f |\n", name, took.Seconds(), took.Seconds()/b.floor.Seconds())
}

func (b *bench) badScenario() string {
	writeFiles(b.root, map[string]string{"bad.yaml": "schemaVersion: 1\nexpect:\n  tols: []\n"})
	return filepath.Join(b.root, "bad.yaml")
}

func run(dir string, env []string, argv ...string) {
	command := exec.Command("env", slices.Concat(env, argv)...) // env looks the program up in the new PATH
	command.Dir = dir
	if output, err := command.CombinedOutput(); err != nil {
		log.Fatalf("%s: %v\n%s", strings.Join(argv, " "), err, output)
	}
}

func writeFiles(dir string, files map[string]string) {
	for name, text := range files {
		path := filepath.Join(dir, name)
		must(0, os.MkdirAll(filepath.Dir(path), 0o755))
		must(0, os.WriteFile(path, []byte(text), 0o644))
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
