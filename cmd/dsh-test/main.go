// Command dsh-test takes a DeepSeek Harness plugin through its whole life on the real host.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/org/dsh-testkit/internal/caller/cli"
)

// version is set by release builds.
var version string

func main() {
	// Otherwise a write to a closed pipe kills the process, with no report and a container left. Children would inherit an Ignore.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	code := cli.Main(ctx, os.Args[1:], cli.Process{Environ: os.Environ(), Stdout: os.Stdout, Stderr: os.Stderr, Version: version})
	stop()
	os.Exit(code)
}
