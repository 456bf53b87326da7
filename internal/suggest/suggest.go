// Package suggest finds the valid name that a user most likely meant.
package suggest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the candidate with the fewest edits from word, or "" when there is no candidate.
func Nearest(word string, candidates []string) string {
	if len(candidates) == 0 {
		return ""
	}
	return slices.MinFunc(slices.Sorted(slices.Values(candidates)), func(a, b string) int {
		return distance(word, a) - distance(word, b)
	})
}

// Close is Nearest, but returns "" when more than half of the word would have to change.
func Close(word string, candidates []string) string {
	nearest := Nearest(word, candidates)
	if distance(word, nearest) > max(len(word), len(nearest))/2 {
		return ""
	}
	return nearest
}

// OneOf words the choice for an error message: the nearest candidate, then all of them when they are few.
func OneOf(word string, candidates []string) string {
	hint := fmt.Sprintf("did you mean %q?", Nearest(word, candidates))
	if len(candidates) > 1 && len(candidates) <= 20 {
		hint += " (valid: " + strings.Join(candidates, ", ") + ")"
	}
	return hint
}

func distance(a, b string) int {
	const longestName = 256 // the cost is quadratic, and the word comes from a user or a plugin
	return levenshtein.ComputeDistance(strings.ToLower(a[:min(len(a), longestName)]), strings.ToLower(b[:min(len(b), longestName)]))
}
