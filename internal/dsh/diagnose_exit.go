package dsh

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/org/dsh-testkit/internal/container/process"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/words"
)

// ending is all that is known of why a host ended.
type ending struct {
	Notes
	process.Outcome
}

func endingOf(i *Instance) ending {
	select {
	case <-i.silent:
	case <-time.After(time.Second): // a stray holds the probe's pipe
	}
	e := ending{i.Notes(), i.Output()}
	if cause := lastGroup(thrownError, e.Stderr); len(e.fatal) == 0 && e.exitedAt == nil && e.Signal == "" && cause != "" {
		e.fatal = []Failure{{Message: cause, Stack: e.Stderr[max(len(e.Stderr)-16<<10, 0):]}}
	}
	return e
}

// describe words an ending, and gives the plugin's line where one is known.
func (t *Trial) describe(e ending) (string, report.Position) {
	switch {
	case len(e.fatal) > 0:
		return t.quote(e.fatal)
	case e.exitedAt != nil:
		return fmt.Sprintf("%s called process.exit(%d)", e.exitedAt.Owner, e.Code), t.At(e.exitedAt)
	case e.Signal != "":
		return "it was ended by " + e.Signal, report.Position{}
	}
	text := fmt.Sprintf("it exited with status %d", e.Code)
	if last := strings.Split(words.Excerpt(e.Stderr), "\n"); last[0] != "" {
		text += " after printing: " + t.tidy(last[len(last)-1])
	}
	return text, report.Position{}
}

// BootFailure explains a host that ended before it was ready.
func (t *Trial) BootFailure(ctx context.Context, i *Instance) report.Finding {
	e := endingOf(i)
	if finding, ok := t.explain(e.fatal, e.Notes); ok {
		return finding
	}
	cause, at := t.describe(e)
	if at.File == "" && len(e.fatal) > 0 && e.fatal[0].Name == "SyntaxError" {
		at = t.atSyntaxError(ctx)
	}
	finding := report.BootFailed.Errorf("The host does not boot with %s: %s.", t.Plugin.Name, cause).At(cmp.Or(at, t.atFailedRow(e.fatal)))
	if copies := t.hostCopies(); at.File == "" && len(copies) > 0 {
		return t.secondCopy(copies, "the host does not boot: "+cause)
	}
	if e.exitedAt != nil && len(e.fatal) == 0 {
		finding = finding.WithFix("Throw an error instead: a plugin must never end the host.")
	}
	return finding
}

// atSyntaxError has Node parse the plugin's files, since such an error does not say which one it is in.
func (t *Trial) atSyntaxError(ctx context.Context) report.Position {
	const most = 30
	files := slices.DeleteFunc(slices.Sorted(maps.Keys(t.Plugin.Packed)), func(file string) bool {
		return !slices.Contains([]string{".js", ".mjs", ".cjs"}, path.Ext(file)) || file == t.Plugin.Export("./client")
	})
	argv := []string{"sh", "-c", `for file; do node --check "./$file" || exit; done`, "sh", t.Plugin.Export(".")}
	outcome, _ := t.Runner.Run(ctx, process.Command{ // without it the finding only lacks its line
		Step: "syntax-" + t.Plugin.Digest[len(t.Plugin.Digest)-8:], Argv: append(argv, files[:min(len(files), most)]...), Dir: t.packageDir(), Env: t.Env,
	})
	return t.inStack(Failure{Stack: outcome.Stderr})
}

// atFailedRow points at the entry file, or at the patch, for an error without a stack of the plugin's.
func (t *Trial) atFailedRow(failures []Failure) report.Position {
	for _, failure := range failures {
		id := explainer{Failure: failure}.row()
		if slices.ContainsFunc(t.Rows, func(row ConfigRow) bool { return row.ID == id && row.Module == t.Plugin.Name }) {
			return t.Plugin.At(t.Plugin.Export("."), 0)
		}
		if slices.Contains(t.ChangedRows, id) {
			return t.atRow(id)
		}
	}
	return report.Position{}
}

// RefusedCleanly reports whether a host that ended did so by itself and with an error status.
func RefusedCleanly(i *Instance) bool {
	e := endingOf(i)
	return e.Signal == "" && e.Code != 0
}

// Crash explains a host that ended after it was ready. doing is what it was asked for at the time.
func (t *Trial) Crash(i *Instance, doing string) report.Finding {
	cause, at := t.describe(endingOf(i))
	return report.HostCrashed.Errorf("The host ended %s: %s.", doing, cause).At(cmp.Or(at, t.atSpawn(cause)))
}

// atSpawn finds the command of a failed spawn in the entry file, since that error has no stack of the caller's.
func (t *Trial) atSpawn(cause string) report.Position {
	if words := strings.Fields(cause); len(words) == 3 && words[0] == "spawn" {
		if at := t.atName(words[1]); at.Line > 0 {
			return at
		}
	}
	return report.Position{}
}

// RebootFailure explains a host that does not start once the plugin is gone.
func (t *Trial) RebootFailure(i *Instance) report.Finding {
	cause, _ := t.describe(endingOf(i))
	return report.RebootFailed.Errorf("The host no longer boots once the plugin is removed: %s.", cause)
}

// BootHang explains a host that is still not ready, by asking it which row is still starting.
func (t *Trial) BootHang(ctx context.Context, i *Instance, limit time.Duration) report.Finding {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	inventory, err := i.Inventory(ctx)
	if err != nil {
		return report.BootTimeout.Errorf("The host was not ready after %s, and does not answer: something blocks its event loop, or it never began to load.", limit)
	}
	for _, row := range inventory.Rows {
		if t.Owns(row) && !row.Disabled && (row.State == stateLoading || row.State < 0) {
			step := map[bool]string{true: "its apply has not returned", false: "its module has not finished loading"}[row.State == stateLoading]
			return report.BootTimeout.Errorf("The row %q was still starting after %s: %s.", row.ID, limit, step).
				At(t.Plugin.AtText(t.Plugin.Export("."), "function apply", "apply"))
		}
	}
	return report.BootTimeout.Errorf("The host was not ready after %s.", limit)
}
