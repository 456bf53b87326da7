package controller

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/org/dsh-testkit/internal/caller/rundir"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/wire"
)

func engines(allowed string) string { return fmt.Sprintf(`"engines": {"node": %q}`, allowed) }

func TestNode_DefaultIsTheNewestThatEnginesAllows(t *testing.T) {
	for allowed, want := range map[string]string{"": "26", ">=22": "26", "^22 || ^24": "24", "22.x": "22"} {
		e := newEngine(t)
		r := e.run(planOf(newPlugin(t, "", engines(allowed))))
		wantResult(t, r, report.Passed)
		wantEqual(t, allowed, e.takeJobs(""), fmt.Sprintf("control 0.2.0, host 0.2.0 on %s, plugin on %[1]s", want))
		wantEqual(t, "legs", len(r.Legs), 0)
	}
}

func TestNode_IsAnAxis(t *testing.T) {
	e := newEngine(t)
	e.work = func(w *fakeWorker) *wire.Result {
		if w.node == 22 {
			return failsToBoot(w)
		}
		return nil
	}
	plan := func() *Plan { return planOf(newPlugin(t, onNewestHost+"node: [22, 26]")) }
	whole := plan()
	r := e.run(whole)
	var dirs []string
	for shard := range 2 {
		part := plan()
		part.Shard, part.Shards = shard+1, 2
		e.run(part)
		dirs = append(dirs, part.Output)
	}
	shards, err := rundir.OpenShards(dirs)
	must(t, err)
	merged, err := shards.Merge(t.TempDir(), r.RunID)
	must(t, err)
	for _, r := range []*report.Report{r, merged} {
		wantResult(t, r, report.Failed, report.BootFailed)
		wantEqual(t, "the failing leg", r.Findings[0].Legs[0], report.Axes{DSH: newestHost, Node: 22})
		wantEqual(t, "the other leg", r.Legs[1].Report+" "+string(r.Legs[1].Verdict), "legs/0.2.0-node26/report.json passed")
		wantEqual(t, "the command", r.ReproductionCommand, "{[0.2.0] [22 26] []}")
	}
	leg, err := report.Load(filepath.Join(whole.Output, r.Legs[0].Report))
	must(t, err)
	wantEqual(t, "the leg's command and image", leg.ReproductionCommand+" "+leg.Environment.Image, "{[0.2.0] [22] []} node-22")
	summary, err := os.ReadFile(filepath.Join(whole.Output, "report.md"))
	must(t, err)
	wantPhrase(t, string(summary), "Node 22")
}

func TestNode_DefaultHostWorksOnEach(t *testing.T) {
	e := newEngine(t)
	e.work = func(w *fakeWorker) *wire.Result {
		if w.node == 22 {
			return breakHosts(newestHost)(w)
		}
		return nil
	}
	r := e.run(planOf(newPlugin(t, "node: [26, 22]")))
	wantResult(t, r, report.Passed, report.HostPassedOver)
	wantEqual(t, "the hosts", r.Legs[0].DSH+" "+r.Legs[1].DSH, olderHost+" "+olderHost)
}

func TestNode_DecidesTheCacheKeyAndWhatResumeKeeps(t *testing.T) {
	e, output, keys := newEngine(t), filepath.Join(t.TempDir(), "out"), map[string]bool{}
	for _, step := range []struct{ node, runs string }{{"24", "plugin on 24"}, {"24", ""}, {"22", "plugin on 22"}} {
		plan := &Plan{Plugins: []*Plugin{newPlugin(t, onNewestHost+"node: "+step.node)}, Batch: true, Resume: true, Output: output}
		key, err := e.controller().CacheKey(plan)
		must(t, err)
		keys[key] = true
		e.run(plan)
		wantEqual(t, "jobs", e.takeJobs("plugin"), step.runs)
	}
	wantEqual(t, "distinct cache keys", len(keys), 2)
}

func TestNode_ThatCannotBeHonouredIsRefusedBeforeAnythingRuns(t *testing.T) {
	for says, image := range map[string]string{"does not support Node 22": "", "the base image mine has only one Node": "mine"} {
		e := newEngine(t)
		e.options.BaseImage = image
		plan := planOf(newPlugin(t, map[string]string{"": "node: [26, 22]", "mine": "node: [26, 24]"}[image], engines(">=24")))
		plan.Output = filepath.Join(t.TempDir(), "out")
		_, _, err := e.controller().Run(plan)
		invalid, _ := errors.AsType[InvalidError](err)
		wantPhrase(t, fmt.Sprint(invalid.error), says)
		wantEqual(t, "jobs", e.takeJobs(""), "")
	}
}

func TestNode_NamedMustBeTheGivenOne(t *testing.T) {
	e := newEngine(t)
	e.options.BaseImage, e.givenNode = "mine", "v24.16.0"
	wantResult(t, e.run(planOf(newPlugin(t, "node: 22"))), report.Invalid, report.InvalidInput)
	wantEqual(t, "jobs", e.takeJobs("plugin"), "")
	wantResult(t, e.run(planOf(newPlugin(t, "node: 24"))), report.Passed)
}

func TestNode_OutsideTheRangeNeverBlamesThePlugin(t *testing.T) {
	for name, test := range map[string]struct {
		allowed string
		options func(*Options)
	}{
		"base image":            {">=26", func(o *Options) { o.BaseImage = "mine" }},
		"local runner":          {">=26", func(o *Options) { o.Runner = Local }},
		"a later minor release": {"^24.22", func(*Options) {}},
		"none of the majors":    {"^20", func(*Options) {}},
	} {
		t.Run(name, func(t *testing.T) {
			e := newEngine(t)
			test.options(&e.options)
			e.givenNode = "v24.16.0"
			wantResult(t, e.run(planOf(newPlugin(t, "", engines(test.allowed)))), report.Passed, report.NodeExcluded)
			e.work = failsToBoot
			r := e.run(planOf(newPlugin(t, "", engines(test.allowed))))
			wantResult(t, r, report.Unsupported, report.NodeExcluded, report.BootFailed)
			wantEqual(t, "the plugin's own fault", r.Findings[1].Severity, report.Warning)
			wantResult(t, e.run(planOf(newPlugin(t, "", engines("^24.16")))), report.Failed, report.BootFailed)
		})
	}
}
