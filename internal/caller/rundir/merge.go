package rundir

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/org/dsh-testkit/internal/shared/report"
)

var legReport = regexp.MustCompile(`^legs/[a-z0-9][a-z0-9.-]*(/attempts/\d\d)?/report\.json$`)

// Shards are the checked parts of one run.
type Shards struct {
	legs    []shardLeg
	started time.Time
	command string
}

type shardLeg struct {
	report.Leg
	dir   string
	order int
}

// OpenShards checks that the directories are all the shards of one run, each once and each whole.
func OpenShards(dirs []string) (*Shards, error) {
	s := &Shards{started: time.Now()}
	var first *report.Shard
	seen := map[int]string{}
	for _, dir := range dirs {
		r, err := report.Load(filepath.Join(dir, report.FileName))
		switch {
		case err != nil:
			return nil, err
		case r.Shard == nil || len(r.Shard.Order) != len(r.Legs) || r.Shard.Index < 1 || r.Shard.Index > r.Shard.Total:
			return nil, fmt.Errorf("%s is not a shard; make shards with --shard I/N", dir)
		}
		if first = cmp.Or(first, r.Shard); r.Shard.PlanDigest != first.PlanDigest || r.Shard.Total != first.Total {
			return nil, fmt.Errorf("%s and %s are shards of different runs: their plugins, scenarios, hosts, flags or shard counts differ", dirs[0], dir)
		}
		if other, repeated := seen[r.Shard.Index]; repeated {
			return nil, fmt.Errorf("shard %d of %d is given twice: %s and %s", r.Shard.Index, first.Total, other, dir)
		}
		if r.Shard.Unfinished > 0 {
			return nil, fmt.Errorf("shard %d of %d was interrupted before %d of its legs began; run it again", r.Shard.Index, first.Total, r.Shard.Unfinished)
		}
		seen[r.Shard.Index] = dir
		if r.StartedAt.Before(s.started) {
			s.started = r.StartedAt
		}
		s.command = r.Shard.Command
		if err := s.addLegs(dir, r); err != nil {
			return nil, err
		}
	}
	if first == nil {
		return nil, errors.New("no shard is given")
	}
	for index := 1; index <= first.Total; index++ {
		if seen[index] == "" {
			return nil, fmt.Errorf("shard %d of %d is missing", index, first.Total)
		}
	}
	if len(s.legs) == 0 {
		return nil, errors.New("the shards hold no leg")
	}
	slices.SortStableFunc(s.legs, func(a, b shardLeg) int { return a.order - b.order })
	return s, s.checkLegs()
}

// checkLegs looks for a leg that two shards hold, or that none does. A leg and its twin share a place in the order.
func (s *Shards) checkLegs() error {
	next, heldBy := 0, map[string]string{}
	for _, leg := range s.legs {
		if other, repeated := heldBy[leg.Report]; repeated {
			return fmt.Errorf("the leg %s is given twice: in %s and %s", dirOf(leg.Leg), other, leg.dir)
		}
		if leg.order > next {
			return fmt.Errorf("no shard holds leg %d of the run; run the shards again", next+1)
		}
		next, heldBy[leg.Report] = leg.order+1, leg.dir
	}
	return nil
}

func (s *Shards) addLegs(dir string, r *report.Report) error {
	for i, leg := range r.Legs {
		if match := legReport.FindStringSubmatch(leg.Report); match == nil || (match[1] == "") != (leg.Attempt == 0) {
			return fmt.Errorf("%s lists a leg at %.100q, which is not where legs are", dir, leg.Report)
		}
		stored, err := report.Load(filepath.Join(dir, leg.Report))
		if err != nil {
			return fmt.Errorf("shard %d is not whole: %w", r.Shard.Index, err)
		}
		leg.Verdict = stored.Verdict
		s.legs = append(s.legs, shardLeg{leg, dir, r.Shard.Order[i]})
	}
	return nil
}

// Merge copies the legs into dir and joins them, as one run of them all would have.
func (s *Shards) Merge(dir, runID string) (*report.Report, error) {
	var legs []report.Leg
	for _, leg := range s.legs {
		if err := copyRegularFiles(filepath.Join(dir, dirOf(leg.Leg)), leg.dir, dirOf(leg.Leg)); err != nil {
			return nil, err
		}
		legs = append(legs, leg.Leg)
	}
	return Run{Dir: dir, ID: runID, Command: s.command, Started: s.started}.Join(legs)
}

// copyRegularFiles refuses links, since a run directory gets uploaded and a link would leak its target.
func copyRegularFiles(to, shard, leg string) error {
	root, err := os.OpenRoot(shard) // a directory above the leg's may be the link
	if err != nil {
		return err
	}
	defer root.Close()
	from, _ := fs.Sub(root.FS(), leg) // legReport has checked the path
	err = fs.WalkDir(from, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !entry.Type().IsRegular() {
			return fmt.Errorf("%s is not a regular file, so dsh-test did not write it", filepath.Join(shard, leg, path))
		}
		return err
	})
	if err != nil {
		return err
	}
	return os.CopyFS(to, from)
}
