package controller

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/org/dsh-testkit/internal/caller/cache"
	"github.com/org/dsh-testkit/internal/caller/registry"
	"github.com/org/dsh-testkit/internal/shared/report"
)

// Explain turns an error of the machinery into a finding.
func (c *Controller) Explain(err error) report.Finding {
	finding, isFinding := errors.AsType[report.Finding](err)
	_, isRegistrys := errors.AsType[*registry.Fault](err)
	switch _, isInvalid := errors.AsType[InvalidError](err); {
	case errors.Is(context.Cause(c.ctx), context.DeadlineExceeded):
		return report.TimeLimitReached.Errorf("The run reached its time limit and was stopped.")
	case c.ctx.Err() != nil:
		return report.RunInterrupted.Errorf("The run was interrupted.")
	case isFinding:
		return finding
	case isInvalid:
		return report.InvalidInput.Errorf("%s", sentence(err))
	case isRegistrys:
		return report.RegistryUnavailable.Errorf("%s", sentence(err))
	case isDiskFull(err):
		return report.DiskFull.Errorf("The disk is full: %v.", err)
	case c.isCacheUnwritable(err):
		return report.DiskUnwritable.Errorf("The cache cannot be written: %v.", err).WithFix("Set DSH_TESTKIT_CACHE to a directory that you can write to.")
	case unwritablePath(err) != "":
		return report.DiskUnwritable.Errorf("The run directory cannot be written: %v.", err).WithFix("Pass --output, to name a directory that you can write to.")
	}
	return report.InternalError.Errorf("%s", sentence(err))
}

func (c *Controller) runnerFault(err error) error {
	if err == nil || errors.Is(err, cache.ErrDamaged) || isDiskFull(err) || c.isCacheUnwritable(err) {
		return err
	}
	fault := report.EngineUnavailable.Errorf("%s", sentence(err))
	if c.Runner == Local {
		fault = fault.WithFix("Put Node 26 first on the PATH, or use the Docker runner.")
	}
	return fault
}

// The engine reports its own full disk as text.
func isDiskFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || strings.Contains(strings.ToLower(err.Error()), "no space left on device")
}

// unwritablePath returns the path that the file system refused, or "".
func unwritablePath(err error) string {
	refusal, ok := errors.AsType[*fs.PathError](err)
	if ok && (refusal.Op == "mkdir" || errors.Is(refusal, fs.ErrPermission) || errors.Is(refusal, syscall.EROFS) || errors.Is(refusal, syscall.ENOTDIR)) {
		return refusal.Path
	}
	return ""
}

// isCacheUnwritable also counts a directory above the cache's, which had to be made first.
func (c *Controller) isCacheUnwritable(err error) bool {
	within := func(dir, path string) bool {
		relative, err := filepath.Rel(dir, path)
		return err == nil && filepath.IsLocal(relative)
	}
	path := unwritablePath(err)
	return path != "" && (within(c.cache.Dir, path) || within(path, c.cache.Dir))
}

func sentence(err error) string {
	text := strings.TrimRight(err.Error(), ".? \n")
	if word, _, _ := strings.Cut(text, " "); strings.Trim(word, "abcdefghijklmnopqrstuvwxyz") == "" && word != "" { // not a path or a name
		text = strings.ToUpper(text[:1]) + text[1:]
	}
	return text + "."
}
