package rundir

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/org/dsh-testkit/internal/shared/report"
)

// batch has two attempts of each of four plugins.
const batch = "ppbbpbww"

// runShard runs one shard of the batch, or with a total of 0 all of it.
func runShard(t *testing.T, index, total int) (string, *report.Report) {
	run := newRun(t)
	if total > 0 {
		run.Shard = &report.Shard{Index: index, Total: total, PlanDigest: "plan", Command: run.Command}
	}
	var legs []report.Leg
	for order, outcome := range batch {
		if total > 0 && order%total != index-1 {
			continue
		}
		axes := report.Axes{Plugin: fmt.Sprint("../插件 ", order/2), DSH: "0.1.0", Attempt: order%2 + 1}
		if legs = append(legs, writeLeg(t, run, CellDir(axes), axes, outcome)); total > 0 {
			run.Shard.Order = append(run.Shard.Order, order)
		}
	}
	return run.Dir, join(t, run, legs)
}

func runShards(t *testing.T, total int) (dirs []string) {
	for index := range total {
		dir, _ := runShard(t, index+1, total)
		dirs = append(dirs, dir)
	}
	return dirs
}

func merge(t *testing.T, dirs []string) (*report.Report, error) {
	shards, err := OpenShards(dirs)
	if err != nil {
		return nil, err
	}
	return shards.Merge(t.TempDir(), newRun(t).ID)
}

func TestMerge_SameAsOneRun(t *testing.T) {
	_, want := runShard(t, 0, 0)
	if counts := map[report.Verdict]int{report.Passed: 2, report.Failed: 1, report.Flaky: 1}; want.Verdict != report.Failed || !maps.Equal(want.Summary.Verdicts, counts) {
		t.Errorf("one run gives %s, with %v", gist(want), want.Summary)
	}
	for _, total := range []int{1, 3} {
		dirs := runShards(t, total)
		slices.Reverse(dirs)
		got, err := merge(t, dirs)
		must(t, err)
		if got.EndedAt = want.EndedAt; !reflect.DeepEqual(got, want) {
			t.Errorf("%d shards give %+v\nwant %+v", total, got, want)
		}
	}
}

func TestMerge_WrongSetOfShards(t *testing.T) {
	dirs, other := runShards(t, 3), runShards(t, 2)
	whole, _ := runShard(t, 0, 0)
	for want, given := range map[string][]string{
		"no shard": nil, "shard 3 of 3 is missing": dirs[:2], "given twice": {dirs[0], dirs[1], dirs[1]},
		"different runs": {dirs[0], other[1], dirs[2]}, "is not a shard": {whole},
	} {
		if _, err := merge(t, given); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestMerge_ShardIsNotAsItWasWritten(t *testing.T) {
	first, _ := runShard(t, 1, 2)
	for want, change := range map[string]func(dir string, r *report.Report){
		"different runs":       func(_ string, r *report.Report) { r.Shard.PlanDigest = "other" },
		"was interrupted":      func(_ string, r *report.Report) { r.Shard.Unfinished = 1 },
		"not where legs are":   func(_ string, r *report.Report) { r.Legs[0].Report = "legs/../report.json" },
		"is given twice":       func(_ string, r *report.Report) { r.Legs[1] = r.Legs[0] },
		"no shard holds leg 2": func(_ string, r *report.Report) { r.Legs, r.Shard.Order = r.Legs[1:], r.Shard.Order[1:] },
		"is not whole":         func(dir string, r *report.Report) { must(t, os.Remove(filepath.Join(dir, r.Legs[0].Report))) },
		"not a regular file": func(dir string, r *report.Report) {
			must(t, os.Symlink("x", filepath.Join(dir, r.Legs[0].Report+".log")))
		},
		"escapes": func(dir string, _ *report.Report) {
			outside := filepath.Join(t.TempDir(), "legs")
			must(t, os.Rename(filepath.Join(dir, "legs"), outside))
			must(t, os.Symlink(outside, filepath.Join(dir, "legs")))
		},
	} {
		second, r := runShard(t, 2, 2)
		change(second, r)
		text, _ := r.Encode()
		must(t, os.WriteFile(filepath.Join(second, report.FileName), text, 0o600))
		if _, err := merge(t, []string{first, second}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
