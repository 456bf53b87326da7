package page

import (
	"cmp"
	"slices"
)

// order picks the controls of one place so that each is used before another takes it away: fields before the buttons that
// send them, what has just appeared before what was there, and whatever closes something last.
type order struct {
	// appeared holds the turn in which each control was first seen.
	appeared map[string]int
	done     map[string]bool
}

func newOrder() *order { return &order{appeared: map[string]int{}, done: map[string]bool{}} }

func (o *order) next(onScreen []control) (next control, found bool) {
	left := slices.DeleteFunc(onScreen, func(c control) bool { return o.done[c.Key] })
	if len(left) == 0 {
		return next, false
	}
	for _, c := range left {
		if _, known := o.appeared[c.Key]; !known {
			o.appeared[c.Key] = len(o.done)
		}
	}
	rank := func(c control) int {
		switch {
		case c.IsField:
			return 0
		case c.Closes:
			return 2
		}
		return 1
	}
	next = slices.MinFunc(left, func(a, b control) int {
		return cmp.Or(cmp.Compare(o.appeared[b.Key], o.appeared[a.Key]), cmp.Compare(rank(a), rank(b)))
	})
	o.done[next.Key] = true
	return next, true
}

// isIncomplete reports whether a control went from the screen before its turn.
func (o *order) isIncomplete() bool { return len(o.done) < len(o.appeared) }
