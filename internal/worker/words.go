package worker

import (
	"fmt"
	"strings"
)

// listOf joins the first items, and counts the rest.
func listOf(items []string, most int) string {
	text := strings.Join(items[:min(len(items), most)], ", ")
	if len(items) > most {
		text += fmt.Sprintf(" and %d more", len(items)-most)
	}
	return strings.NewReplacer("\n", `\n`, "\r", `\r`).Replace(text) // a file's name may hold them
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
