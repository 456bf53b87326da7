package page

import (
	"cmp"
	"maps"
	"slices"
)

// order picks the controls of one place so that each is used before another takes it away: fields before the buttons that
// send them, what has just appeared before what was there, and whatever closes something last.
type order struct {
	// appeared holds the turn in which each control was first seen, and opener the control that was used just before.
	appeared map[string]int
	opener   map[string]string
	done     map[string]bool
	// retried holds the turn in which each opener was last used again.
	retried map[string]int
	last    string
}

func newOrder() *order {
	return &order{appeared: map[string]int{}, opener: map[string]string{}, done: map[string]bool{}, retried: map[string]int{}}
}

func (o *order) next(onScreen []control, isDue func(control) bool) (next control, found bool) {
	left := slices.DeleteFunc(slices.Clone(onScreen), func(c control) bool { return o.done[c.Key] || !isDue(c) })
	if !slices.ContainsFunc(left, func(c control) bool { return !c.Closes }) {
		if back, found := o.wayBack(onScreen); found || len(left) == 0 {
			return back, found
		}
	}
	for _, c := range left {
		if _, known := o.appeared[c.Key]; !known {
			o.appeared[c.Key], o.opener[c.Key] = len(o.done), o.last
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
	o.done[next.Key], o.last = true, next.Key
	return next, true
}

// wayBack finds the control that led to one that has gone unused, as a menu's options go when one is picked.
func (o *order) wayBack(onScreen []control) (control, bool) {
	index := func(key string) int { return slices.IndexFunc(onScreen, func(c control) bool { return c.Key == key }) }
	for _, missed := range slices.Sorted(maps.Keys(o.appeared)) {
		for key := o.opener[missed]; !o.done[missed] && index(missed) < 0 && key != ""; key = o.opener[key] {
			if i := index(key); i >= 0 && o.retried[key] < len(o.done) {
				o.retried[key], o.last = len(o.done), key
				return onScreen[i], true
			}
		}
	}
	return control{}, false
}

// isIncomplete reports whether a control went from the screen before its turn.
func (o *order) isIncomplete() bool { return len(o.done) < len(o.appeared) }
