// Package github holds the steps of the GitHub action: annotations, the job summary, outputs and the Check.
package github

import (
	"context"
	"io"

	"github.com/spf13/cobra"
)

// Deps is what the steps need from the process and from the rest of the CLI.
type Deps struct {
	Getenv         func(string) string
	Stdout, Stderr io.Writer
	Version        string
	// Run is the whole CLI, in this process. It returns the exit code.
	Run func(ctx context.Context, args []string, stdout, stderr io.Writer) int
}

// Command returns `dsh-test github`, whose subcommands action.yml calls.
func Command(Deps) *cobra.Command {
	return &cobra.Command{Use: "github", Short: "Steps of the GitHub action", Args: cobra.NoArgs}
}
