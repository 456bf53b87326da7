package worker

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/dsh"
	"github.com/org/dsh-testkit/internal/shared/scenario"
)

const restartStep = "restart"

// restart boots again where that can go differently: the plugin has stored something, or looks at the variable that names the DSH home.
func restart(ctx context.Context, r *run) (seen facts.Restart, err error) {
	if r.Scenario.Checks.Use == scenario.Off {
		return seen, errNothingToSee
	}
	if r.host.MentionsHomeVariable(r.plugin()) {
		seen.Unset = dsh.HomeVariable
		if err := r.linkHome(); err != nil {
			return facts.Restart{}, err
		}
	} else if !r.judge.HasStored(r.role, r.listFiles(false)) {
		return seen, errNothingToSee
	}
	r.unsetsHome = seen.Unset != ""
	r.rememberInstallation()
	if seen.Boot, err = r.startHost(ctx, restartStep); err != nil {
		return facts.Restart{}, err
	}
	if seen.Inventory == nil || seen.TimedOut {
		return seen, nil
	}
	if r.turnsWorked {
		call, err := turn(ctx, r)
		if err != nil {
			return facts.Restart{}, err
		}
		seen.Turn = &call
	}
	return seen, r.settle(ctx)
}

// linkHome makes the folder above the DSH home a second user's home, with all that the first one holds.
func (r *run) linkHome() error {
	entries, err := os.ReadDir(r.watched[userHome])
	for _, entry := range entries {
		if !dsh.IsDefaultHome(entry.Name()) {
			err = errors.Join(err, os.Symlink(filepath.Join(r.watched[userHome], entry.Name()), filepath.Join(filepath.Dir(r.host.Home), entry.Name())))
		}
	}
	return err
}
