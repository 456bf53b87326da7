// Package judge turns facts into findings. It does no I/O, so each rule is tested on facts that real runs recorded.
//
// A check is a value made by define: a name, and a function from the facts of one step to a Result.
package judge

import (
	"encoding/json/v2"
	"fmt"
	"reflect"

	"github.com/org/dsh-testkit/internal/container/facts"
)

// Check judges facts of the type F.
type Check[F any] struct{ Name string }

// definition is a check without its type, as a record names it.
type definition struct {
	// key is the entry under `checks` that governs it, or "" for one that always runs.
	key   string
	judge func(*Pass, facts.Record) error
}

var checks = map[string]definition{}

// define declares a check that the lifecycle depends on.
func define[F any](name string, judge func(*Pass, F)) Check[F] { return defineUnder("", name, judge) }

// defineUnder declares a check that a scenario can switch off or require, and that a host may be unable to support.
func defineUnder[F any](key, name string, judge func(*Pass, F)) Check[F] {
	checks[name] = definition{key, func(p *Pass, record facts.Record) error {
		var seen F
		if err := json.Unmarshal(record.Seen, &seen, facts.Encoding); err != nil {
			return fmt.Errorf("read the facts of %s: %w", name, err)
		}
		judge(p, seen)
		p.seen[reflect.TypeFor[F]()] = seen
		return nil
	}}
	return Check[F]{name}
}
