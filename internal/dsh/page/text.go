package page

import (
	"regexp"
	"sync"
)

// Bounds on text that a plugin controls.
const (
	maxMessage = 600
	maxStack   = 4000
)

// lazyRegexp keeps compilation out of the start-up of commands that never open a page.
func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
