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
		log.Fatal("usage: go run ./internal/bench BINARY, with Node 24 first on the PATH")
	}
	b := &bench{binary: must(filepath.Abs(os.Args[1])), root: must(os.MkdirTemp("", "dsh-testkit-bench-"))}
	defer os.RemoveAll(b.root)
	references := b.setUpReferences()

	// Interleaved, so that both see the same machine.
	times := b.medians(rounds, references.floor, b.product(smallPlugin))
	b.floor = times[0]
	fmt.Println("| Run | Seconds | Times the floor |\n|---|---|---|")
	b.print("floor", b.floor)
	b.print("warm run", times[1])
	b.print("from scratch", b.once(references.scratch))
	b.print("first run", b.once(func(dir string) {
		b.test(dir, smallPlugin, []string{"DSH_TESTKIT_CACHE=" + filepath.Join(dir, "cache")})
	}))
	b.print("`--suite full`", b.medians(3, b.product(smallPlugin, "--suite", "full"))[0])
	b.print("warm run, deeper checks off", b.medians(rounds, b.product(withoutChecks))[0])
	for _, shape := range shapes {
		b.print(shape.name, b.medians(shape.rounds, b.product(shape.write))[0])
	}
	fmt.Println("\n| Command | Milliseconds |\n|---|---|")
	for name, args := range map[string][]string{"`--help`": {"--help"}, "a refused scenario": {"--config", b.badScenario()}} {
		took := b.medians(20, func(dir string) func() { return func() { _ = exec.Command(b.binary, args...).Run() } })[0]
		fmt.Printf("| %s | %d |\n", name, took.Milliseconds())
	}
	b.timeAction()
}

// A job sets up in an empty directory, and returns the part to time.
type job func(dir string) func()

func (b *bench) product(write func(dir string), flags ...string) job {
	return func(dir string) func() {
		write(filepath.Join(dir, "plugin"))
		return func() { b.test(dir, nil, nil, flags...) }
	}
}

func (b *bench) test(dir string, write func(string), env []string, flags ...string) {
	if write != nil {
		write(filepath.Join(dir, "plugin"))
	}
	run(filepath.Join(dir, "plugin"), env, append([]string{b.binary, ".", "--dsh", hostVersion, "--output", filepath.Join(dir, "out")}, flags...)...)
}

func (b *bench) once(timed func(dir string)) time.Duration {
	return b.time(func(dir string) func() { return func() { timed(dir) } })
}

func (b *bench) time(j job) time.Duration {
	dir := must(os.MkdirTemp(b.root, ""))
	defer os.RemoveAll(dir)
	timed := j(dir)
	start := time.Now()
	timed()
	return time.Since(start)
}

// medians runs the jobs in turn, after one round that only warms the caches.
func (b *bench) medians(count int, jobs ...job) []time.Duration {
	samples := make([][]time.Duration, len(jobs))
	for range count + 1 {
		for i, j := range jobs {
			samples[i] = append(samples[i], b.time(j))
		}
	}
	medians := make([]time.Duration, len(jobs))
	for i := range jobs {
		medians[i] = median(samples[i][1:])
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
