package page

import (
	"regexp"
	"strings"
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

func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}

// oneLine fits text into a finding's message.
func oneLine(text string) string {
	return clip(strings.Join(strings.Fields(text), " "), maxMessage)
}
