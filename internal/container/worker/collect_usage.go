package worker

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/shared/words"
)

const lcovFile = "evidence/lcov.info"

// noteFunctions adds what has run in this host to what ran in earlier ones.
func (r *run) noteFunctions(ctx context.Context) {
	if r.role != facts.Subject || r.live.inventory == nil || r.live.Ended() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second) // the host may be stuck
	defer cancel()
	functions, _ := r.live.Functions(ctx, r.plugin().Name) // without them the report only lacks a figure
	all := append(r.functions, functions...)
	slices.SortFunc(all, func(a, b facts.Function) int {
		return cmp.Or(strings.Compare(a.File, b.File), a.Offset-b.Offset, -cmp.Compare(hits(a), hits(b)))
	})
	r.functions = slices.CompactFunc(all, func(a, b facts.Function) bool { return a.File == b.File && a.Offset == b.Offset })
}

func hits(f facts.Function) int {
	if f.Ran {
		return 1
	}
	return 0
}

func usage(_ context.Context, r *run) (seen facts.Functions, err error) {
	var lcov bytes.Buffer
	for i, f := range r.functions {
		if i == 0 || r.functions[i-1].File != f.File {
			fmt.Fprintf(&lcov, "SF:%s\n", words.OneLine(path.Join(r.plugin().Source.Prefix, f.File)))
		}
		name := fmt.Sprintf("%s@%d", words.OneLine(cmp.Or(f.Name, "anonymous")), f.Offset)
		fmt.Fprintf(&lcov, "FN:%d,%s\nFNDA:%d,%[2]s\nDA:%[1]d,%[3]d\n", f.Line, name, hits(f))
		if i+1 == len(r.functions) || r.functions[i+1].File != f.File {
			lcov.WriteString("end_of_record\n")
		}
		seen.Loaded, seen.Ran = seen.Loaded+1, seen.Ran+hits(f)
	}
	if lcov.Len() > 0 {
		r.runner.save(lcovFile, lcov.Bytes())
	}
	return seen, nil
}
