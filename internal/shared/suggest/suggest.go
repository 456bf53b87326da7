// Package suggest finds the valid name that a user most likely meant.
package suggest

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the candidate with the fewest edits from word, or "" when there is no candidate.
// A shared start counts in its favour, so that "args" leads to "arguments" and not to any short word.
func Nearest(word string, candidates []string) string {
	const longestStart = 3
	nearest, lowest := "", math.MaxInt
	for _, candidate := range slices.Sorted(slices.Values(candidates)) {
		cost := distance(word, candidate)
		for i := 1; i <= min(longestStart, len(word)) && strings.HasPrefix(strings.ToLower(candidate), strings.ToLower(word[:i])); i++ {
			cost--
		}
		if cost < lowest {
			nearest, lowest = candidate, cost
		}
	}
	return nearest
}

// Close is Nearest, but returns "" when more than half of the word would have to change.
func Close(word string, candidates []string) string {
	return Nearest(word, slices.DeleteFunc(slices.Clone(candidates), func(candidate string) bool {
		return distance(word, candidate) > max(utf8.RuneCountInString(word), utf8.RuneCountInString(candidate))/2
	}))
}

// OneOf words the choice for an error message: the nearest candidate, then all of them when they are few.
func OneOf(word string, candidates []string) string {
	if len(candidates) == 0 {
		return "there is none to choose from"
	}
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
