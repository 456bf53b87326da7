package controller

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/org/dsh-testkit/internal/caller/cache"
	"github.com/org/dsh-testkit/internal/caller/evidence"
	"github.com/org/dsh-testkit/internal/caller/rundir"
	"github.com/org/dsh-testkit/internal/caller/source"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/wire"
)

const (
	// batchMarker shows that a directory is a batch's, and so that --resume may replace what is in it.
	batchMarker = "batch.txt"
	inputsFile  = "evidence/inputs.txt"
)

func (r *run) isResumed() bool {
	dir, dirErr := os.Lstat(r.Dir)
	marker, err := os.Lstat(filepath.Join(r.Dir, batchMarker))
	return r.Resume && dirErr == nil && dir.IsDir() && err == nil && marker.Mode().IsRegular()
}

func (r *run) checkOutput() error {
	if r.isResumed() {
		return filepath.WalkDir(r.Dir, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type()&fs.ModeSymlink != 0 {
				return fmt.Errorf("%s is a symbolic link, so dsh-test did not write this directory", path)
			}
			return err
		})
	}
	err := rundir.Check(r.Dir)
	if _, statErr := os.Stat(filepath.Join(r.Dir, batchMarker)); err != nil && r.Batch && statErr == nil {
		return fmt.Errorf("%w, or continue that batch with --resume", err)
	}
	return err
}

func (r *run) createOutput() error {
	if r.isResumed() {
		return rundir.RemoveReport(r.Dir)
	}
	if err := rundir.Create(r.Dir); err != nil || !r.Batch {
		return err
	}
	return evidence.WriteNew(filepath.Join(r.Dir, batchMarker), []byte("A dsh-test batch. With --resume it continues here, and replaces the reports and legs/.\n"))
}

// reuseOrRun keeps a finished leg of an earlier batch if everything that went into it is the same.
func (r *run) reuseOrRun(l *leg, task string) (result *report.Report, reused bool, err error) {
	dir, inputs := filepath.Join(r.Dir, l.dir()), ""
	if r.Batch {
		inputs = r.inputsDigest(l)
	}
	if r.Resume {
		stored, _ := os.ReadFile(filepath.Join(dir, inputsFile))
		earlier, err := report.Load(filepath.Join(dir, report.FileName))
		if err == nil && inputs != "" && string(stored) == inputs && earlier.Verdict != report.InfrastructureError {
			return earlier, true, nil
		}
		if err := os.RemoveAll(dir); err != nil {
			return nil, false, err
		}
	}
	result = r.attempt(l, task, inputs)
	return result, false, rundir.Write(dir, result)
}

// inputsDigest covers the sources, the scenario, the host, the image and dsh-test itself. It is "" when one cannot be pinned.
func (r *run) inputsDigest(l *leg) string {
	if l.plugin.Err != nil {
		return ""
	}
	platform, err := r.baseFor(l.node).platform()
	host, hostErr := r.baseFor(l.node).hostEntry(HostName(l.DSH))
	if errors.Join(err, hostErr) != nil {
		return ""
	}
	facts := []any{platform, host.Key, l.plugin.Scenario, l.askedSandbox, r.Case, r.UserNamespaces}
	if from := l.plugin.UpgradeFrom; from != "" {
		earlier, err := r.baseFor(l.node).hostEntry(from)
		if err != nil {
			return ""
		}
		facts = append(facts, earlier.Key)
	}
	for _, s := range l.plugin.sources() {
		opened, upload, err := s.Open(r.realDir())
		if err != nil || s.Mutable && upload == nil && s.Kind != wire.Npm {
			return ""
		}
		digest, err := source.ContentDigest(opened, upload)
		if err != nil {
			return ""
		}
		facts = append(facts, digest)
	}
	return report.Digest([]byte(cache.Key("leg", facts))) + "\n"
}

func (r *run) realDir() string {
	dir, _ := source.Real(r.Dir)
	return dir
}
