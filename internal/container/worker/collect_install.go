package worker

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/container/pack"
	"github.com/org/dsh-testkit/internal/container/process"
	"github.com/org/dsh-testkit/internal/dsh"
	"github.com/org/dsh-testkit/internal/shared/canary"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/wire"
)

func resolve(_ context.Context, r *run) (facts.Sources, error) {
	return facts.Sources{Subject: r.Subject}, nil
}

func openHost(_ context.Context, r *run) (struct{}, error) {
	r.host = &dsh.Host{
		Version: r.HostVersion, Profile: r.Scenario.Profile, Toolkit: r.Toolkit,
		Home: r.watched[dshHome], Workspace: r.watched["workspace"], Scratch: r.dir("testkit"),
		Env: append(r.userEnv(), canary.Variable+"="+r.Canary),
	}
	if err := cmp.Or(r.host.Open(), r.openEarlierHost()); err != nil {
		return struct{}{}, err
	}
	if err := r.spawnAfter(""); err != nil || r.role == facts.Control {
		return struct{}{}, err
	}
	var records bytes.Buffer
	writeLines(&records, r.control.Records...)
	r.runner.save(facts.ControlFile, records.Bytes())
	return struct{}{}, nil
}

// packAll packs the run's sources, up to the first that gives no tarball.
func packAll(ctx context.Context, r *run) ([]*facts.Plugin, error) {
	if r.onEarlierHost && len(r.sources) == 0 {
		return r.samePlugins(), nil
	}
	packer := &pack.Packer{
		Dir: r.dir("packages"), Env: append(r.toolEnv(), canary.Variable+"="+r.Canary), Runner: r.runner,
		Registry: r.gateway, PnpmVersion: dsh.PnpmVersion, Upload: r.link.Upload, Download: r.download, Required: dsh.RequiredFiles,
	}
	for _, layer := range []wire.Layer{wire.GitLayer, wire.Toolchain} {
		if r.Isolated && !slices.Contains(r.Layers, layer) && r.Missing[layer] == "" {
			packer.Obtainable = append(packer.Obtainable, layer)
		}
	}
	keep := func(pkg *facts.Package, err error) error {
		if err == nil {
			r.result.Needs = pkg.Packing.Needs
			r.plugins = append(r.plugins, &facts.Plugin{Package: pkg, Bundle: r.dsh().BundleOf(&pkg.Manifest)})
		}
		return err
	}
	if r.role == facts.Control {
		dir := r.dir("testkit/control")
		err := cmp.Or(dsh.WriteControl(dir, r.hasBrowser()), keep(packer.PackPlain(dir)))
		return r.plugins, err
	}
	for i, source := range r.sources {
		if err := keep(packer.Pack(ctx, r.packRequest(i, source))); err != nil || r.plugin().Packing.Stop != nil || r.result.Needs != "" {
			return r.plugins, err
		}
	}
	return r.plugins, nil
}

func (r *run) packRequest(index int, source wire.Source) pack.Request {
	switch r.role {
	case facts.Companions:
		return pack.Request{Source: source, Step: fmt.Sprint("with-", index+1)}
	case facts.OldVersion:
		return pack.Request{Source: source, Step: "old", Build: r.Scenario.Subject.Build, BuildIfPresent: true}
	}
	return pack.Request{Source: source, Step: "package", Build: r.Scenario.Subject.Build}
}

// An install script's helper gets this long to end by itself.
const installStrayGrace = 2 * time.Second

// install adds the run's packages to the profile, up to the first that fails.
func install(ctx context.Context, r *run) (installs []facts.Install, err error) {
	if _, err := r.link.Enter(wire.Installing); err != nil {
		return nil, err
	}
	if r.stage == report.Update {
		r.disk.ofOldVersion = r.snapshot()
		r.rememberStored()
	}
	defer process.KillStrays()
	for i, plugin := range r.plugins {
		if r.ComparesHosts && plugin.Bundle.Excluding != nil {
			if err := r.dsh().Exempt(ctx, r.installStep(i)+"-exempt", plugin.Package); err != nil {
				return installs, err
			}
		}
		added, err := r.dsh().Add(ctx, r.installStep(i), plugin.Package, r.Scenario.Allow.Builds)
		if err != nil {
			return installs, err
		}
		if added.Failure != nil || !added.Listed {
			return append(installs, added), nil
		}
		added.Strays = r.strays(installStrayGrace)
		installs, r.installed = append(installs, added), r.installed || r.role != facts.Companions
	}
	r.disk.afterInstall = r.snapshot()
	return installs, nil
}

func (r *run) installStep(index int) string {
	switch r.role {
	case facts.Companions:
		return fmt.Sprint("install-with-", index+1)
	case facts.OldVersion:
		return "install-old"
	}
	return string(r.stage)
}

func assemble(ctx context.Context, r *run) (facts.Config, error) {
	if r.stage == report.Update && r.UpdateFrom == nil { // the new host's first command follows
		r.rememberStored()
	}
	return r.dsh().Assemble(ctx, r.named("assemble"), r.installedPlugins())
}

func remove(ctx context.Context, r *run) (facts.Removal, error) {
	if _, err := r.link.Enter(wire.Installing); err != nil {
		return facts.Removal{}, err
	}
	step := "uninstall"
	if r.stage == report.Recover {
		step = "recover-remove"
	}
	removal, err := r.dsh().Remove(ctx, step, r.plugin().Name)
	r.installed = err != nil || removal != facts.Removal{}
	if r.ComparesHosts && !r.installed && r.companions == nil {
		err = r.dsh().ForgetExemptions()
	}
	return removal, err
}
